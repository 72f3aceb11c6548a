use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "unit-has-second-root",
    severity: Severity::Error,
    summary: "A unit has a DIE after the end of its first DIE's children.",
    why: "Consumers read only the first DIE and what it owns, so the rest is lost.",
    details: "The usual cause is one null entry too many, or a DIE with children whose abbreviation \
        says that it has none. Null entries at the end are padding, and are allowed.",
    reference: "DWARF 5 §2.3 and §7.5.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    // A length that takes in the next unit's header ends in damage, which `unreadable-dwarf` reports.
    if let Some(second) = context.tree.root().and_then(Node::following)
        && context.tree.damage.is_none()
    {
        report.node(
            second,
            format!(
                "{} lies outside the unit's own DIE",
                context.mention(*second)
            ),
            "has no parent",
        );
    }
}
