use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-pointer-backwards",
    severity: Severity::Error,
    summary: "The operation pointer goes backwards within a line sequence.",
    why: "Readers search rows in order, so they drop the rows that follow or give wrong \
        lines.",
    details: "The operation pointer is the pair of address and `op_index`. `DW_LNE_set_address` \
        and `DW_LNS_fixed_advance_pc` both reset `op_index` to 0, so either goes backwards \
        when it stays in a bundle that already has a later row. Code that the linker \
        dropped is skipped.",
    reference: "DWARF 5 §6.2.5",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for [before, row] in &context.lines.steps_back {
        let [from, to] = [before, row]
            .map(|row| format!("{} op {}", context.address(row.address), row.op_index));
        let message = format!("the operation pointer goes back from {from} to {to}");
        report
            .row(row, message)
            .show_row(before, None)
            .show_row(row, Some("before the row above"));
    }
}
