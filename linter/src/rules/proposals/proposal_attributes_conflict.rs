use std::collections::HashSet;

use gimli::DwAt;

use crate::context::Context;
use crate::proposals::attributes;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-attributes-conflict",
    severity: Severity::Error,
    summary: "A DIE has a proposal's attribute together with one that it excludes.",
    why: "A reader that follows the proposal has to guess which of the two holds.",
    details: "It needs `--proposal`, and looks for each attribute in `excludes` among the DIE's own. Two \
        that exclude each other give one finding.",
    reference: "DWARF 5 §2.2, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut seen = HashSet::new();
    attributes::each_value(
        context,
        |declared| !declared.excludes.is_empty(),
        |die, value, declared| {
            let mut excluded = declared.excludes.iter().map(|&code| DwAt(code));
            if let Some(other) =
                excluded.find(|&other| die.has_code(other) && context.names.is_in_force(other))
                && seen.insert((die.id, value.name.min(other), value.name.max(other)))
            {
                let (subject, other) = (
                    attributes::describe(context, value.name, declared),
                    context.names.attribute(other),
                );
                let message = format!(
                    "{subject} excludes {other}, and {} has both",
                    context.mention(*die)
                );
                report.attribute(die, value.name, message, format!("excludes {other}"));
            }
        },
    );
}
