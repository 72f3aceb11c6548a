//! How rules are run. A rule's own file has its text and its functions, and its group's `mod.rs` says
//! when each function is called.

use crate::context::Context;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rule::Rule;

/// A rule's function that judges one unit.
pub type UnitCheck = for<'a> fn(&Context<'_, 'a>, &mut Report<'_, 'a>);

/// When a rule's function is called.
pub enum Check {
    /// Before the units of a large file, side by side with the others of this kind. It reads a table that
    /// all threads would else wait for at their first unit.
    Early(fn(&FileContext<'_, '_>)),
    /// For each unit that opens.
    Unit(UnitCheck),
    /// The same for a note that has a worse case, and so runs where notes are left out.
    Graded(UnitCheck),
    /// Once for the file and once for each split file, after their units.
    File(for<'a> fn(&FileContext<'_, 'a>, &mut FileReport<'_, 'a>)),
    /// Before those, while nothing else runs for the file. So it may compute a `FileAnalysis` that uses
    /// rayon.
    Alone(fn(&FileContext<'_, '_>)),
    /// At the same time as `File`, by the walk of the rule's group, which calls the rule's own functions.
    GroupWalk,
}

/// Reports one rule's share of what a group's walk finds. The walk is a `FileAnalysis`, so it runs once.
pub type GroupWalk = for<'a> fn(&'static Rule, &FileContext<'_, 'a>, &mut FileReport<'_, 'a>);

/// The rules about one part of DWARF, each with its checks.
pub struct RuleGroup {
    pub name: &'static str,
    pub summary: &'static str,
    /// For a group whose rules are checked together, because one's findings hide another's.
    pub walk: Option<GroupWalk>,
    /// Sorted by name. A rule that the engine itself reports has no check.
    pub rules: &'static [(&'static Rule, &'static [Check])],
}
