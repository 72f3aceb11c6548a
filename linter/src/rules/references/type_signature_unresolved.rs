use gimli::SectionId;
use gimli::constants::*;

use crate::context::Context;
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "type-signature-unresolved",
    severity: Severity::Error,
    summary: "No type unit has the signature that a DIE refers to.",
    why: "The type is lost, so gdb cannot print values of that type.",
    details: "Each signature is reported once. Nothing is reported while a unit's header cannot be \
        read.",
    reference: "DWARF 5 §7.5.5 and §7.32",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    context.values().each_value(
        |_, form| form == DW_FORM_ref_sig8,
        |die, value| {
            if context.units.with_signature(value.number).is_none()
                && context.file.analysis::<Headers>().are_readable
            {
                let message = format!(
                    "{} of {} has the signature {:#018x}, which no type unit has",
                    context.names.attribute(value.name),
                    context.mention(*die),
                    value.number
                );
                report
                    .attribute(die, value.name, message, "no such type unit")
                    .caused_by(SectionId::DebugTypes, 0, value.number);
            }
        },
    );
}

/// Whether every unit's header decodes. Otherwise a damaged type unit may have the signature.
struct Headers {
    are_readable: bool,
}

impl FileAnalysis for Headers {
    fn new(file: &FileContext<'_, '_>) -> Self {
        Self {
            are_readable: (0..file.units.count()).all(|index| file.units.header(index).is_ok()),
        }
    }
}
