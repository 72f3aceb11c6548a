use gimli::constants::*;
use opdwarf_dwarf::tables::abbreviations::AttributeSpecification;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "indirect-form-nested",
    severity: Severity::Warning,
    summary: "A `DW_FORM_indirect` value gives `DW_FORM_indirect` as its form.",
    why: "libdw, which perf, SystemTap and pahole use, stops reading the unit there.",
    details: "The standard does not forbid it, and it has no use. It is reported once for each \
        abbreviation.",
    reference: "DWARF 5 §7.5.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if !context.values().has(|_, form| form == DW_FORM_indirect) {
        return;
    }
    let is_indirect = |spec: &AttributeSpecification| spec.form == DW_FORM_indirect;
    for die in context
        .tree
        .with_abbreviation(|abbreviation| abbreviation.attributes.iter().any(is_indirect))
    {
        if let Some(value) = die.values().find(|value| value.indirections > 1) {
            let message = format!(
                "{} reaches {} through DW_FORM_indirect twice or more",
                context.names.attribute(value.name),
                value.form
            );
            report.abbreviation(die, Some(value.name), message, "indirect twice");
        }
    }
}
