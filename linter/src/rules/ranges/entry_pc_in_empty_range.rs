use gimli::constants::*;

use super::entries::StrayEntryPcs;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "entry-pc-in-empty-range",
    severity: Severity::Note,
    summary: "`DW_AT_entry_pc` lies only in an empty range of its scope.",
    why: "A breakpoint or probe there is shown in the caller, since consumers drop empty ranges.",
    details: "GCC writes this on purpose where an inlined copy begins with a location view and no \
        instruction (GCC bug 94474).",
    reference: "DWARF 5 §2.17.3 and §2.18",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for stray in context
        .analysis::<StrayEntryPcs>()
        .0
        .iter()
        .filter(|stray| stray.is_in_empty_range)
    {
        let message = format!(
            "the entry of {} is at {}, where it has only an empty range",
            context.describe(stray.scope),
            context.address(stray.address)
        );
        report.attribute(
            context.tree.of_scope(stray.scope),
            DW_AT_entry_pc,
            message,
            "no instruction of this scope is there",
        );
    }
}
