use std::ops::Range;

use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};

use super::names::{MAX_ALIASES, is_named, symbol_name};
use crate::context::{Context, RANGES, UnitAnalysis};
use crate::coverage::Coverage;
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::ranges::stated;

pub static RULE: Rule = Rule {
    name: "function-symbol-mismatch",
    severity: Severity::Warning,
    summary: "A function's range is not that of its symbol.",
    why: "Symbolizers give its name to another function's instructions, or lose its own.",
    details: "Each range of a subprogram is compared with the function symbols that start where it \
        does, and else with a symbol of its name that it overlaps. A symbol may be longer by \
        padding or data if the unit's lines end where the range does. It may also start earlier \
        if both have the same end, as with a patchable entry. Symbols without a size are \
        skipped. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.17 and §3.3.3, and the ELF gABI's \"Symbol Table\"",
};

/// Real functions have two or three parts, and DIEs can share a long list.
const MAX_RANGES: usize = 16;

/// One range of a subprogram whose ranges are sound.
pub struct FunctionPart {
    pub scope: ScopeId,
    pub code: Range<u64>,
    /// Whether a function symbol with a size starts at the same address.
    pub has_symbol: bool,
    /// The name and the addresses of a symbol that contradicts the range.
    pub contradiction: Option<(String, Range<u64>)>,
}

/// The ranges of the unit's subprograms, each compared with the symbol table.
pub struct FunctionParts(pub Vec<FunctionPart>);

impl UnitAnalysis for FunctionParts {
    fn new(context: &Context<'_, '_>) -> Self {
        let (coverage, layout) = (context.analysis::<Coverage>(), context.unit.layout());
        let mut parts = Vec::new();
        for (id, scope) in context.live_scopes() {
            if scope.kind != ScopeKind::Subprogram || coverage.scope(id).is_none() {
                continue;
            }
            let entries = context.scopes.entries(id).iter().take(MAX_RANGES);
            // Where address 0 is code, dropped functions may lie there too.
            let code = (entries.filter_map(|entry| entry.code()))
                .filter(|code| code.start != 0 && !layout.is_overlaid(code.start));
            parts.extend(code.map(|code| compare(context, id, code)));
        }
        Self(parts)
    }
}

fn compare(context: &Context<'_, '_>, scope: ScopeId, code: Range<u64>) -> FunctionPart {
    let symbols = context.file.program.symbols();
    let is_sized_function = |symbol: &&Symbol<'_>| symbol.is_function && symbol.size > 0;
    let at_start = symbols.within(code.start..=code.start);
    let at_start = || {
        at_start
            .iter()
            .rev()
            .take(MAX_ALIASES)
            .filter(is_sized_function)
    };
    let lines_end_with_range = || {
        let sequences = context.lines.sequences_at(code.start);
        sequences.iter().all(|sequence| {
            let rows = sequence
                .rows_in(code.end..at_start().next().map_or(0, |symbol| symbol.range().end));
            rows.first()
                .is_some_and(|row| row.end_sequence && row.address == code.end)
        })
    };
    let contradiction = match at_start().next() {
        Some(_) if at_start().any(|symbol| symbol.range() == code) => None,
        Some(longest) if longest.range().end > code.end && lines_end_with_range() => None,
        Some(longest) => Some(longest),
        // A function's further parts may lie inside its symbol.
        None if context.scopes.entries(scope).len() > 1 => None,
        None => {
            let inside = symbols
                .within(code.start..=code.end - 1)
                .iter()
                .take(MAX_ALIASES);
            let mut overlapping = inside
                .chain(symbols.at(code.start))
                .filter(is_sized_function);
            let name = symbol_name(context, *context.tree.of_scope(scope));
            let own =
                overlapping.find(|symbol| name.is_some_and(|name| is_named(symbol.name, name)));
            // GCC before 13 starts a function after the no-ops of `-fpatchable-function-entry`.
            own.filter(|own| code.start < own.address || own.range().end != code.end)
        }
    };
    FunctionPart {
        scope,
        has_symbol: at_start().next().is_some(),
        contradiction: contradiction.map(|symbol| (symbol.name.to_owned(), symbol.range())),
        code,
    }
}

pub(super) fn read_symbols(file: &FileContext<'_, '_>) {
    file.program.symbols();
}

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (parts, mut faults) = (context.analysis::<FunctionParts>(), FirstFault::default());
    for part in &parts.0 {
        if let Some(symbol) = &part.contradiction {
            faults.add(part.scope, (part, symbol));
        }
    }
    if let Some(((part, (name, symbol)), rest)) = faults.into_first() {
        let message = format!(
            "{} covers {}, and the symbol `{name}` covers {}{rest}",
            context.describe(part.scope),
            stated::text(context, part.code.start, part.code.end),
            stated::text(context, symbol.start, symbol.end)
        );
        report.scope(part.scope, message).underline(
            context.die(part.scope),
            RANGES,
            "not the symbol's range",
        );
    }
}
