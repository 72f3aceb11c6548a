use opdwarf_dwarf::meaning::ScopeKind;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "skeleton-has-children",
    severity: Severity::Note,
    summary: "A skeleton unit has children.",
    why: "Consumers read the split unit in its place, so they only take up room in the program.",
    details: "The standard allows none. Clang's `-fsplit-dwarf-inlining` keeps functions and \
        inlined calls there on purpose, for backtraces without the split file, and that is a note. \
        Any other DIE there is an error. GNU's skeletons, before DWARF 5, are skipped.",
    reference: "DWARF 5 §3.1.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if context.unit.header.unit_type != gimli::DW_UT_skeleton {
        return;
    }
    let descendants = || context.tree.all().filter(|die| die.parent().is_some());
    if let Some(die) = descendants().find(|die| ScopeKind::of(die.abbreviation.tag).is_none()) {
        let message = format!("a skeleton holds a {}", die.abbreviation.tag);
        report
            .die(die.offset, die.scope(), message)
            .underline(die.die(), &[], "belongs in the split unit")
            .graded(Severity::Error);
    } else if let count @ 1.. = descendants().count() {
        let root = context.unit.root();
        let message =
            format!("this skeleton has DIEs for functions and inlined calls, {count} in all");
        report
            .die(root.offset, None, message)
            .underline(root, &[], "should have no children");
    }
}
