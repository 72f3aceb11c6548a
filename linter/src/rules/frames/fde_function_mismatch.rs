use std::ops::Range;

use super::fde_outside_code::is_outside;
use super::tables::{Frames, LiveFde};
use crate::context::{Context, RANGES};
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::ranges::stated;
use crate::rules::symbols::function_symbol_mismatch::FunctionParts;

pub static RULE: Rule = Rule {
    name: "fde-function-mismatch",
    severity: Severity::Warning,
    summary: "An FDE covers only part of a compiled function, or goes beyond it to where no function starts or ends.",
    why: "A backtrace or an exception stops in the part that is left out, or uses another function's rules.",
    details: "A function may have several FDEs that follow each other, and an FDE may cover several whole \
        functions. Assembly is skipped, since its authors leave instructions without rules on purpose. So is a \
        function that `function-symbol-mismatch` reports. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §3.3.3 and §6.4.1",
};

/// How many FDEs that follow each other are joined for one function.
const MAX_FDES: usize = 64;

pub(super) fn read_frames(file: &FileContext<'_, '_>) {
    file.analysis::<Frames>();
}

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if context.unit.is_assembly() {
        return;
    }
    let (frames, parts) = (
        context.file.analysis::<Frames>(),
        context.analysis::<FunctionParts>(),
    );
    let in_first = frames
        .fdes
        .partition_point(|fde| fde.section == frames.fdes[0].section);
    let (first_section, second_section) = frames.fdes.split_at(in_first);
    let mut faults = FirstFault::default();
    for part in parts.0.iter().filter(|part| part.contradiction.is_none()) {
        let mut sections = [first_section, second_section].into_iter();
        if let Some(fde) = sections.find_map(|fdes| contradiction(context, fdes, &part.code)) {
            faults.add(part.scope, (part, fde));
        }
    }
    if let Some(((part, fde), rest)) = faults.into_first() {
        let message = format!(
            "{} covers {}, and the FDE at {}+{:#x} covers {}{rest}",
            context.describe(part.scope),
            stated::text(context, part.code.start, part.code.end),
            fde.section.name(),
            fde.offset,
            stated::text(context, fde.code.start, fde.code.end)
        );
        report.scope(part.scope, message).underline(
            context.die(part.scope),
            RANGES,
            "not the FDE's range",
        );
    }
}

/// The FDE of one section that does not fit a function's range. `fdes` are sorted by address.
fn contradiction<'f>(
    context: &Context<'_, '_>,
    fdes: &'f [LiveFde],
    code: &Range<u64>,
) -> Option<&'f LiveFde> {
    let before_end = &fdes[..fdes.partition_point(|fde| fde.code.start < code.end)];
    let overlapping = || {
        let latest_first = before_end.iter().rev().take(MAX_FDES);
        latest_first.take_while(|fde| code.start < fde.code.end && fde.code.start != 0)
    };
    if overlapping().any(|fde| fde.code == *code || is_outside(context.unit.layout(), fde)) {
        return None;
    }
    let (last, first) = (overlapping().next()?, overlapping().last()?);
    // An FDE that goes beyond the function may only cover other functions whole.
    let symbols = context.file.program.symbols();
    let starts_function = |start: u64| {
        !symbols.within(start..=start).is_empty()
            || context.subprogram_at(start).is_some()
                && context.subprogram_at(start) != context.subprogram_at(start - 1)
    };
    let ends_function = |end: u64| {
        symbols
            .at(end - 1)
            .is_some_and(|symbol| symbol.size == 0 || symbol.range().end == end)
            || context.subprogram_at(end - 1).is_some()
                && context.subprogram_at(end - 1) != context.subprogram_at(end)
    };
    if code.start < first.code.start
        || first.code.start < code.start && !starts_function(first.code.start)
    {
        return Some(first);
    }
    (last.code.end < code.end || code.end < last.code.end && !ends_function(last.code.end))
        .then_some(last)
}
