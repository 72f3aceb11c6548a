use super::faulty_uses::report_once;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::string_sections::{StringFault, StringSection};

pub static RULE: Rule = Rule {
    name: "string-unterminated",
    severity: Severity::Error,
    summary: "A string that a value points at has no NUL before the end of its section.",
    why: "Consumers reject the name, or read past the end of the section.",
    details: "Only a section's last string can lack its NUL, so there is one finding for each \
        section, at the first attribute or line table that uses the string. A `DW_FORM_string` \
        that runs past the end of its unit is `unreadable-dwarf`.",
    reference: "DWARF 5 §7.5.5",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    report_once(
        context,
        report,
        StringFault::Unterminated,
        |section: StringSection, offset| {
            format!("is the string at {offset:#x} of {section}, which has no NUL at its end")
        },
    );
}
