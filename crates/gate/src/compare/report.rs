//! What counts as a regression, and whether the new build passes.

use std::collections::BTreeMap;

use opdwarf_linter::Finding;
use opdwarf_linter::statistics::{
    Change, Comparison, CopySite, Function, LostParameter, Shares, Statistics, Totals,
};
use opdwarf_reader::Error;
use serde::Serialize;

/// The kinds of regression, from the most serious to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegressionKind {
    /// A file or a function is still there, and its DWARF is not.
    DwarfLost,
    /// A parameter has no location at an entry where it had one.
    ParameterLost,
    /// A new copy of a function is inlined into itself.
    SelfInlined,
    /// A function's coverage fell by more than [`Limits::max_drop`].
    Coverage,
    /// The coverage of all matched functions fell by more than [`Limits::max_total_drop`].
    TotalCoverage,
    /// Any other finding that the old build lacks.
    Finding,
}

/// How much a build may lose and still pass.
#[derive(Serialize)]
pub struct Limits {
    /// The percentage points by which one function's coverage may fall.
    pub max_drop: f64,
    /// The percentage points by which the coverage of all matched functions may fall.
    pub max_total_drop: f64,
    /// The number of regressions that may pass, other than lost DWARF and total coverage.
    pub max_regressions: usize,
    /// The kinds of regression that count towards failure.
    pub fail_on: Vec<RegressionKind>,
}

/// One thing that is worse in the new build.
pub enum Regression<'c> {
    /// The new file has no DWARF.
    File(&'c Error),
    /// The function still has a symbol, but no DIE describes its code.
    Undescribed(&'c Function),
    /// A parameter of the function lost its location at an entry.
    Parameter(&'c Function, &'c LostParameter<'c>),
    /// One function's coverage fell too far.
    Coverage(&'c Change<'c>),
    /// The coverage of all matched functions fell too far.
    Total(Shares),
    /// A finding that the old build does not have.
    Finding(&'c Finding),
}

impl Regression<'_> {
    /// The kind by which the regression is counted.
    pub fn kind(&self) -> RegressionKind {
        match self {
            Self::File(_) | Self::Undescribed(_) => RegressionKind::DwarfLost,
            Self::Parameter(..) => RegressionKind::ParameterLost,
            Self::Coverage(_) => RegressionKind::Coverage,
            Self::Total(_) => RegressionKind::TotalCoverage,
            // As findings, they obey levels, suppressions and the baseline.
            Self::Finding(finding) if finding.rule.name() == "inlined-into-itself" => {
                RegressionKind::SelfInlined
            }
            Self::Finding(_) => RegressionKind::Finding,
        }
    }
}

/// The regressions of one file, sorted by kind. `findings` are those that only the new build has.
pub fn regressions<'c>(
    comparison: &'c Comparison<'c>,
    findings: &'c [Finding],
    limits: &Limits,
) -> Vec<Regression<'c>> {
    let undescribed = comparison.undescribed.iter().copied();
    let mut all: Vec<_> = undescribed.map(Regression::Undescribed).collect();
    for change in &comparison.matched {
        let lost = change.parameters.iter();
        all.extend(lost.map(|parameter| Regression::Parameter(change.new, parameter)));
        if change.coverage.drop() > limits.max_drop {
            all.push(Regression::Coverage(change));
        }
    }
    all.extend(findings.iter().map(Regression::Finding));
    all.sort_by_key(Regression::kind);
    all
}

/// The name of the function that contains a site's copies, and whether they are inlined there.
pub fn site_name(function: &Function, site: &CopySite) -> (String, bool) {
    match site {
        CopySite::OutOfLine(suffixes) => (format!("{}{suffixes}", function.name()), false),
        CopySite::Inlined(host) => (host.to_string(), true),
    }
}

/// The totals of a comparison. In each array, the old build comes first.
pub struct Summary {
    /// The limits that decide whether the new build passes.
    pub limits: Limits,
    /// The number of files that were compared.
    pub files: usize,
    /// The names of the files that only one build has.
    pub unpaired_files: [Vec<String>; 2],
    /// Each build's location coverage.
    pub totals: [Totals; 2],
    /// The number of functions that both builds have.
    pub matched: usize,
    /// The number of functions that only one build has.
    pub unpaired_functions: [usize; 2],
    /// The location coverage of the matched functions.
    pub coverage: Shares,
    /// The number of functions whose coverage rose by more than [`Limits::max_drop`].
    pub improved: usize,
    /// The number of regressions of each kind.
    pub regressions: BTreeMap<RegressionKind, usize>,
}

impl Summary {
    /// A summary of no files.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            files: 0,
            unpaired_files: Default::default(),
            totals: Default::default(),
            matched: 0,
            unpaired_functions: [0; 2],
            coverage: Shares::default(),
            improved: 0,
            regressions: BTreeMap::new(),
        }
    }

    /// Adds one file's two builds. The caller counts its regressions in `regressions`.
    pub fn add(&mut self, builds: [&Statistics; 2], comparison: &Comparison<'_>) {
        self.files += 1;
        for (sum, build) in self.totals.iter_mut().zip(builds) {
            *sum += &build.totals;
        }
        self.matched += comparison.matched.len();
        self.unpaired_functions[0] += comparison.only_old;
        self.unpaired_functions[1] += comparison.only_new;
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

    /// Whether the regressions exceed the limits.
    pub fn fails(&self) -> bool {
        // One regression of these kinds may stand for any amount of loss, so none is tolerated.
        let is_found =
            |kind| self.regressions.contains_key(kind) && self.limits.fail_on.contains(kind);
        self.failing() > self.limits.max_regressions
            || [RegressionKind::DwarfLost, RegressionKind::TotalCoverage]
                .iter()
                .any(is_found)
    }
}
