use gimli::SectionId;
use opdwarf_vocabulary::Set;

use super::table::{AbbreviationAudit, are_all_plain};
use crate::context::Context;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "attribute-repeated",
    severity: Severity::Error,
    summary: "An abbreviation has one attribute twice.",
    why: "Consumers differ on which value counts.",
    details: "It is reported once for the abbreviation, at the first DIE that uses it, or at the \
        declaration if none does.",
    reference: "DWARF 5 §2.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for die in context.tree.firsts() {
        if let Some(name) = die.abbreviation.repeated() {
            let message = format!(
                "{} has {} twice",
                context.mention(*die),
                context.names.attribute(name)
            );
            report.abbreviation(die, Some(name), message, "and again below");
        }
    }
}

pub(super) fn check_unused(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if are_all_plain(file) {
        return;
    }
    for (unit, unused) in &file.analysis::<AbbreviationAudit>().unused {
        for declaration in unused {
            let Some(name) = declaration.repeated else {
                continue;
            };
            let name = file.vocabulary.names(Set::Attribute).full_name(name.0);
            let message = format!(
                "abbreviation {}, which no DIE uses, has {name} twice",
                declaration.code
            );
            report.of_unit(
                Some(*unit),
                SectionId::DebugAbbrev,
                declaration.offset,
                message,
            );
        }
    }
}
