use opdwarf_dwarf::meaning::{DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, Version};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-masks-without-version",
    severity: Severity::Note,
    summary: "A VLIW unit uses the codes of the op-mask attributes, but has no \
        `DW_AT_VLIW_version`.",
    why: "Readers take the codes for those of another vendor, and ignore the masks.",
    details: "If the attributes are op masks, give the unit's DIE `DW_AT_VLIW_version` 1. If \
        another vendor uses the same codes, nothing is wrong.",
    reference: "the attributes of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if context.unit.vliw_version == Version::Absent
        && let Some(&(offset, scope)) = context.with_vliw_attributes.first()
    {
        let die = context.unit.die(offset);
        let message = "this unit has op-mask attributes but no DW_AT_VLIW_version".to_owned();
        let attributes = &[DW_AT_VLIW_op_masks, DW_AT_VLIW_entry_op];
        report
            .die(die.offset, scope, message)
            .mention(context.unit.root())
            .underline(die, attributes, "not interpreted");
    }
}
