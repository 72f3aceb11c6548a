//! The regressions by kind, the worst first, and then both builds' figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use opdwarf_gate::compare::{Limits, Regression, RegressionKind, Summary, site_name};
use opdwarf_gate::function_names::shorten;
use opdwarf_linter::statistics::{Function, LostParameter, Shares, Totals};
use opdwarf_text::{Escaped, counted};

use super::verdict::Outcome;
use crate::args::Args;
use crate::stats::text::{percent, title};
use crate::style::{self, WIDTH};
use crate::text;

/// How many regressions of each kind are shown without `--limit`.
const SHOWN: usize = 10;
/// How many sites, variables or files a line names.
const NAMED: usize = 3;

pub struct TextReport {
    limit: usize,
    names_files: bool,
    /// Each regression's weight, by which the worst are chosen, and its text.
    by_kind: BTreeMap<RegressionKind, Vec<(Reverse<u64>, String)>>,
}

impl TextReport {
    pub fn new(args: &Args, names_files: bool) -> Self {
        let limit = args.row_limit(SHOWN);
        let by_kind = BTreeMap::new();
        Self {
            limit,
            names_files,
            by_kind,
        }
    }

    pub fn add(&mut self, file: &str, regression: &Regression<'_>) {
        let title = |function: &Function| title(function, self.names_files.then_some(file));
        let (weight, lines) = match *regression {
            Regression::File(error) => (u64::MAX, Escaped(format!("{file}: {error}")).to_string()),
            Regression::Undescribed(function) => {
                let text = format!(
                    "{}: its symbol is there, and no DIE for its code",
                    title(function)
                );
                (function.bytes, text)
            }
            Regression::Parameter(function, lost) => {
                // A probe on the function used to work everywhere, and now does not.
                let weight = u64::from(lost.old.lost == 0) << 32
                    | lost.new.lost.saturating_sub(lost.old.lost);
                (
                    weight,
                    format!(
                        "{}: {}",
                        title(function),
                        Escaped(parameter(function, lost))
                    ),
                )
            }
            Regression::Coverage(change) => {
                let mut lines = format!("{}: {}", title(change.new), old_and_new(change.coverage));
                if !change.variables.is_empty() {
                    let each = change.variables.iter();
                    let each =
                        each.map(|&(name, shares)| format!("`{name}` {}", old_and_new(shares)));
                    lines += &format!("\n    {}", Escaped(abbreviated_list(each)));
                }
                (
                    (change.coverage.drop() * change.new.bytes as f64) as u64,
                    lines,
                )
            }
            Regression::Total(shares) => (0, old_and_new(shares)),
            Regression::Finding(finding) => {
                let lines = text::head(file, finding, 2 * WIDTH);
                (finding.severity as u64, lines.trim_end().to_owned())
            }
        };
        let kept = self.by_kind.entry(regression.kind()).or_default();
        kept.push((Reverse(weight), lines));
        if kept.len() / 2 > self.limit {
            kept.sort_by_key(|(weight, _)| *weight);
            kept.truncate(self.limit);
        }
    }

    pub fn write(
        self,
        out: &mut impl Write,
        summary: &Summary,
        outcome: Outcome,
    ) -> io::Result<()> {
        let bold = style::bold();
        for (kind, mut kept) in self.by_kind {
            let count = summary.regressions[&kind];
            writeln!(
                out,
                "{bold}{}{bold:#}",
                heading(kind, count, &summary.limits)
            )?;
            kept.sort_by_key(|(weight, _)| *weight);
            for (_, lines) in kept.iter().take(self.limit) {
                writeln!(out, "  {lines}")?;
            }
            if let Some(more @ 1..) = count.checked_sub(self.limit) {
                writeln!(out, "  and {more} more, which --limit 0 shows")?;
            }
            writeln!(out)?;
        }
        write_figures(out, summary)?;
        let count: usize = summary.regressions.values().sum();
        let (found, failing) = (counted(count, "regression"), summary.failing());
        let verdict = match (summary.fails(), outcome.is_complete, count) {
            (true, ..) if failing < count => format!("Failed: {found}, {failing} under --fail-on"),
            (true, ..) => format!("Failed: {found}"),
            (_, false, _) if outcome.has_passed => {
                format!("Passed with --allow-incomplete: {found} in what was read")
            }
            (_, false, _) => format!("Not compared in full: {found} in what was read"),
            (.., 0) => "Passed: no regression".to_owned(),
            _ => format!("Passed: {found}, within --fail-on and --max-regressions"),
        };
        writeln!(out, "{bold}{verdict}{bold:#}")
    }
}

