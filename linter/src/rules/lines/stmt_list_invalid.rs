use gimli::{DW_AT_stmt_list, SectionId::DebugLine};

use super::starts::{self, misplaced};
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "stmt-list-invalid",
    severity: Severity::Error,
    summary: "A unit's `DW_AT_stmt_list` is not the start of a line table.",
    why: "The unit has no file names and no lines, or wrong ones.",
    details: "The tables are found by going from length to length through `.debug_line`, up to any \
        damage. Where a compile unit's offset leads to bytes that do not decode as a table, the \
        finding is `unreadable-dwarf` instead. So this rule mostly concerns type units and partial \
        units, which borrow a table for its file names. A missing section is `unreadable-dwarf` \
        too, unless it is a split file's. Units that have the same offset share one finding, and so \
        do all whose offsets are past the end.",
    reference: "DWARF 5 §3.1.1 and §3.1.4",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if context.lines.damage.is_none()
        && let Some(offset) = starts::stmt_list(context)
        && let Some(place) = misplaced(context, offset)
    {
        let message = format!("DW_AT_stmt_list is {offset:#x}, {place}");
        let root = context.unit.root();
        let offset = offset.min(context.unit.section(DebugLine).len());
        let cause = (context.units).place(Some(context.unit.index), DebugLine, offset);
        report
            .die(root.offset, None, message)
            .underline(root, &[DW_AT_stmt_list], "not a table's start")
            .caused_by(DebugLine, cause.offset, 0);
    }
}
