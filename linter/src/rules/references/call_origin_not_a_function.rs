use gimli::constants::*;

use super::kinds;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "call-origin-not-a-function",
    severity: Severity::Error,
    summary: "A call site's origin is neither a function nor something that can hold a pointer to one.",
    why: "gdb cannot match the call to its callee, so entry values and tail calls are lost.",
    details: "For an indirect call the origin may be a variable, a parameter or a member. GNU's call \
        sites have it in `DW_AT_abstract_origin`.",
    reference: "DWARF 5 §3.4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let wanted = |tag: DwTag, name: DwAt| {
        matches!(tag, DW_TAG_call_site | DW_TAG_GNU_call_site)
            && matches!(name, DW_AT_call_origin | DW_AT_abstract_origin)
    };
    let is_callee = |tag: DwTag| {
        matches!(
            tag,
            DW_TAG_subprogram
                | DW_TAG_entry_point
                | DW_TAG_variable
                | DW_TAG_formal_parameter
                | DW_TAG_member
        )
    };
    kinds::check(
        context,
        report,
        (&[DW_AT_call_origin, DW_AT_abstract_origin], wanted),
        |_, target| is_callee(target),
        |_| false,
        "cannot be called",
        |_, _| {},
    );
}
