//! Which findings a caller wants, and with what severity.

use std::fmt;
use std::sync::Arc;

use opdwarf_tracers::Tracer;

use crate::levels::{self, Level, Selector};
use crate::rule::{Group, Rule, Severity};

/// What to report.
///
/// ```
/// use opdwarf_linter::{Level, Options, Rule, Severity};
///
/// let mut options = Options::default();
/// options.set_level("tracers".parse()?, Level::Deny);
/// let rule = Rule::named("inlined-into-itself").unwrap();
/// assert_eq!(options.severity(rule, rule.severity()), Some(Severity::Error));
/// # Ok::<(), opdwarf_linter::UnknownName>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Turns on every rule that is not allowed. Without it, notes are left out.
    pub all: bool,
    /// Turns on the rules for these tracers, notes included: see [`Rule::tracers`].
    pub tracers: Vec<Tracer>,
    levels: Vec<(Selector, Level)>,
    progress: Option<Progress>,
}

#[derive(Clone)]
struct Progress(Arc<dyn Fn(usize, usize) + Send + Sync>);

// Programs may hold `Options` across `catch_unwind`, and the linter keeps no state in the function.
impl std::panic::UnwindSafe for Progress {}
impl std::panic::RefUnwindSafe for Progress {}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}

impl Options {
    /// Turns findings off, or changes their severity. A later call overrides an earlier one.
    pub fn set_level(&mut self, selector: Selector, level: Level) {
        self.levels.push((selector, level));
    }

    /// Sets a function to call as each unit is finished, from any thread. It gets the unit's size in
    /// bytes, and the total size of the units in the same file.
    pub fn on_progress(&mut self, report: impl Fn(usize, usize) + Send + Sync + 'static) {
        self.progress = Some(Progress(Arc::new(report)));
    }

    /// The severity with which a finding of this rule and severity is reported. None if it is not
    /// reported.
    pub fn severity(&self, rule: &Rule, found: Severity) -> Option<Severity> {
        let is_for_chosen_tracer = self
            .tracers
            .iter()
            .any(|tracer| rule.tracers().contains(tracer));
        let is_named = |&(selector, _): &(Selector, Level)| {
            matches!(selector, Selector::Rule(_)) && selector.matches(rule, found)
        };
        let severity = levels::apply(&self.levels, rule, found, self.all || is_for_chosen_tracer)?;
        if !rule.is_optional() || is_for_chosen_tracer || self.levels.iter().any(is_named) {
            return Some(severity);
        }
        // A level for `all` or a group neither enables nor raises a rule for a tracer that was not
        // chosen.
        self.all.then_some(found)
    }

    /// Whether any rule that compares DWARF with the instructions is on.
    pub fn reads_code(&self) -> bool {
        let groups = Group::all().iter().filter(|group| group.name == "code");
        let mut rules = groups.flat_map(|group| group.rules());
        rules.any(|rule| self.severity(rule, rule.severity).is_some())
    }

    /// Whether a rule that compares DWARF with the instructions is denied by its own name or its group's.
    /// A file whose code cannot be read then leaves that demand unmet.
    pub fn requires_code(&self) -> bool {
        let groups = Group::all().iter().filter(|group| group.name == "code");
        groups.flat_map(|group| group.rules()).any(|rule| {
            let denies_by_name = |&(selector, level): &(Selector, Level)| {
                level == Level::Deny
                    && matches!(selector, Selector::Group(_) | Selector::Rule(_))
                    && selector.matches(rule, rule.severity)
            };
            self.levels.iter().any(denies_by_name)
                && self.severity(rule, rule.severity) == Some(Severity::Error)
        })
    }

    pub(crate) fn advance(&self, bytes: usize, total: usize) {
        if let Some(Progress(report)) = &self.progress {
            report(bytes, total);
        }
    }
}
