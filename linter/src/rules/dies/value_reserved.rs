use std::collections::HashSet;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_vocabulary::Set;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "value-reserved",
    severity: Severity::Warning,
    summary: "An attribute with named values has one that is neither named nor a vendor's.",
    why: "gdb cannot print a value whose encoding it does not know, and consumers guess at the \
        other codes.",
    details: "It covers the encoding, accessibility, calling convention, ordering and similar codes. \
        New languages are registered all the time, so the only `DW_AT_language` that is reported is 0. \
        A `DW_AT_language_name` is also reported from 0x100 to 0x7fff, far past those in use. The \
        encodings that DWARF 6 adds are allowed in units of that version. A value that a \
        proposal declares is valid. Each other one is reported once.",
    reference: "DWARF 5 §7.8 to §7.18",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut seen = HashSet::new();
    let declared = context.file.vocabulary.declared();
    let is_declared = |name: DwAt, value: u64| {
        u16::try_from(value).is_ok_and(|code| {
            declared
                .proposal_of_code(Set::Values(name.0), code)
                .is_some()
        })
    };
    let is_allowed = |name: DwAt, value: u64| {
        Some(is_allowed(name, value, context.unit.version())? || is_declared(name, value))
    };
    context.values().each_suspect(
        |name, _| is_allowed(name, 0).is_some(),
        |column| {
            context.values().any_number(column, |_, number| {
                is_allowed(column.name, number) == Some(false)
            })
        },
        |die, value| {
            let Some(number) = value
                .unsigned()
                .filter(|&number| is_allowed(value.name, number) == Some(false))
            else {
                return;
            };
            if seen.insert((value.name, number)) {
                let message = format!(
                    "{} of {} has the undefined value {number:#x}",
                    value.name,
                    context.mention(*die)
                );
                report
                    .attribute(die, value.name, message, "unknown")
                    .caused_by(SectionId::DebugInfo, value.name.0.into(), number);
            }
        },
    );
}

/// Whether the standard names this value or leaves it to vendors. None for an attribute whose values
/// have no names.
pub fn is_allowed(name: DwAt, value: u64, version: u16) -> Option<bool> {
    Some(match name {
        DW_AT_encoding if version >= 6 => matches!(value, 1..=0x18 | 0x80..=0xff),
        DW_AT_encoding => matches!(value, 1..=0x12 | 0x80..=0xff),
        DW_AT_decimal_sign => matches!(value, 1..=5),
        DW_AT_endianity => matches!(value, 0..=2 | 0x40..=0xff),
        DW_AT_accessibility | DW_AT_visibility => matches!(value, 1..=3),
        DW_AT_virtuality | DW_AT_defaulted => value <= 2,
        DW_AT_language => matches!(value, 1..=0xffff),
        DW_AT_language_name => matches!(value, 1..=0xff | 0x8000..=0xffff),
        DW_AT_identifier_case | DW_AT_inline => value <= 3,
        DW_AT_calling_convention => matches!(value, 1..=5 | 0x40..=0xff),
        DW_AT_ordering => value <= 1,
        _ => return None,
    })
}
