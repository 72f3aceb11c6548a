use gimli::{DW_AT_GNU_dwo_name, DW_AT_dwo_name, DW_TAG_skeleton_unit};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "skeleton-without-dwo-name",
    severity: Severity::Error,
    summary: "A skeleton unit does not name its split file.",
    why: "Consumers cannot find the unit's DIEs.",
    details: "`DW_AT_GNU_dwo_name` will do for `DW_AT_dwo_name`.",
    reference: "DWARF 5 §3.1.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let root = context.unit.root();
    if context.unit.header.unit_type == gimli::DW_UT_skeleton
        && let Some(entry) = root.entry()
        && entry.tag() == DW_TAG_skeleton_unit
        && entry.value(DW_AT_dwo_name).is_none()
        && entry.value(DW_AT_GNU_dwo_name).is_none()
    {
        let message = "this skeleton has no DW_AT_dwo_name".to_owned();
        report
            .die(root.offset, None, message)
            .underline(root, &[], "names no split file");
    }
}
