use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::ScopeKind;

use super::tables::Frames;
use crate::context::Context;
use crate::file_context::{FileAnalysis, FileContext};
use crate::finding::Source;
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "frame-base-without-cfi",
    severity: Severity::Warning,
    summary: "A function's frame base is `DW_OP_call_frame_cfa`, but no FDE covers the function.",
    why: "`perf probe` cannot work out the frame base, so it loses the variables on the stack or \
        refuses the probe.",
    details: "Each unit gives one finding with a count, and a file with no FDE at all gives one \
        in all. Each of a function's ranges needs an FDE at its start. A machine's own \
        tables, such as `.ARM.exidx` and the kernel's ORC, do not count. Nothing is checked \
        where FDEs may be hidden: after damage, in split units, and in a separate debug \
        file that is checked without the stripped file, which has its `.eh_frame`.",
    reference: "DWARF 5 §2.5.1.3, §3.3.5 and §6.4",
};

const MAX_RANGES: usize = 16;

/// The first function of a unit that needs an FDE and has none, with the number of such functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Uncovered {
    unit: usize,
    die: UnitOffset,
    address: u64,
    count: usize,
}

struct FdeCoverage {
    /// The addresses that FDEs cover, sorted and disjoint. `None` where some FDEs are unknown.
    covered: Option<Vec<Range<u64>>>,
    uncovered: Mutex<Vec<Uncovered>>,
}

impl FileAnalysis for FdeCoverage {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let frames = file.analysis::<Frames>();
        let mut covered: Vec<_> = frames.fdes.iter().map(|fde| fde.code.clone()).collect();
        covered.sort_by_key(|code| code.start);
        covered.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        Self {
            covered: (!frames.is_incomplete).then_some(covered),
            uncovered: Mutex::default(),
        }
    }
}

pub(super) fn collect(context: &Context<'_, '_>, _: &mut Report<'_, '_>) {
    let (coverage, layout) = (
        context.file.analysis::<FdeCoverage>(),
        context.unit.layout(),
    );
    let Some(covered) = &coverage.covered else {
        return;
    };
    // Another rule reports an address that is outside all code.
    let lacks_fde = |address: &u64| {
        let next = covered.get(covered.partition_point(|code| code.end <= *address));
        next.is_none_or(|code| *address < code.start) && layout.code_at(*address).is_some()
    };
    let functions = context
        .live_scopes()
        .filter(|(_, scope)| scope.kind == ScopeKind::Subprogram);
    let mut lacking = functions.filter_map(|(id, scope)| {
        // DIEs can share a long list, and real functions have two or three parts.
        let entries = context.scopes.entries(id).iter().take(MAX_RANGES);
        let address = entries
            .filter_map(|entry| Some(entry.code()?.start))
            .find(lacks_fde)?;
        let base = context.tree.of_scope(id).value(gimli::DW_AT_frame_base)?;
        let is_cfa = base.expression() == Some(&[gimli::DW_OP_call_frame_cfa.0]);
        is_cfa.then_some((scope.offset, address))
    });
    if let Some((die, address)) = lacking.next() {
        let first = Uncovered {
            unit: context.unit.index,
            die,
            address,
            count: 1 + lacking.count(),
        };
        coverage
            .uncovered
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(first);
    }
}

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let coverage = file.analysis::<FdeCoverage>();
    let mut uncovered = coverage
        .uncovered
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone();
    uncovered.sort_unstable();
    let has_no_fde = coverage.covered.as_ref().is_some_and(Vec::is_empty);
    if has_no_fde && !uncovered.is_empty() {
        uncovered[0].count = uncovered.iter().map(|first| first.count).sum();
        uncovered.truncate(1);
    }
    for first in uncovered {
        let Ok(unit) = file.units.get(first.unit) else {
            continue;
        };
        let die = unit.die(first.die);
        let declaration = die.declaration(file.units);
        let name = declaration.name();
        let (cause, extent) = if has_no_fde {
            ("the file has no FDE".to_owned(), "all")
        } else {
            (
                format!("no FDE covers {}", unit.layout().display(first.address)),
                "the unit",
            )
        };
        let mut message = format!(
            "the frame base of `{}` is the CFA, but {cause}",
            name.as_deref().unwrap_or("??")
        );
        if first.count > 1 {
            message += &format!(" ({} such functions in {extent})", first.count);
        }
        let finding = report.of_unit(Some(first.unit), unit.home, die.section_offset(), message);
        (finding.function, finding.source) = (name, Source::declared(&declaration));
        finding.underline(
            die,
            &[gimli::DW_AT_frame_base],
            "needs call frame information",
        );
    }
}
