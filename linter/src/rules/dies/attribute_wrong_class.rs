use std::collections::HashSet;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::{Class, Classes, DW_AT_PART_outlined, DW_AT_VLIW_op_masks};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Check, Rule, Severity};
use crate::rules::abbreviations::form_too_new::introduced;

pub static RULE: Rule = Rule {
    name: "attribute-wrong-class",
    severity: Severity::Error,
    summary: "An attribute has a form of a class that it may not have.",
    why: "Consumers ignore the value, or read it as something else.",
    details: "It is reported once for each abbreviation. A `DW_AT_high_pc` can be a constant only from \
        DWARF 4 on.\n\n\
        Some habits of compilers are notes, and once for a file: a block in place of \
        `DW_FORM_exprloc`, as Go writes it, and classes that LLVM and GCC allow beyond the \
        standard's table, such as a block for a 128-bit discriminant. The attributes of \
        proposals have their own rules.",
    reference: "DWARF 5 §7.5.4 and §7.5.5",
    checks: &[Check::Unit(check)],
};

fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut seen = HashSet::new();
    context.tree.each_value(
        |_, name, form| grade(context, name, form).is_some(),
        |die, Value { name, form, .. }| {
            let (Some(severity), Some(allowed)) =
                (grade(context, name, form), context.classes(name))
            else {
                return;
            };
            let abbreviation = (severity == Severity::Error).then(|| die.abbreviation.code);
            if !seen.insert((abbreviation, name, form)) {
                return;
            }
            let classes = match name {
                DW_AT_high_pc if context.unit.version() < 4 => {
                    "address, as it must be before DWARF 4".to_owned()
                }
                _ => allowed.words().join(" or "),
            };
            let message = format!(
                "{} has {form}, which is not of class {classes}",
                context.names.attribute(name)
            );
            let finding = report
                .abbreviation(die, Some(name), message, form.to_string())
                .graded(severity);
            if severity == Severity::Note {
                finding.caused_by(SectionId::DebugInfo, name.0.into(), form.0.into());
            }
        },
    );
}

/// None where the form suits the attribute, or another rule judges it.
fn grade(context: &Context<'_, '_>, name: DwAt, form: DwForm) -> Option<Severity> {
    let version = context.unit.version();
    let (allowed, stated) = (
        context.file.vocabulary.classes(name.0)?,
        Classes::of_form(form, version),
    );
    if allowed.meets(stated) {
        return (name == DW_AT_high_pc && version < 4 && !stated.has(Class::Address))
            .then_some(Severity::Error);
    }
    let is_proposed = (DW_AT_VLIW_op_masks..=DW_AT_PART_outlined).contains(&name)
        || context
            .file
            .vocabulary
            .declared()
            .attributes
            .contains_key(&name.0);
    let is_habit = match name {
        _ if stated.has(Class::Block) && allowed.has(Class::Exprloc) => true,
        DW_AT_discr_value => stated.has(Class::Block),
        DW_AT_object_pointer => stated.has(Class::Constant),
        DW_AT_default_value => {
            stated.meets(Classes::of(&[Class::Block, Class::Exprloc, Class::String]))
        }
        DW_AT_data_location => stated.has(Class::Reference),
        DW_AT_data_bit_offset => stated.meets(Classes::of(&[Class::Exprloc, Class::Reference])),
        _ => false,
    };
    (!is_proposed && introduced(form) <= version).then_some(if is_habit {
        Severity::Note
    } else {
        Severity::Error
    })
}
