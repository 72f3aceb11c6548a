//! A regression a line, and then the summary.

use std::collections::BTreeMap;
use std::io::{self, Write};

use opdwarf_linter::statistics::{Function, Shares};
use serde::Serialize;

use super::report::{self, Kind, Limits, Outcome, Regression, Summary};
use crate::json::{self, JsonFinding, JsonSource};
use crate::stats::json::{JsonEntries, JsonTotals, percent};

#[derive(Serialize)]
struct Line<T> {
    kind: Kind,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize)]
struct About<'c> {
    file: &'c str,
    function: Option<&'c str>,
    source: Option<JsonSource<'c>>,
    #[serde(flatten)]
    detail: Detail<'c>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail<'c> {
    Nothing {},
    Parameter {
        parameter: &'c str,
        old: JsonEntries,
        new: JsonEntries,
        sites: Vec<JsonSite>,
    },
    Coverage {
        #[serde(flatten)]
        coverage: Percents,
        variables: Vec<JsonVariable<'c>>,
    },
    Total(Percents),
}

#[derive(Serialize)]
struct JsonSite {
    function: String,
    inlined: bool,
}

#[derive(Serialize)]
struct JsonVariable<'c> {
    name: &'c str,
    #[serde(flatten)]
    coverage: Percents,
}

#[derive(Serialize)]
struct Percents {
    old: Option<f64>,
    new: Option<f64>,
}

impl From<Shares> for Percents {
    fn from(shares: Shares) -> Self {
        let (old, new) = shares.means().unzip();
        let (old, new) = (old.map(percent), new.map(percent));
        Self { old, new }
    }
}

fn line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    json::write(out, value)?;
    writeln!(out)
}

pub fn write_regression(
    out: &mut impl Write,
    file: &str,
    regression: &Regression<'_>,
) -> io::Result<()> {
    let kind = regression.kind();
    let (function, detail): (Option<&Function>, _) = match *regression {
        Regression::Finding(finding) => {
            let rest = JsonFinding::new(file, finding);
            return line(out, &Line { kind, rest });
        }
        Regression::File(_) => (None, Detail::Nothing {}),
        Regression::Undescribed(function) => (Some(function), Detail::Nothing {}),
        Regression::Total(shares) => (None, Detail::Total(shares.into())),
        Regression::Parameter(function, lost) => {
            let sites = lost.sites.iter().map(|it| report::site(function, it));
            let detail = Detail::Parameter {
                parameter: lost.name,
                old: lost.old.into(),
                new: lost.new.into(),
                sites: (sites.map(|(function, inlined)| JsonSite { function, inlined })).collect(),
            };
            (Some(function), detail)
        }
        Regression::Coverage(change) => {
            let variables = change.variables.iter().map(|&(name, shares)| JsonVariable {
                name,
                coverage: shares.into(),
            });
            let detail = Detail::Coverage {
                coverage: change.coverage.into(),
                variables: variables.collect(),
            };
            (Some(change.new), detail)
        }
    };
    let rest = About {
        file,
        function: function.map(Function::name),
        source: function.and_then(|it| it.source.as_ref()).map(Into::into),
        detail,
    };
    line(out, &Line { kind, rest })
}

#[derive(Serialize)]
struct JsonSummary<'s> {
    kind: &'static str,
    passed: bool,
    complete: bool,
    regressions: &'s BTreeMap<Kind, usize>,
    limits: &'s Limits,
    files: Matched<&'s [String]>,
    functions: Matched<usize>,
    improved: usize,
    coverage: Percents,
    old: JsonTotals<'s>,
    new: JsonTotals<'s>,
}

#[derive(Serialize)]
struct Matched<T> {
    matched: usize,
    only_old: T,
    only_new: T,
}

pub fn write_summary(out: &mut impl Write, summary: &Summary, outcome: Outcome) -> io::Result<()> {
    let json = JsonSummary {
        kind: "summary",
        passed: outcome.has_passed,
        complete: outcome.is_complete,
        regressions: &summary.regressions,
        limits: &summary.limits,
        files: Matched {
            matched: summary.files,
            only_old: &summary.files_alone[0],
            only_new: &summary.files_alone[1],
        },
        functions: Matched {
            matched: summary.matched,
            only_old: summary.functions_alone[0],
            only_new: summary.functions_alone[1],
        },
        improved: summary.improved,
        coverage: summary.coverage.into(),
        old: (&summary.totals[0]).into(),
        new: (&summary.totals[1]).into(),
    };
    line(out, &json)
}
