use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::{Class, Classes};

use super::kinds::keep_distinct;
use crate::context::Context;
use crate::contributions::names_supplementary;
use crate::follow::is_supplementary_reference;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::targets::Target;

pub static RULE: Rule = Rule {
    name: "reference-dangling",
    severity: Severity::Error,
    summary: "A reference leads to no DIE.",
    why: "A consumer reads whatever lies there as a DIE, and gives a wrong type, crashes or drops \
        the unit.",
    details: "The offset lies past the unit or the section, or between the starts of two DIEs, or on a \
        null entry. References into a supplementary file are checked against that file. Each \
        target is reported once for a unit, and a unit with more than ten gets one finding with \
        a count.\n\n\
        A unit-relative form that holds an offset in another unit is one cause (rust-lang/rust \
        45511).",
    reference: "DWARF 5 §7.3.6 and §7.5.5",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let names_no_file = !names_supplementary(context.units);
    let mut dangling = Vec::new();
    let is_reference = |form: DwForm| Classes::of_form(form, 5).has(Class::Reference);
    context.values().each_suspect(
        |name, form| name != DW_AT_sibling && is_reference(form),
        |column| context.values().targets(column).is_none(),
        |die, value| {
            if matches!(context.follow(*die, value), Target::Nothing)
                || (names_no_file && is_supplementary_reference(value.form))
            {
                dangling.push((die, value));
            }
        },
    );
    let rest = keep_distinct(&mut dangling);
    for (die, value) in dangling {
        let message = format!(
            "{} of {} {}{rest}",
            context.names.attribute(value.name),
            context.mention(*die),
            cause(context, value)
        );
        let finding = report.attribute(die, value.name, message, "leads to no DIE");
        if names_no_file && is_supplementary_reference(value.form) {
            finding.caused_by(SectionId::DebugInfo, 0, 0);
        }
    }
}

/// The part of the message that says where the reference leads.
fn cause(context: &Context<'_, '_>, Value { form, number, .. }: Value<'_>) -> String {
    let (start, size) = (
        context.unit.header.start as u64,
        context.unit.bytes.len() as u64,
    );
    let section_size = context.units.section(SectionId::DebugInfo).len() as u64;
    match (form, context.units.supplementary_name()) {
        (DW_FORM_ref_addr, _) if number >= section_size => {
            format!("refers to {number:#x}, and .debug_info has {section_size:#x} bytes")
        }
        (DW_FORM_ref_addr, _) => format!("refers to {number:#x}, where no DIE starts"),
        (_, Some(name)) if is_supplementary_reference(form) => {
            format!("refers to {number:#x} in `{name}`, where no DIE starts")
        }
        (_, None) if is_supplementary_reference(form) => {
            format!("has {form}, and the file names no supplementary file")
        }
        _ if number >= size => {
            format!("refers to {number:#x} in its unit, which has {size:#x} bytes")
        }
        _ => format!("refers to {:#x}, where no DIE starts", start + number),
    }
}
