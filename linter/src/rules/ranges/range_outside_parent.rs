use std::collections::{HashMap, HashSet};

use gimli::constants::*;
use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};

use super::stated;
use crate::context::{Context, RANGES};
use crate::coverage::{Coverage, CoveredRanges};
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "range-outside-parent",
    severity: Severity::Warning,
    summary: "A scope covers addresses that the function, inlined copy or unit around it does not.",
    why: "gdb never reaches the scope at those addresses. llvm-symbolizer names callers that are \
        not there, or no function at all outside the unit.",
    details: "A nested subprogram is compared with its unit. Go once wrote such inlined copies \
        (golang/go 33188).\n\n\
        Where only a lexical block around it is too small, it is a note, since chains of calls \
        stay right. A scope with op masks is checked by the group `vliw` instead.",
    reference: "DWARF 5 §2.17, §3.1.1 and §3.5",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (coverage, scopes) = (context.analysis::<Coverage>(), &context.scopes.list);
    // Each scope's nearest ancestor with ranges.
    let mut outers: Vec<Option<ScopeId>> = Vec::with_capacity(scopes.len());
    let (mut gaps, mut reported) = (HashMap::new(), HashSet::new());
    let mut outside_unit = FirstFault::default();
    for (id, scope) in scopes.iter().enumerate() {
        let parent = scope.enclosing();
        let has_ranges = |id: ScopeId| {
            [DW_AT_ranges, DW_AT_high_pc]
                .into_iter()
                .any(|name| context.tree.of_scope(id).has(name))
        };
        outers.push(parent.and_then(|parent| {
            if has_ranges(parent) {
                Some(parent)
            } else {
                outers[parent]
            }
        }));
        let Some(own) = coverage.scope(id) else {
            continue;
        };
        let mut gap = |outer: CoveredRanges<'_>| {
            let find = || own.ranges.iter().find_map(|range| outer.gap(range.clone()));
            // Many DIEs may share a long list, so the answer for such a list is cached.
            let key = (own.key, own.ranges.len(), outer.key, outer.ranges.len());
            match own.ranges.len() {
                ..16 => find(),
                _ => gaps.entry(key).or_insert_with(find).clone(),
            }
        };
        if scope.kind == ScopeKind::Subprogram {
            if let Some(gap) = coverage.unit().and_then(gap) {
                outside_unit.add(id, (id, gap));
            }
            continue;
        }
        let lacks_code = |&function: &ScopeId| {
            !has_ranges(function) && !context.tree.of_scope(function).has(DW_AT_low_pc)
        };
        let without_code = (outers[id].is_none())
            .then(|| coverage.subprogram(context.tree.of_scope(id)))
            .flatten()
            .filter(lacks_code);
        let without_code = without_code.zip(own.ranges.first().cloned());
        let outside = |outer: Option<ScopeId>| Some((outer?, gap(coverage.scope(outer?)?)?));
        let ancestors = if context.unit.has_op_masks() {
            [None, None]
        } else {
            [
                scope.caller(),
                outers[id].filter(|&outer| Some(outer) != scope.caller()),
            ]
        };
        let Some((outer, gap)) = ancestors.into_iter().find_map(outside).or(without_code) else {
            continue;
        };
        let severity = if scopes[outer].kind == ScopeKind::Block {
            Severity::Note
        } else {
            Severity::Warning
        };
        // The children of a block that is outside its function are outside too, and are not reported.
        reported.insert((id, outer));
        if report.wants(severity)
            && outers[id].is_none_or(|block| !reported.contains(&(block, outer)))
        {
            let gap = stated::text(context, gap.start, gap.end);
            let message = format!(
                "{} covers {gap}, and {} around it does not",
                context.describe(id),
                context.describe(outer)
            );
            report
                .scope(id, message)
                .mention(context.die(outer))
                .underline(
                    context.die(id),
                    RANGES,
                    format!("{gap} is outside the DIE above"),
                )
                .graded(severity);
        }
    }
    if let Some(((id, gap), rest)) = outside_unit.into_first() {
        let gap = stated::text(context, gap.start, gap.end);
        let message = format!(
            "{} covers {gap}, and its unit does not{rest}",
            context.describe(id)
        );
        report
            .scope(id, message)
            .mention(context.unit.root())
            .underline(
                context.die(id),
                RANGES,
                format!("{gap} is outside the unit"),
            );
    }
}
