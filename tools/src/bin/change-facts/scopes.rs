//! Changes to functions, inlined copies, call sites and variables.

use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::{Entry, ListReader, Unit, Units};
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_dwarf::tables::lists::ListKind;

use crate::change::{Changes, Stored};

pub fn add<'a>(changes: &mut Changes<'_>, units: &Units<'a>, unit: &Unit<'a>) {
    let dies: Vec<_> = unit.entries().flatten().collect();
    let functions_with = |name: DwAt| {
        let functions = dies
            .iter()
            .filter(|die| die.tag() == DW_TAG_subprogram && die.has(name));
        Vec::from_iter(functions.map(|die| die.offset.0 as u64))
    };
    let (abstract_instances, definitions) =
        (functions_with(DW_AT_inline), functions_with(DW_AT_low_pc));
    for &die in &dies {
        match die.tag() {
            DW_TAG_compile_unit => _ = change_unit(changes, die),
            DW_TAG_subprogram => _ = change_function(changes, die),
            DW_TAG_inlined_subroutine => {
                change_origin(changes, die, &abstract_instances);
                change_scope(changes, die);
            }
            DW_TAG_call_site => _ = change_call_site(changes, units, die, &definitions),
            DW_TAG_variable | DW_TAG_formal_parameter => {
                change_fixed_location(changes, units, die);
                change_location_list(changes, die);
            }
            _ => {}
        }
    }
}

fn change_unit(changes: &mut Changes<'_>, die: Entry<'_, '_>) -> Option<()> {
    let length = die.value(DW_AT_high_pc)?;
    let shorter = length.number - changes.build.step() * changes.pick(&[1, 2, 4, 8])?;
    // The unit's last function then lies partly outside it.
    changes.add(
        "Unit: length, shorter",
        &Stored::of(die.unit, length),
        shorter,
        true,
    )
}

/// A function's symbol and its FDE both repeat its range.
fn change_function(changes: &mut Changes<'_>, die: Entry<'_, '_>) -> Option<()> {
    let (low, length) = (die.value(DW_AT_low_pc)?, die.value(DW_AT_high_pc)?);
    let (step, start) = (changes.build.step(), Stored::of(die.unit, low));
    let (new_start, new_length) = (
        changes.near(die.unit.address(low)?, step),
        changes.near(length.number, step),
    );
    changes.add("Function: start", &start, new_start, true);
    changes.add("Function: start, to 0", &start, 0, true);
    changes.add(
        "Function: length",
        &Stored::of(die.unit, length),
        new_length,
        true,
    )
}

fn change_scope(changes: &mut Changes<'_>, die: Entry<'_, '_>) -> Option<()> {
    let (low, length) = (die.value(DW_AT_low_pc)?, die.value(DW_AT_high_pc)?);
    let start = die.unit.address(low).filter(|_| length.number > 0)?;
    let new_length = changes.near(length.number, 1);
    let splits_instruction = !changes
        .build
        .boundaries
        .contains(&start.wrapping_add(new_length));
    changes.add(
        "Inlined copy: length",
        &Stored::of(die.unit, length),
        new_length,
        splits_instruction,
    );
    // The copy then lies outside its function.
    changes.add(
        "Inlined copy: start, to 0",
        &Stored::of(die.unit, low),
        0,
        true,
    )
}

fn change_origin(changes: &mut Changes<'_>, die: Entry<'_, '_>, others: &[u64]) -> Option<()> {
    let (origin, other) = (die.value(DW_AT_abstract_origin)?, changes.pick(others)?);
    // The origins of its children still lead into the old function.
    let has_children_with_origins = die.die().children().any(|(tag, child)| {
        matches!(tag, DW_TAG_formal_parameter | DW_TAG_variable)
            && child.value(DW_AT_abstract_origin).is_some()
    });
    changes.add(
        "Inlined copy: origin",
        &Stored::of(die.unit, origin),
        other,
        has_children_with_origins,
    )
}

