use super::faulty_uses::report_once;
use crate::context::Context;
use crate::contributions::names_supplementary;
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
        it. One that is named and was not found is not checked.",
    reference: "DWARF 5 §7.5.5",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let names_file = names_supplementary(context.file.program);
    report_once(
        context,
        report,
        StringFault::SectionMissing,
        |section, _| match section {
            StringSection::Supplementary if !names_file => {
                "points into a supplementary file, and the file names none".to_owned()
            }
            _ => format!("points into {section}, which is missing or empty"),
        },
    );
}
