//! The figures as JSON, a file a line.

use std::io::{self, Write};

use opdwarf_linter::statistics::{
    ByteCounts, EntryCounts, Figures, Totals, Variable, VariableKind,
};
use opdwarf_text::write_json_line;
use serde::Serialize;

use super::worst::ListedFunction;

/// A share in percent, to two places.
pub fn percent(share: f64) -> f64 {
    (share * 1e4).round() / 1e2
}

#[derive(Serialize)]
struct JsonFile<'s> {
    file: Option<&'s str>,
    files: usize,
    complete: bool,
    #[serde(flatten)]
    totals: JsonTotals<'s>,
    worst: Vec<JsonFunction<'s>>,
}

#[derive(Serialize)]
pub struct JsonTotals<'s> {
    functions: u64,
    out_of_line: u64,
    inlined: u64,
    self_inlined: u64,
    parameters: JsonFigures<'s>,
    locals: JsonFigures<'s>,
    at_entry: JsonEntries,
}

impl<'s> From<&'s Totals> for JsonTotals<'s> {
    fn from(totals: &'s Totals) -> Self {
        let figures = |figures: &'s Figures| JsonFigures {
            count: figures.count(),
            bytes: JsonBytes::new(figures.bytes, figures.bytes.share()),
            omitted: figures.omitted,
            unreadable: figures.unreadable,
            without_scope: figures.without_scope,
            histogram: &figures.histogram,
        };
        Self {
            functions: totals.functions,
            out_of_line: totals.out_of_line,
            inlined: totals.inlined,
            self_inlined: totals.self_inlined,
            parameters: figures(&totals.parameters),
            locals: figures(&totals.locals),
            at_entry: totals.entries.into(),
        }
    }
}

#[derive(Serialize)]
struct JsonFigures<'s> {
    count: u64,
    #[serde(flatten)]
    bytes: JsonBytes,
    omitted: u64,
    unreadable: u64,
    without_scope: u64,
    histogram: &'s [u64],
}

#[derive(Serialize)]
struct JsonBytes {
    coverage: Option<f64>,
    scope_bytes: u64,
    covered_bytes: u64,
    entry_value_bytes: u64,
}

impl JsonBytes {
    fn new(bytes: ByteCounts, share: Option<f64>) -> Self {
        Self {
            coverage: share.map(percent),
            scope_bytes: bytes.scope,
            covered_bytes: bytes.covered,
            entry_value_bytes: bytes.entry_value,
        }
    }
}

#[derive(Serialize)]
pub struct JsonEntries {
    located: u64,
    lost: u64,
}

impl From<EntryCounts> for JsonEntries {
    fn from(EntryCounts { located, lost }: EntryCounts) -> Self {
        Self { located, lost }
    }
}

#[derive(Serialize)]
struct JsonFunction<'s> {
    file: &'s str,
    function: &'s str,
    source: Option<crate::json::JsonSource<'s>>,
    coverage: Option<f64>,
    out_of_line: u64,
    inlined: u64,
    bytes: u64,
    variables: Vec<JsonVariable<'s>>,
}

#[derive(Serialize)]
struct JsonVariable<'s> {
    name: &'s str,
    kind: &'static str,
    #[serde(flatten)]
    bytes: JsonBytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_entry: Option<JsonEntries>,
}

pub fn kind(kind: VariableKind) -> &'static str {
    match kind {
        VariableKind::Parameter => "parameter",
        VariableKind::Local => "local",
    }
}

fn function<'s>(listed: &'s ListedFunction<'_>) -> JsonFunction<'s> {
    let variable = |(key, variable): (&'s (VariableKind, Box<str>), &Variable)| JsonVariable {
        name: &key.1,
        kind: kind(key.0),
        bytes: JsonBytes::new(variable.bytes, variable.share()),
        at_entry: (key.0 == VariableKind::Parameter).then(|| variable.entries().into()),
    };
    let function = &listed.function;
    JsonFunction {
        file: listed.file,
        function: function.name(),
        source: function.source.as_ref().map(Into::into),
        coverage: listed.coverage.map(percent),
        out_of_line: function.out_of_line,
        inlined: function.inlined,
        bytes: function.bytes,
        variables: function.variables.iter().map(variable).collect(),
    }
}

/// Writes one file's line, or with no `file` the line that sums all files.
pub fn write(
    out: &mut impl Write,
    file: Option<&str>,
    files: usize,
    complete: bool,
    totals: &Totals,
    listed: &[ListedFunction<'_>],
) -> io::Result<()> {
    let line = JsonFile {
        file,
        files,
        complete,
        totals: totals.into(),
        worst: listed.iter().map(function).collect(),
    };
    write_json_line(out, &line)
}
