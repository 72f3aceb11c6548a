//! What counts as a regression, and whether the new build passes.

use std::collections::BTreeMap;

use clap::ValueEnum;
use opdwarf_linter::Finding;
use opdwarf_linter::statistics::{
    Change, Comparison, Function, LostParameter, Shares, Site, Statistics, Totals,
};
use opdwarf_reader::Error;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A file or a function is still there, and its DWARF is not
    DwarfLost,
    /// A parameter has no location at an entry where it had one
    ParameterLost,
    /// A new copy of a function is inlined into itself
    SelfInlined,
    /// A function's coverage fell by more than --max-drop
    Coverage,
    /// That of all matched functions fell by more than --max-total-drop
    TotalCoverage,
    /// Any other finding that the old build lacks
    Finding,
}

#[derive(Serialize)]
pub struct Limits {
    pub max_drop: f64,
    pub max_total_drop: f64,
    pub max_regressions: usize,
    pub fail_on: Vec<Kind>,
}

pub enum Regression<'c> {
    /// The new file has no DWARF.
    File(&'c Error),
    Undescribed(&'c Function),
    Parameter(&'c Function, &'c LostParameter<'c>),
    Coverage(&'c Change<'c>),
    Total(Shares),
    Finding(&'c Finding),
}

impl Regression<'_> {
    pub fn kind(&self) -> Kind {
        match self {
            Self::File(_) | Self::Undescribed(_) => Kind::DwarfLost,
            Self::Parameter(..) => Kind::ParameterLost,
            Self::Coverage(_) => Kind::Coverage,
            Self::Total(_) => Kind::TotalCoverage,
            // As findings, they obey levels, suppressions and the baseline.
            Self::Finding(it) if it.rule.name() == "inlined-into-itself" => Kind::SelfInlined,
            Self::Finding(_) => Kind::Finding,
        }
    }
}

/// The regressions of one file, by kind.
pub fn list<'c>(
    comparison: &'c Comparison<'c>,
    findings: &'c [Finding],
    limits: &Limits,
) -> Vec<Regression<'c>> {
    let undescribed = comparison.undescribed.iter().copied();
    let mut all: Vec<_> = undescribed.map(Regression::Undescribed).collect();
    for change in &comparison.matched {
        let lost = change.parameters.iter();
        all.extend(lost.map(|it| Regression::Parameter(change.new, it)));
        if change.coverage.drop() > limits.max_drop {
            all.push(Regression::Coverage(change));
        }
    }
    all.extend(findings.iter().map(Regression::Finding));
    all.sort_by_key(Regression::kind);
    all
}

/// The name of the code that holds a site's copies, and whether they are inlined there.
pub fn site(function: &Function, site: &Site) -> (String, bool) {
    match site {
        Site::OutOfLine(suffixes) => (format!("{}{suffixes}", function.name()), false),
        Site::Inlined(host) => (host.to_string(), true),
    }
}

/// Each pair is for the old build and the new.
pub struct Summary {
    pub limits: Limits,
    pub files: usize,
    pub files_alone: [Vec<String>; 2],
    pub totals: [Totals; 2],
    pub matched: usize,
    pub functions_alone: [usize; 2],
    /// Of the matched functions.
    pub coverage: Shares,
    /// The functions whose coverage rose by more than it may fall.
    pub improved: usize,
    pub regressions: BTreeMap<Kind, usize>,
}

impl Summary {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            files: 0,
            files_alone: Default::default(),
            totals: Default::default(),
            matched: 0,
            functions_alone: [0; 2],
            coverage: Shares::default(),
            improved: 0,
            regressions: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, builds: [&Statistics; 2], comparison: &Comparison<'_>) {
        self.files += 1;
        for (sum, build) in self.totals.iter_mut().zip(builds) {
            *sum += &build.totals;
        }
        self.matched += comparison.matched.len();
        self.functions_alone[0] += comparison.only_old;
        self.functions_alone[1] += comparison.only_new;
        for change in &comparison.matched {
            self.coverage += change.coverage;
            self.improved += usize::from(-change.coverage.drop() > self.limits.max_drop);
        }
    }

    /// How many regressions are of a kind that fails the run.
    pub fn failing(&self) -> usize {
        let all = self.regressions.iter();
        let failing = all.filter(|(kind, _)| self.limits.fail_on.contains(kind));
        failing.map(|(_, count)| count).sum()
    }

    pub fn fails(&self) -> bool {
        // One of these may stand for any amount of loss.
        let is_found =
            |kind| self.regressions.contains_key(kind) && self.limits.fail_on.contains(kind);
        self.failing() > self.limits.max_regressions
            || [Kind::DwarfLost, Kind::TotalCoverage].iter().any(is_found)
    }
}

/// How the comparison ended.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// All that was asked for was compared.
    pub is_complete: bool,
    /// The exit code is 0. With `--allow-incomplete`, that does not need a complete comparison.
    pub has_passed: bool,
}
