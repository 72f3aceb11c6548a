use super::faulty_uses::report_once;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::string_sections::{StringFault, StringSection};

pub static RULE: Rule = Rule {
    name: "string-section-missing",
    severity: Severity::Error,
    summary: "A value points into `.debug_str` or `.debug_line_str`, but that section is missing \
        or empty.",
    why: "Every name that is stored there is lost.",
    details: "There is one finding for each section, at the first attribute or line table that \
        needs it. A supplementary file that was found must have the strings that are taken from \
        it. One that was not found is not checked.",
    reference: "DWARF 5 §7.5.5",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    report_once(
        context,
        report,
        StringFault::SectionMissing,
        |section: StringSection, _| format!("points into {section}, which is missing or empty"),
    );
}
