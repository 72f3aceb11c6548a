use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-masks-malformed",
    severity: Severity::Error,
    summary: "A `DW_AT_VLIW_op_masks` block does not decode.",
    why: "A reader cannot tell which operations the DIE owns.",
    details: "The block holds a ULEB128 width from 1 to 32, and then whole masks of that many \
        bytes.",
    reference: "the attributes of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    for (id, scope) in context.live_scopes() {
        let Masks::Malformed(malformed) = scope.masks() else {
            continue;
        };
        let cause = malformed.to_string();
        let message = format!(
            "the op masks of {} do not decode: {cause}",
            context.describe(id)
        );
        report
            .scope(id, message)
            .underline(context.die(id), &[DW_AT_VLIW_op_masks], cause);
    }
}
