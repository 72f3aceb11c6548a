use gimli::SectionId;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "supplementary-file-mismatch",
    severity: Severity::Warning,
    summary: "The supplementary file that was found has another build id or checksum than the \
        one asked for.",
    why: "gdb skips it, and then reads none of the program's DWARF.",
    details: "The file is from another run of dwz. dwlint does not read it either, and does not \
        judge what refers to it. A `.debug_sup` without a checksum fits any supplementary file.",
    reference: "DWARF 5 §7.3.6",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let unread = file.units.unread_supplementary();
    if let Some(why) = unread.filter(|why| why.is_mismatch())
        && let Some(name) = file.units.supplementary_name()
    {
        let message = format!("the supplementary file `{name}` is not the one asked for: {why}");
        report.at(SectionId::DebugInfo, 0, message).about(name);
    }
}
