//! Findings as JSON, one a line.

use std::borrow::Cow;
use std::io::{self, Write};

use opdwarf_linter::{Finding, Severity, Source};
use opdwarf_text::write_json_line;
use schemars::JsonSchema;
use serde::Serialize;

/// One line of `dwlint --format json`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "dwlint finding")]
pub struct JsonFinding<'f> {
    /// The path as given or found. A member of an archive is `ARCHIVE(MEMBER)`.
    file: &'f str,
    rule: &'f str,
    severity: JsonSeverity,
    /// The section that holds the fault.
    section: &'f str,
    /// The offset there of the faulty DIE, opcode or entry.
    offset: u64,
    /// The innermost function concerned, inlined or not.
    function: Option<&'f str>,
    /// For people. Its wording may change.
    message: &'f str,
    source: Option<JsonSource<'f>>,
    /// The `DW_AT_name` of the unit concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'f str>,
    /// The name of the variable, type or other thing concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<&'f str>,
    /// The file that holds `section`, if that is not `file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    companion: Option<Cow<'f, str>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Severity")]
enum JsonSeverity {
    Error,
    Warning,
    Note,
}

/// A place in the source; for an inlined copy, the call. Line 0 and column 0 mean unknown.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Source")]
pub struct JsonSource<'f> {
    file: &'f str,
    line: u64,
    column: u64,
}

impl<'f> From<&'f Source> for JsonSource<'f> {
    fn from(source: &'f Source) -> Self {
        Self {
            file: &source.file,
            line: source.line,
            column: source.column,
        }
    }
}

impl<'f> JsonFinding<'f> {
    pub fn new(file: &'f str, finding: &'f Finding) -> Self {
        Self {
            file,
            rule: finding.rule.name(),
            severity: match finding.severity {
                Severity::Error => JsonSeverity::Error,
                Severity::Warning => JsonSeverity::Warning,
                Severity::Note => JsonSeverity::Note,
            },
            section: finding.section,
            offset: finding.offset,
            function: finding.function.as_deref(),
            message: &finding.message,
            source: finding.source.as_ref().map(Into::into),
            unit: finding.unit.as_deref(),
            subject: finding.subject.as_deref(),
            companion: finding
                .companion
                .as_ref()
                .map(|path| path.to_string_lossy()),
        }
    }
}

pub fn write_finding(out: &mut impl Write, file: &str, finding: &Finding) -> io::Result<()> {
    write_json_line(out, &JsonFinding::new(file, finding))
}
