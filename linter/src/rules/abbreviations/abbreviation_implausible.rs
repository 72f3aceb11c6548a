use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "abbreviation-implausible",
    severity: Severity::Note,
    summary: "An abbreviation has a huge code, or very many attributes.",
    why: "No compiler writes such a thing, so the table is probably damaged or read from the wrong \
        place.",
    details: "The limits are a code of a million and 64 attributes. Past 4,095 attributes the DIEs are \
        not read, and `unreadable-dwarf` says so.",
    reference: "DWARF 5 §7.5.3",
};

const MAX_CODE: u64 = 1_000_000;
const MAX_ATTRIBUTES: usize = 64;

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for die in context.tree.firsts() {
        let cause = match (die.abbreviation.code, die.abbreviation.attributes.len()) {
            (code, _) if code > MAX_CODE => format!("the code {code}"),
            (_, count) if count > MAX_ATTRIBUTES => format!("{count} attributes"),
            _ => continue,
        };
        report.abbreviation(
            die,
            None,
            format!("the abbreviation of {} has {cause}", context.mention(*die)),
            "the first DIE that uses it",
        );
    }
}
