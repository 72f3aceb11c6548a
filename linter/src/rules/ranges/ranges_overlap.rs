use opdwarf_dwarf::meaning::DW_AT_VLIW_op_masks;

use super::stated;
use crate::context::Context;
use crate::coverage::is_outside_code;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "ranges-overlap",
    severity: Severity::Error,
    summary: "Two entries of one range list overlap.",
    why: "Tools that add up a scope's bytes, or do a binary search of its ranges, get wrong answers.",
    details: "Identical entries are allowed, since a linker that folds identical functions leaves \
        them. Entries in overlays are allowed too. Location lists may overlap.",
    reference: "DWARF 5 §2.17.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, mut sorted) = (context.analysis::<Lists>(), Vec::new());
    for list in lists.lists.iter().filter(|list| !list.has_locations()) {
        let die = context.tree.node(list.die);
        // Masked ranges have a stricter rule, and dropped code may lie over real code at address 0.
        if context.is_discarded(die)
            || (context.unit.has_op_masks() && die.has(DW_AT_VLIW_op_masks))
        {
            continue;
        }
        sorted.clear();
        sorted.extend(
            lists
                .entries(list)
                .iter()
                .filter_map(|entry| Some((entry.code()?, entry.offset)))
                .filter(|(range, _)| {
                    (range.start != 0 || die.id != 0)
                        && !is_outside_code(context, range)
                        && !context.unit.layout().is_overlaid(range.start)
                }),
        );
        sorted.sort_unstable_by_key(|(range, offset)| (range.start, range.end, *offset));
        if let Some([(first, _), (second, offset)]) = sorted
            .windows(2)
            .find(|pair| pair[1].0.start < pair[0].0.end && pair[0].0 != pair[1].0)
        {
            let [first, second] =
                [first, second].map(|range| stated::text(context, range.start, range.end));
            list.report(
                context,
                report,
                *offset,
                format!(
                    "the range {second} of {} overlaps its range {first}",
                    context.mention(*die)
                ),
            );
        }
    }
}
