use opdwarf_dwarf::meaning::{DW_AT_VIEW_version, Version};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "view-version-unusable",
    severity: Severity::Warning,
    summary: "A unit's `DW_AT_VIEW_version` is not 1, or the unit is for a VLIW machine.",
    why: "Readers ignore its view masks, and dwlint does not check them.",
    details: "1 is the only version that the proposal defines. It applies only where the line \
        table's `maximum_operations_per_instruction` is 1. A bundle takes op masks instead.",
    reference: "the attributes of the view-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let cause = match context.unit.view_version {
        Version::Unknown(Some(version)) => format!("the version is {version}, and only 1 is known"),
        Version::One => match context.unit.max_ops() {
            Some(max_ops @ 2..) => format!("maximum_operations_per_instruction is {max_ops}"),
            _ => return,
        },
        Version::Absent | Version::Unknown(None) => return,
    };
    let root = context.unit.root();
    let message = format!("this unit's view masks are not read: {cause}");
    report
        .die(root.offset, None, message)
        .underline(root, &[DW_AT_VIEW_version], cause);
}
