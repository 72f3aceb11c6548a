use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_dwarf::tables::lists::ListKind;

use super::static_variables::{UnusualLocations, pushed_address};
use crate::context::Context;
use crate::file_context::{FileAnalysis, FileContext};
use crate::first_fault::FirstFault;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "function-pointer-stale",
    severity: Severity::Warning,
    summary: "A function pointer's stated value is an address in the code at which no function starts.",
    why: "A debugger shows the pointer as leading to the wrong code.",
    details: "It covers `DW_OP_addr` or `DW_OP_addrx` with `DW_OP_stack_value`, alone or in a location list. \
        A tool that moves code can forget these. Any symbol or subprogram counts as a function's start, and so \
        does all of a procedure linkage table. A file without the symbols of its static functions is skipped. \
        There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.5.1.1 and §2.6.1.1.4",
};

/// Whether the symbol table names every function.
struct HasAllFunctions(bool);

impl FileAnalysis for HasAllFunctions {
    fn new(file: &FileContext<'_, '_>) -> Self {
        // Removing local symbols also removes those of variables and labels.
        Self(
            file.program
                .symbols()
                .all()
                .iter()
                .any(|symbol| symbol.is_local),
        )
    }
}

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut faults = FirstFault::default();
    let mut judge = |die: u32, expression: &'a [u8]| {
        if let [first, .., last] = *expression
            && DwOp(last) == DW_OP_stack_value
            && matches!(DwOp(first), DW_OP_addr | DW_OP_addrx | DW_OP_GNU_addr_index)
            && let Some(address) = stale_address(context, context.tree.node(die), expression)
        {
            faults.add(die, (die, address));
        }
    };
    let home = context.units.section(context.unit.home).slice();
    for (die, place) in &context.analysis::<UnusualLocations>().0 {
        judge(*die, &home[place.clone()]);
    }
    let section = context
        .unit
        .section(ListKind::Locations.section(context.unit.version()))
        .slice();
    let lists = context.analysis::<Lists>();
    for list in lists
        .lists
        .iter()
        .filter(|list| list.attribute == DW_AT_location)
    {
        for entry in lists
            .entries(list)
            .iter()
            .filter(|entry| entry.expression.len() > 2)
        {
            judge(
                list.die,
                section.get(entry.expression.clone()).unwrap_or_default(),
            );
        }
    }
    if let Some(((id, address), rest)) = faults.into_first() {
        let die = context.tree.node(id);
        let message = format!(
            "{} points to {}, where no function starts{rest}",
            context.mention(*die),
            context.address(address)
        );
        report.attribute(die, DW_AT_location, message, "has this address");
    }
}

fn stale_address<'a>(
    context: &Context<'_, 'a>,
    die: Node<'_, 'a>,
    expression: &'a [u8],
) -> Option<u64> {
    let bytes = Slice::new(expression, context.units.endian());
    let first = OperationIter::of(bytes, context.unit.encoding())
        .next()?
        .ok()?;
    let layout = context.unit.layout();
    let address = layout.without_mode_bit(pushed_address(context, &first)?);
    let section = layout
        .code_at(address)
        .filter(|_| address != 0 && first.place.len() + 1 == expression.len())?;
    let starts_subprogram = || {
        let mut code = context
            .subprogram_at(address)
            .into_iter()
            .flat_map(|id| context.scopes.code(id));
        code.any(|range| range.start == address)
    };
    let is_stale = context
        .file
        .program
        .symbols()
        .within(address..=address)
        .is_empty()
        && !["plt", "stubs", "glink"]
            .iter()
            .any(|part| section.name.contains(part))
        && !context.is_discarded(die)
        && !starts_subprogram()
        && Type::of(context.units, die.die()).pointee()?.kind() == TypeKind::Function
        && context.file.analysis::<HasAllFunctions>().0;
    is_stale.then_some(address)
}
