//! Prints `--compare` as JSON: a line for each regression, and then one for the summary.

use std::collections::BTreeMap;
use std::io::{self, Write};

use opdwarf_gate::compare::{Limits, Regression, RegressionKind, Summary, site_name};
use opdwarf_linter::statistics::{Function, Shares};
use opdwarf_text::write_json_line;
use serde::Serialize;

use super::verdict::Outcome;
use crate::json::{JsonFinding, JsonSource};
use crate::stats::json::{JsonEntries, JsonTotals, percent};

#[derive(Serialize)]
struct JsonRecord<T> {
    kind: RegressionKind,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize)]
struct JsonRegression<'c> {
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

pub fn write_regression(
    out: &mut impl Write,
    file: &str,
    regression: &Regression<'_>,
) -> io::Result<()> {
    let kind = regression.kind();
    let (function, detail): (Option<&Function>, _) = match *regression {
        Regression::Finding(finding) => {
            let rest = JsonFinding::new(file, finding);
            return write_json_line(out, &JsonRecord { kind, rest });
        }
        Regression::File(_) => (None, Detail::Nothing {}),
        Regression::Undescribed(function) => (Some(function), Detail::Nothing {}),
        Regression::Total(shares) => (None, Detail::Total(shares.into())),
        Regression::Parameter(function, lost) => {
            let sites = lost.sites.iter().map(|site| site_name(function, site));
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
    let rest = JsonRegression {
        file,
        function: function.map(Function::name),
        source: function
            .and_then(|function| function.source.as_ref())
            .map(Into::into),
        detail,
    };
    write_json_line(out, &JsonRecord { kind, rest })
}

#[derive(Serialize)]
struct JsonSummary<'s> {
    kind: &'static str,
    passed: bool,
    complete: bool,
    regressions: &'s BTreeMap<RegressionKind, usize>,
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
            only_old: &summary.unpaired_files[0],
            only_new: &summary.unpaired_files[1],
        },
        functions: Matched {
            matched: summary.matched,
            only_old: summary.unpaired_functions[0],
            only_new: summary.unpaired_functions[1],
        },
        improved: summary.improved,
        coverage: summary.coverage.into(),
        old: (&summary.totals[0]).into(),
        new: (&summary.totals[1]).into(),
    };
    write_json_line(out, &json)
}
