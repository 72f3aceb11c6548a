use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::ScopeKind;

use super::tables::Frames;
use crate::context::Context;
use crate::file_context::{FileAnalysis, FileContext};
use crate::finding::Source;
use crate::report::{FileReport, Report};
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "frame-base-without-cfi",
    severity: Severity::Warning,
    summary: "A function's frame base is `DW_OP_call_frame_cfa`, but no FDE covers the function.",
    why: "`perf probe` cannot work out the frame base, so it loses the variables on the stack or \
        refuses the probe.",
    details: "Each unit gives one finding with a count, and a file with no FDE at all gives one \
        in all. Each of a function's ranges needs an FDE at its start. A machine's own \
        tables, such as `.ARM.exidx` and the kernel's ORC, do not count. Nothing is judged \
        where FDEs may be hidden: after damage, in split units, and in a separate debug \
        file, whose `.eh_frame` stays in the stripped file.",
    reference: "DWARF 5 §2.5.1.3, §3.3.5 and §6.4",
    checks: &[Check::Unit(collect), Check::File(check)],
};

const MAX_RANGES: usize = 16;

/// The first function of a unit that lacks an FDE, and how many do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lack {
    unit: usize,
    die: UnitOffset,
    address: u64,
    count: usize,
}

struct Coverage {
    /// Sorted and disjoint. None where some FDEs are unknown.
    covered: Option<Vec<Range<u64>>>,
    lacks: Mutex<Vec<Lack>>,
}

impl FileAnalysis for Coverage {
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
            lacks: Mutex::default(),
        }
    }
}

fn collect(context: &Context<'_, '_>, _: &mut Report<'_, '_>) {
    let (coverage, layout) = (context.file.analysis::<Coverage>(), context.unit.layout());
    let Some(covered) = &coverage.covered else {
        return;
    };
    // An address outside all code is a fault of its own.
    let lacks_fde = |address: &u64| {
        let next = covered.get(covered.partition_point(|code| code.end <= *address));
        next.is_none_or(|code| *address < code.start) && layout.code_at(*address).is_some()
    };
    let functions = context
        .live_scopes()
        .filter(|it| it.1.kind == ScopeKind::Subprogram);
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
        let lack = Lack {
            unit: context.unit.index,
            die,
            address,
            count: 1 + lacking.count(),
        };
        coverage
            .lacks
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(lack);
    }
}

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let coverage = file.analysis::<Coverage>();
    let mut lacks = coverage
        .lacks
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone();
    lacks.sort_unstable();
    let has_none = coverage.covered.as_ref().is_some_and(Vec::is_empty);
    if has_none && !lacks.is_empty() {
        lacks[0].count = lacks.iter().map(|lack| lack.count).sum();
        lacks.truncate(1);
    }
    for lack in lacks {
        let Ok(unit) = file.units.get(lack.unit) else {
            continue;
        };
        let die = unit.die(lack.die);
        let declaration = die.declaration(file.units);
        let name = declaration.name();
        let (cause, whole) = match has_none {
            true => ("the file has no FDE".to_owned(), "all"),
            false => (
                format!("no FDE covers {}", unit.layout().display(lack.address)),
                "the unit",
            ),
        };
        let mut message = format!(
            "the frame base of `{}` is the CFA, but {cause}",
            name.as_deref().unwrap_or("??")
        );
        if lack.count > 1 {
            message += &format!(" ({} such functions in {whole})", lack.count);
        }
        let finding = report.of_unit(Some(lack.unit), unit.home, die.section_offset(), message);
        (finding.function, finding.source) = (name, Source::declared(&declaration));
        finding.underline(
            die,
            &[gimli::DW_AT_frame_base],
            "needs call frame information",
        );
    }
}