fn heading(kind: RegressionKind, count: usize, limits: &Limits) -> String {
    let points = |limit: f64| format!("{limit} point{}", if limit == 1.0 { "" } else { "s" });
    let (each, total) = (points(limits.max_drop), points(limits.max_total_drop));
    match kind {
        RegressionKind::DwarfLost => format!("Files and functions that lost their DWARF: {count}"),
        RegressionKind::ParameterLost => format!("Parameters lost at an entry: {count}"),
        RegressionKind::SelfInlined => format!("New self-inlined copies: {count}"),
        RegressionKind::Coverage => {
            format!("Functions whose coverage fell by more than {each}: {count}")
        }
        RegressionKind::TotalCoverage => format!("The total coverage fell by more than {total}"),
        RegressionKind::Finding => format!("New findings: {count}"),
    }
}

fn old_and_new(shares: Shares) -> String {
    let (old, new) = shares.means().unzip();
    format!("{} -> {}", percent(old), percent(new))
}

/// Lists the first few items, as in `a, b, c and 2 more`.
fn abbreviated_list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(NAMED);
    let named = Vec::from_iter(items.take(NAMED)).join(", ");
    match more {
        0 => named,
        _ => format!("{named} and {more} more"),
    }
}

fn parameter(function: &Function, lost: &LostParameter<'_>) -> String {
    let LostParameter {
        name,
        old,
        new,
        sites,
    } = lost;
    let places = sites.iter().map(|site| match site_name(function, site) {
        (name, true) => format!("inlined in {}", shorten(&name, WIDTH / 2)),
        (name, false) if name == function.name() => "out of line".to_owned(),
        (name, false) => format!("in {}", shorten(&name, WIDTH / 2)),
    });
    let place = if sites.is_empty() {
        "it has no DIE".to_owned()
    } else {
        format!("lost {}", abbreviated_list(places))
    };
    format!(
        "`{name}` at {}/{} -> {}/{} entries; {place}",
        old.located,
        old.total(),
        new.located,
        new.total()
    )
}

fn write_figures(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let (bold, [old, new]) = (style::bold(), &summary.totals);
    writeln!(out, "{bold}{:<36}{:>10}{:>10}{bold:#}", "", "old", "new")?;
    let mut row =
        |label: &str, [old, new]: [String; 2]| writeln!(out, "{label:<36}{old:>10}{new:>10}");
    let both = |cell: fn(&Totals) -> String| [old, new].map(cell);
    let means = summary.coverage.means().unzip();
    row(
        "Coverage of the matched functions",
        [means.0, means.1].map(percent),
    )?;
    row(
        "Parameters' bytes with a location",
        both(|totals| percent(totals.parameters.bytes.share())),
    )?;
    row(
        "Locals' bytes with a location",
        both(|totals| percent(totals.locals.bytes.share())),
    )?;
    row(
        "Parameters located at the entry",
        both(|totals| percent(totals.entries.share())),
    )?;
    row(
        "Copies inlined into themselves",
        both(|totals| totals.self_inlined.to_string()),
    )?;
    let [only_old, only_new] = summary.unpaired_functions;
    writeln!(
        out,
        "\n{} matched in {}, of which {} improved; {only_old} only in the old build, {only_new} only in the new",
        counted(summary.matched, "function"),
        counted(summary.files, "file"),
        summary.improved
    )?;
    for (names, build) in summary.unpaired_files.iter().zip(["old", "new"]) {
        if !names.is_empty() {
            let names = Escaped(abbreviated_list(names.iter().cloned()));
            writeln!(
                out,
                "Not compared, since only the {build} build has them: {names}"
            )?;
        }
    }
    Ok(())
}
