use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "dwarf64-in-version-2",
    severity: Severity::Error,
    summary: "A DWARF 2 unit is in the 64-bit format.",
    why: "That format came with DWARF 3, and the size of a `DW_FORM_ref_addr` in such a unit is \
        undefined.",
    details: "Build with `-gdwarf-3` or later, or without `-gdwarf64`.",
    reference: "DWARF 5 §7.4",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let unit = context.unit;
    if unit.version() == 2 && unit.encoding().format == gimli::Format::Dwarf64 {
        report.at(
            context.unit.home,
            unit.header.start,
            "a version 2 unit is in the 64-bit format".to_owned(),
        );
    }
}
