use opdwarf_dwarf::meaning::{RangeEntry, ScopeKind};

use super::stated;
use crate::context::{Context, RANGES};
use crate::coverage::Coverage;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "dropped-range-covers-code",
    severity: Severity::Warning,
    summary: "A scope in a function that was kept starts below all code, as at 0, and is not empty.",
    why: "Consumers that take 0 as an address give it the code of other functions, and the rest lose the scope.",
    details: "A linker drops whole sections, so an inlined copy or a block is dropped only with its \
        function or with one of its function's ranges. A tool that deletes a scope's code must leave it empty. \
        There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.17",
};

/// DIEs can share a long list, so only its first entries are read for each.
const MAX_RANGES: usize = 64;

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    // GNU ld makes both ends of a dropped pair the same, so no size is left.
    let is_suspect = |entry: &RangeEntry| entry.discarded && entry.dropped_size().is_some();
    if !context.scopes.entries.iter().any(is_suspect) {
        return;
    }
    let (coverage, mut faults) = (context.analysis::<Coverage>(), FirstFault::default());
    let lowest_code = context
        .unit
        .layout()
        .code_sections()
        .next()
        .map(|code| code.address);
    let entries = |id| context.scopes.entries(id).iter().take(MAX_RANGES);
    for (id, scope) in context.live_scopes() {
        if scope.kind != ScopeKind::Subprogram
            && let Some(entry) = entries(id).find(|entry| is_suspect(entry))
            && let Some(function) = coverage.subprogram(context.tree.of_scope(id))
            && entries(function).next().is_some()
            && entries(function).all(|entry| !entry.discarded)
            && lowest_code.is_some_and(|lowest| entry.begin < lowest)
        {
            faults.add(id, (id, *entry));
        }
    }
    if let Some(((id, entry), rest)) = faults.into_first() {
        let range = stated::text(context, entry.begin, entry.end);
        let message = format!(
            "{} covers {range}, which starts below all code{rest}",
            context.describe(id)
        );
        report.scope(id, message).underline(
            context.die(id),
            RANGES,
            "neither empty nor in its function",
        );
    }
}
