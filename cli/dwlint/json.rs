//! Findings as JSON, one a line.

use std::io::{self, Write};

use opdwarf_linter::Finding;
use serde::Serialize;

#[derive(Serialize)]
struct JsonFinding<'f> {
    file: &'f str,
    rule: &'f str,
    severity: String,
    section: &'f str,
    offset: u64,
    function: Option<&'f str>,
    message: &'f str,
    source: Option<JsonSource<'f>>,
}

#[derive(Serialize)]
struct JsonSource<'f> {
    file: &'f str,
    line: u64,
    column: u64,
}

pub fn write(out: &mut impl Write, file: &str, finding: &Finding) -> io::Result<()> {
    let json = JsonFinding {
        file,
        rule: finding.rule.name(),
        severity: finding.severity.to_string(),
        section: finding.section,
        offset: finding.offset,
        function: finding.function.as_deref(),
        message: &finding.message,
        source: finding.source.as_ref().map(|source| JsonSource {
            file: &source.file,
            line: source.line,
            column: source.column,
        }),
    };
    serde_json::to_writer(&mut *out, &json)?;
    writeln!(out)
}
