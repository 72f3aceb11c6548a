use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "children-empty",
    severity: Severity::Note,
    summary: "A DIE is declared to have children, and has none.",
    why: "Each wastes a null entry, and a scope with nothing in it can often go altogether.",
    details: "There is one finding for a unit, with a count.",
    reference: "DWARF 5 §7.5.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut empty = FirstFault::default();
    for die in context
        .tree
        .with_abbreviation(|abbreviation| abbreviation.has_children)
        .filter(|die| die.children().next().is_none())
    {
        empty.add(die.id, die);
    }
    if context.tree.is_whole()
        && let Some((die, rest)) = empty.into_first()
    {
        report.node(
            die,
            format!(
                "{} is declared to have children, and has none{rest}",
                context.mention(*die)
            ),
            "only a null entry follows",
        );
    }
}
