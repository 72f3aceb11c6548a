use foldhash::HashMap;
use opdwarf_dwarf::meaning::ScopeKind;

use super::names::symbol_name;
use crate::context::{Context, RANGES};
use crate::coverage::Coverage;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "function-address-lost",
    severity: Severity::Warning,
    summary: "A function has the address of dropped code, and its symbol shows that it was kept.",
    why: "Consumers skip the DIE, so the function has no parameters, variables or inlined calls.",
    details: "The symbol must have the function's name, lie in the unit's own ranges, and be \
        covered by no other subprogram. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.17 and §3.3.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let scopes = context.scopes.list.iter().enumerate();
    let mut dropped = scopes
        .filter(|(_, scope)| scope.discarded && scope.kind == ScopeKind::Subprogram)
        .peekable();
    let coverage = context.analysis::<Coverage>();
    let (Some(_), Some(unit)) = (dropped.peek(), coverage.unit()) else {
        return;
    };
    let symbols = context.file.program.symbols();
    let undescribed: HashMap<&str, u64> = (unit.ranges.iter())
        .flat_map(|range| symbols.within(range.start..=range.end - 1))
        .filter(|symbol| symbol.is_function && symbol.size > 0)
        .filter(|symbol| context.subprogram_at(symbol.address).is_none())
        .map(|symbol| (symbol.name, symbol.address))
        .collect();
    let mut faults = FirstFault::default();
    for (id, _) in dropped.filter(|_| !undescribed.is_empty()) {
        let name = symbol_name(context, *context.tree.of_scope(id));
        if let Some(&address) = name.and_then(|name| undescribed.get(name)) {
            faults.add(id, (id, address));
        }
    }
    if let Some(((id, address), rest)) = faults.into_first() {
        let message = format!(
            "{} is marked as dropped, and its symbol is at {}{rest}",
            context.describe(id),
            context.address(address)
        );
        report
            .scope(id, message)
            .underline(context.die(id), RANGES, "the address of no code");
    }
}
