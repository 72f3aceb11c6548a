use opdwarf_dwarf::meaning::{DW_AT_VLIW_version, Version};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "vliw-version-unknown",
    severity: Severity::Warning,
    summary: "A unit's `DW_AT_VLIW_version` is not 1.",
    why: "Readers that know only version 1 ignore its masks, and dwlint does not check them.",
    details: "1 is the only version that the proposal defines.",
    reference: "the attributes of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if let Version::Unknown(Some(version)) = context.unit.vliw_version {
        let root = context.unit.root();
        let message = format!("this unit uses version {version} of the op-mask extension");
        report.die(root.offset, None, message).underline(
            root,
            &[DW_AT_VLIW_version],
            "only 1 is known",
        );
    }
}
