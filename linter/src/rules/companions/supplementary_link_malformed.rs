use gimli::SectionId;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "supplementary-link-malformed",
    severity: Severity::Error,
    summary: "`.debug_sup` or `.gnu_debugaltlink` does not decode, or contradicts itself.",
    why: "Consumers cannot find or trust the supplementary file, and lose the DIEs and names in it.",
    details: "`.debug_sup` has version 5 and a flag of 0 or 1. It names a file exactly when the \
        flag is 0. `.gnu_debugaltlink` has a name and then a build id. What refers to the \
        supplementary file is not checked.",
    reference: "DWARF 5 §7.3.6",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if let Some(link) = file.units.bad_supplementary_link() {
        // These two sections have no `SectionId`.
        let finding = report.at(SectionId::DebugInfo, link.offset, link.message.clone());
        finding.section = link.section;
    }
}
