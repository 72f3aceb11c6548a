use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};

use super::stated;
use crate::context::{Context, RANGES};
use crate::coverage::Coverage;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "functions-overlap",
    severity: Severity::Warning,
    summary: "A function's range runs into another function's, and neither range holds the other.",
    why: "Consumers differ on which function the shared instructions belong to.",
    details: "The usual cause is a wrong `DW_AT_high_pc`. Equal ranges are allowed, since a linker \
        that folds identical functions leaves them. So is a range inside another, which is how \
        assembly describes a second entry. Functions in overlays, and units that use \
        `DW_AT_segment`, are skipped. Only the functions of one unit are compared, and there is one \
        finding for a unit, with a count.",
    reference: "DWARF 5 §2.17 and §3.3.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut ranges = function_ranges(context);
    ranges.sort_unstable_by_key(|(range, id)| (range.start, Reverse(range.end), *id));
    // The ranges that hold the current address, with the innermost last.
    let mut open: Vec<&(Range<u64>, ScopeId)> = Vec::new();
    let mut overlaps = FirstFault::default();
    for current @ (range, id) in &ranges {
        while open
            .last()
            .is_some_and(|(outer, _)| outer.end <= range.start)
        {
            open.pop();
        }
        if let Some((earlier, earlier_id)) = open.last()
            && earlier.end < range.end
        {
            overlaps.add(*earlier_id, (*earlier_id, *id, range.start..earlier.end));
        }
        open.push(current);
    }
    if let Some(((first, second, shared), rest)) = overlaps.into_first()
        && !context
            .tree
            .firsts()
            .any(|die| die.has(gimli::DW_AT_segment))
    {
        let shared = stated::text(context, shared.start, shared.end);
        let message = format!(
            "{} and {} both cover {shared}{rest}",
            context.describe(first),
            context.describe(second)
        );
        report
            .scope(first, message)
            .underline(context.die(first), RANGES, "runs into the function below")
            .mention(context.die(second));
    }
}

/// Each range of each subprogram that the linker kept. A list that several share counts once.
fn function_ranges(context: &Context<'_, '_>) -> Vec<(Range<u64>, ScopeId)> {
    let (coverage, layout) = (context.analysis::<Coverage>(), context.unit.layout());
    let (mut ranges, mut lists_seen) = (Vec::new(), HashSet::new());
    for (id, scope) in context.live_scopes() {
        if scope.kind == ScopeKind::Subprogram
            && let Some(covered) = coverage.scope(id)
            && (covered.ranges.len() <= 1 || lists_seen.insert(covered.key))
        {
            // Where address 0 is code, dropped functions may lie there too.
            let is_comparable =
                |range: &&Range<u64>| range.start != 0 && !layout.is_overlaid(range.start);
            let own = covered.ranges.iter().filter(is_comparable);
            ranges.extend(own.map(|range| (range.clone(), id)));
        }
    }
    ranges
}
