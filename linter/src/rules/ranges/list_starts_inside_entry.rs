use crate::context::Context;
use crate::lists::{ListFlaw, Lists};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "list-starts-inside-entry",
    severity: Severity::Error,
    summary: "A DIE's range or location list starts in the middle of an entry.",
    why: "Its bytes are read out of step, and give addresses and locations that mean nothing.",
    details: "It is found when the entry belongs to another list of the same unit. Sharing the tail of \
        another list is allowed, and GCC does it.",
    reference: "DWARF 5 §2.6.2 and §2.17.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for list in &context.analysis::<Lists>().lists {
        if let Some(ListFlaw::Inside(entry)) = list.flaw {
            let die = context.tree.node(list.die);
            let message = format!(
                "the {} of {} starts at {:#x}, inside another list's entry at {entry:#x}",
                list.noun(),
                context.mention(*die),
                list.start
            );
            report.attribute(
                die,
                list.attribute,
                message,
                format!("not the start of an entry of {}", list.section.name()),
            );
        }
    }
}
