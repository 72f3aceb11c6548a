use super::layouts::LayoutFaults;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "members-overlap",
    severity: Severity::Warning,
    summary: "Two members of a structure or class share storage.",
    why: "A debugger shows a wrong value for at least one of them.",
    details: "Bit fields are compared by their bits. In C++ a member may lie over an empty class, \
        and in the padding at the end of a class. The languages are those of \
        `member-outside-type`. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §5.7.3 and §5.7.6",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let faults = context.analysis::<LayoutFaults>();
    if let Some((_, (outer, [first, second]))) = faults.overlapping.first() {
        let outer = context.tree.node(*outer);
        let message = format!(
            "in {}, {} overlaps {}{}",
            context.mention(*outer),
            first.text(context),
            second.text(context),
            faults.overlapping.in_all("types")
        );
        report
            .node(
                context.tree.node(second.die),
                message,
                "starts inside the member below",
            )
            .mention(context.tree.node(first.die).die());
    }
}
