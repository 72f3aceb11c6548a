//! Changes to the sizes and layouts of types.

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::meaning::types::{DataMember, Type};
use opdwarf_dwarf::meaning::{Entry, Unit, Units};

use crate::change::{Changes, Stored};

pub fn add<'a>(changes: &mut Changes<'_>, units: &Units<'a>, unit: &Unit<'a>) {
    let dies: Vec<_> = unit.entries().flatten().collect();
    let base_types = dies.iter().filter(|die| die.tag() == DW_TAG_base_type);
    let base_types: Vec<_> = base_types
        .filter_map(|die| Some((die.offset.0 as u64, die.unsigned(DW_AT_byte_size)?)))
        .collect();
    for &die in &dies {
        match die.tag() {
            DW_TAG_structure_type => _ = change_structure(changes, units, die, &base_types),
            DW_TAG_base_type => {
                // Clang's type for array indexes is no part of the ABI.
                let is_in_abi = die.string(DW_AT_name) != Some(b"__ARRAY_SIZE_TYPE__");
                change_size(changes, die, "Base type: size", is_in_abi);
            }
            DW_TAG_pointer_type => _ = change_size(changes, die, "Pointer: size", true),
            DW_TAG_enumeration_type => {
                _ = change_size(changes, die, "Enumeration: size", die.has(DW_AT_type))
            }
            DW_TAG_variable => _ = change_variable(changes, units, die, &base_types),
            _ => {}
        }
    }
}

/// The ABI fixes a base type's size, the unit's header a pointer's, and the underlying type an enumeration's.
fn change_size(
    changes: &mut Changes<'_>,
    die: Entry<'_, '_>,
    kind: &'static str,
    contradicts: bool,
) -> Option<()> {
    let size = die.value(DW_AT_byte_size)?;
    let other = changes.pick(&[1, 2, 4, 8, 16])?;
    changes.add(kind, &Stored::of(die.unit, size), other, contradicts)
}

/// Where an array's one bound is stored, its value, and the size of an element.
fn bound_of(array: Type<'_, '_>) -> Option<(Stored, u64, u64)> {
    let element_size = array.element()?.size()?;
    let (_, subrange) = array.peeled().die()?.children().next()?;
    let bound = subrange
        .value(DW_AT_count)
        .or_else(|| subrange.value(DW_AT_upper_bound))?;
    Some((
        Stored::of(subrange.unit, bound),
        bound.unsigned()?,
        element_size,
    ))
}

/// The symbol of a variable with a fixed address repeats its size.
fn change_variable<'a>(
    changes: &mut Changes<'_>,
    units: &Units<'a>,
    die: Entry<'_, 'a>,
    base_types: &[(u64, u64)],
) -> Option<()> {
    let first = DwOp(*die.value(DW_AT_location)?.expression()?.first()?);
    let name = die
        .text(DW_AT_name)
        .filter(|_| matches!(first, DW_OP_addr | DW_OP_addrx))?;
    let has_symbol = (units.symbols().all().iter())
        .any(|symbol| symbol.name.split('.').any(|part| part == name));
    let (ty, (other, other_size)) = (Type::of(units, die.die()), changes.pick(base_types)?);
    let reference = Stored::of(die.unit, die.value(DW_AT_type)?);
    changes.add(
        "Variable: type",
        &reference,
        other,
        has_symbol && ty.size()? != other_size,
    );
    let (stored, bound, _) = bound_of(ty)?;
    let other = changes.near(bound, 1);
    changes.add("Variable: array bound", &stored, other, has_symbol)
}

fn bits_of(member: &DataMember<'_, '_>) -> Range<u64> {
    match member.bits {
        Some(bits) => bits.offset..bits.offset + bits.size,
        None => 8 * member.offset..8 * (member.offset + member.ty.size().unwrap_or(0)),
    }
}

fn change_structure<'a>(
    changes: &mut Changes<'_>,
    units: &Units<'a>,
    die: Entry<'_, 'a>,
    base_types: &[(u64, u64)],
) -> Option<()> {
    let (ty, size) = (Type::at(units, die.die()), die.value(DW_AT_byte_size)?);
    let children = die
        .die()
        .children()
        .filter(|(tag, _)| *tag == DW_TAG_member);
    let members: Vec<_> = children
        .filter_map(|(_, child)| Some((child, ty.read_member(child)?)))
        .collect();
    let end = members
        .iter()
        .map(|(_, member)| bits_of(member).end)
        .max()?;
    let new_size = changes.near(size.number, 1);
    changes.add(
        "Structure: size",
        &Stored::of(die.unit, size),
        new_size,
        new_size.saturating_mul(8) < end,
    );
    for (child, member) in &members {
        // A member that only moves or grows into padding contradicts nothing.
        let collides = |start: u64, length: u64| {
            let mut others = members
                .iter()
                .filter(|(other, _)| other.offset != child.offset);
            let end = start.saturating_add(length);
            end > 8 * size.number
                || others
                    .any(|(_, other)| bits_of(other).start.max(start) < bits_of(other).end.min(end))
        };
        let Range { start, end } = bits_of(member);
        let stored = |name: DwAt| Some(Stored::of(die.unit, child.value(name)?));
        if let Some(offset) = stored(DW_AT_data_bit_offset) {
            let moved = changes.near(start, 1);
            changes.add(
                "Bit field: offset",
                &offset,
                moved,
                collides(moved, end - start),
            );
            let width = changes.near(end - start, 1);
            changes.add(
                "Bit field: width",
                &stored(DW_AT_bit_size)?,
                width,
                collides(start, width),
            );
            continue;
        }
        let moved = changes.near(member.offset, 1);
        let contradicts = collides(moved.saturating_mul(8), end - start);
        changes.add(
            "Member: offset",
            &stored(DW_AT_data_member_location)?,
            moved,
            contradicts,
        );
        let (other, other_size) = changes.pick(base_types)?;
        changes.add(
            "Member: type",
            &stored(DW_AT_type)?,
            other,
            collides(start, 8 * other_size),
        );
        if let Some((stored, bound, element_size)) = bound_of(member.ty) {
            let more = changes.pick(&[1, 2, 4, 8])?;
            let contradicts = collides(start, end - start + 8 * more * element_size);
            changes.add(
                "Member: array bound, larger",
                &stored,
                bound + more,
                contradicts,
            );
        }
    }
    Some(())
}
