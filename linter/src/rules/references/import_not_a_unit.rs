use gimli::constants::*;

use super::kinds;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "import-not-a-unit",
    severity: Severity::Error,
    summary: "An imported unit refers to a DIE that is not the first DIE of a unit.",
    why: "Consumers do not find the declarations that it was to bring in.",
    details: "`DW_AT_import` of a `DW_TAG_imported_unit` must refer to the first DIE of a full or \
        partial unit.",
    reference: "DWARF 5 §3.2.5",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let wanted = |tag: DwTag, name: DwAt| (tag, name) == (DW_TAG_imported_unit, DW_AT_import);
    kinds::check(
        context,
        report,
        (&[DW_AT_import], wanted),
        |_, target| matches!(target, DW_TAG_compile_unit | DW_TAG_partial_unit),
        |_| false,
        "not a unit",
        |_, _| {},
    );
}
