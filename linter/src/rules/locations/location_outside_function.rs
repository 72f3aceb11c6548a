use crate::context::Context;
use crate::coverage::Coverage;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::ranges::stated;

pub static RULE: Rule = Rule {
    name: "location-outside-function",
    severity: Severity::Note,
    summary: "A location list has a range outside the function that the variable is in.",
    why: "That entry can never apply, so the variable is lost at the addresses that were meant.",
    details: "It is compared with the subprogram around it, since compilers let locations run past the \
        ends of blocks and inlined copies. Each list is reported once.",
    reference: "DWARF 5 §2.6.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, coverage) = (context.analysis::<Lists>(), context.analysis::<Coverage>());
    for list in lists.lists.iter().filter(|list| list.has_locations()) {
        let die = context.tree.node(list.die);
        let Some((function, covered)) = coverage
            .subprogram(die)
            .and_then(|id| Some((id, coverage.scope(id)?)))
        else {
            continue;
        };
        if let Some((offset, gap)) = lists
            .entries(list)
            .iter()
            .find_map(|entry| Some((entry.offset, covered.gap(entry.code()?)?)))
        {
            let gap = stated::text(context, gap.start, gap.end);
            list.report(
                context,
                report,
                offset,
                format!(
                    "{} has a location for {gap}, which is outside {}",
                    context.mention(*die),
                    context.describe(function)
                ),
            );
        }
    }
}