fn change_call_site<'a>(
    changes: &mut Changes<'_>,
    units: &Units<'a>,
    die: Entry<'_, 'a>,
    others: &[u64],
) -> Option<()> {
    let (build, value) = (changes.build, die.value(DW_AT_call_return_pc)?);
    let address = changes.near(die.unit.address(value)?, build.step());
    let follows_call = build.returns.contains(&address) || build.after_jumps.contains(&address);
    changes.add(
        "Call site: return address",
        &Stored::of(die.unit, value),
        address,
        !follows_call,
    );
    // A site with an origin is a direct call, whose instruction names the callee.
    let other = changes.pick(others)?;
    let name = |die: opdwarf_dwarf::meaning::Die<'_, 'a>| die.declaration(units).name();
    let differs = name(die.target(units, DW_AT_call_origin)?)
        != name(die.unit.die(gimli::UnitOffset(other as usize)));
    changes.add(
        "Call site: callee",
        &Stored::of(die.unit, die.value(DW_AT_call_origin)?),
        other,
        differs,
    )
}

fn change_fixed_location<'a>(
    changes: &mut Changes<'_>,
    units: &Units<'a>,
    die: Entry<'_, 'a>,
) -> Option<()> {
    let value = die.value(DW_AT_location)?;
    let bytes = Slice::new(value.expression()?, units.endian());
    let operations: Vec<_> = OperationIter::of(bytes, die.unit.encoding())
        .flatten()
        .collect();
    let operand = Stored::fixed(
        ".debug_info",
        value.offset + 1..value.offset + operations.first()?.place.end,
    );
    let (stored, address) = match &operations[..] {
        [only] if only.opcode == DW_OP_addr => (operand, only.operands[0]),
        [only] if only.opcode == DW_OP_addrx => (
            Stored::indexed_address(die.unit, only.operands[0]),
            die.unit.indexed_address(only.operands[0]).ok()?,
        ),
        [offset, last] if last.standard_opcode() == DW_OP_form_tls_address => {
            return changes.add(
                "Variable: thread-local offset",
                &operand,
                offset.operands[0] + 8,
                true,
            );
        }
        _ => return None,
    };
    let has_symbol = !units.symbols().within(address..=address).is_empty();
    let moved = changes.near(address, 4);
    changes.add("Variable: address", &stored, moved, has_symbol)
}

fn change_location_list(changes: &mut Changes<'_>, die: Entry<'_, '_>) -> Option<()> {
    const SECTION: &str = ".debug_loclists";
    let start = die
        .unit
        .list_start(ListKind::Locations, die.value(DW_AT_location)?)
        .ok()??;
    if let Some(views) = die.value(DW_AT_GNU_locviews) {
        // The list has an entry for each pair.
        let moved = changes.near(views.number, 1);
        changes.add(
            "Variable: offset of views",
            &Stored::of(die.unit, views),
            moved,
            true,
        );
    }
    let (build, mut list) = (
        changes.build,
        ListReader::new(die.unit, ListKind::Locations, start),
    );
    let (_, _, section) = build.section(SECTION)?;
    while let Some(entry) = list.next_entry().ok()? {
        if let ([0x50..=0x6f], Some(code)) = (&section[entry.expression.clone()], entry.code()) {
            // No call keeps rcx, rsi or rdi, nor x2, x3 or x4.
            let register = changes.pick(if build.is_aarch64 {
                &[2, 3, 4]
            } else {
                &[2, 4, 5]
            })?;
            let outlives_call = build
                .returns_from_unknown
                .range(code.start + 1..code.end.max(code.start + 1))
                .next()
                .is_some();
            let stored = Stored::fixed(SECTION, entry.expression);
            changes.add(
                "Variable: register",
                &stored,
                u64::from(DW_OP_reg0.0) + register,
                outlives_call,
            );
        }
    }
    Some(())
}
