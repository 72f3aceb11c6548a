use std::collections::HashSet;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_dwarf::meaning::Vendor;
use opdwarf_dwarf::tables::value::fixed_size;
use opdwarf_vocabulary::{Class, Classes, DW_AT_PART_outlined, DW_AT_VLIW_op_masks};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::abbreviations::form_too_new::introduced;

pub static RULE: Rule = Rule {
    name: "attribute-wrong-class",
    severity: Severity::Error,
    summary: "An attribute has a form of a class that it may not have.",
    why: "Consumers ignore the value, or read it as something else.",
    details: "It is reported once for each abbreviation. The classes are those of the unit's version. \
        `DW_AT_high_pc` can be a constant only from DWARF 4 on. An offset in another section is a \
        constant of any size in DWARF 2, and one of an offset's size in DWARF 3.\n\n\
        Some habits of compilers are notes, reported once for a file: a block in place of \
        `DW_FORM_exprloc`, as Go writes it, and classes that LLVM and GCC allow beyond the \
        standard's table, such as a block for a 128-bit discriminant.\n\n\
        A code in the vendors' range means what the unit's producer means by it. It is judged as \
        GCC and LLVM define it if `DW_AT_producer` names one of their family, or is absent. It is \
        not judged for Texas Instruments' compilers, and for any other producer the finding is a \
        note. The attributes of proposals have their own rules.",
    reference: "DWARF 5 §7.1, §7.5.4 and §7.5.5",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut seen = HashSet::new();
    context.values().each_value(
        |name, form| grade(context, name, form).is_some(),
        |die, value| {
            let (name, form) = (value.name, value.form);
            let (Some(severity), Some(allowed)) =
                (grade(context, name, form), context.classes(name))
            else {
                return;
            };
            let declared = context.file.vocabulary.declared_form(value.declared_form);
            if declared
                .is_some_and(|declared| form == DW_FORM_null && allowed.meets(declared.classes(5)))
            {
                return;
            }
            let abbreviation = (severity == Severity::Error).then(|| die.abbreviation.code);
            if !seen.insert((abbreviation, name, form)) {
                return;
            }
            let classes = match name {
                DW_AT_high_pc if context.unit.version() < 4 => {
                    "address, as it must be before DWARF 4".to_owned()
                }
                _ if allowed.meets(Classes::of_form(form, 3)) && context.unit.version() == 3 => {
                    let size = context.unit.encoding().format.word_size();
                    format!("offset, for which this unit has DW_FORM_data{size}")
                }
                _ => allowed.words().join(" or "),
            };
            let form_name = context.names.form(value.stored_form());
            let message = format!(
                "{} has {form_name}, which is not of class {classes}",
                context.names.attribute(name)
            );
            let finding = report
                .abbreviation(die, Some(name), message, form_name)
                .graded(severity);
            if severity == Severity::Note {
                finding.caused_by(SectionId::DebugInfo, name.0.into(), form.0.into());
            }
        },
    );
}

/// The severity of this form for this attribute. None where it is allowed, or another rule judges it.
fn grade(context: &Context<'_, '_>, name: DwAt, form: DwForm) -> Option<Severity> {
    let (vocabulary, encoding) = (context.file.vocabulary, context.unit.encoding());
    let allowed = vocabulary.classes(name.0)?;
    if is_allowed(name, allowed, form, encoding) {
        return None;
    }
    let is_proposed = (DW_AT_VLIW_op_masks..=DW_AT_PART_outlined).contains(&name)
        || vocabulary.declared().attributes.contains_key(&name.0);
    if is_proposed || introduced(form) > encoding.version {
        return None;
    }
    let may_mean_otherwise = name >= DW_AT_lo_user && context.names.vendor() == Vendor::Unknown;
    if may_mean_otherwise || is_habit(name, allowed, Classes::of_form(form, encoding.version)) {
        Some(Severity::Note)
    } else {
        Some(Severity::Error)
    }
}

/// Whether the unit's version allows the form. `allowed` has the attribute's classes in DWARF 5.
fn is_allowed(name: DwAt, allowed: Classes, form: DwForm, encoding: Encoding) -> bool {
    let (version, stated) = (encoding.version, Classes::of_form(form, encoding.version));
    let is_offset = version < 4
        && stated.has(Class::Constant)
        && !allowed.has(Class::Constant)
        && allowed.meets(Classes::of(&[
            Class::Loclist,
            Class::Rnglist,
            Class::Offset,
        ]));
    match (name, version) {
        (DW_AT_high_pc, ..4) => stated.has(Class::Address),
        (_, 2) if is_offset => true,
        (_, 3) if is_offset => {
            allowed.meets(stated) && fixed_size(form, encoding) == Some(encoding.format.word_size())
        }
        _ if allowed.meets(stated) => true,
        // Later versions dropped these classes from the table of §7.5.4.
        (DW_AT_data_member_location | DW_AT_vtable_elem_location, 2) => {
            stated.has(Class::Reference)
        }
        (DW_AT_namelist_item, ..4) => stated.has(Class::Block),
        // Table 7.5 has this, though §3.4.1 describes a reference.
        (DW_AT_call_origin, _) => stated.has(Class::Exprloc),
        // GCC writes a bias as it writes a bound.
        (DW_AT_GNU_bias, _) => stated.meets(Classes::of(&[Class::Exprloc, Class::Reference])),
        _ => false,
    }
}

/// Whether a widely used compiler writes the attribute in this class, which consumers have learnt.
fn is_habit(name: DwAt, allowed: Classes, stated: Classes) -> bool {
    match name {
        _ if stated.has(Class::Block) && allowed.has(Class::Exprloc) => true,
        DW_AT_discr_value => stated.has(Class::Block),
        DW_AT_object_pointer => stated.has(Class::Constant),
        DW_AT_default_value => {
            stated.meets(Classes::of(&[Class::Block, Class::Exprloc, Class::String]))
        }
        DW_AT_data_location => stated.has(Class::Reference),
        DW_AT_data_bit_offset => stated.meets(Classes::of(&[Class::Exprloc, Class::Reference])),
        _ => false,
    }
}
