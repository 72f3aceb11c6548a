//! The members of a unit's structures, classes and unions, against their type's size and each other
//! (DWARF 5 §5.7).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::meaning::types::{DataMember, Type, TypeKind};

use super::size_bounds::{SizeBounds, UNBOUNDED, is_constant, saturated};
use crate::context::{Context, UnitAnalysis};
use crate::first_fault::FirstFault;
use crate::follow::is_local_reference;
use crate::tree::Node;

/// How many members of members are read to find where one member's data ends.
const MAX_NESTED_MEMBERS: usize = 256;

/// A member's DIE, with the bits of its type that it occupies.
#[derive(Clone)]
pub struct Placed {
    pub die: u32,
    pub bits: Range<u128>,
}

impl Placed {
    /// The member and its place, for a message.
    pub fn text(&self, context: &Context<'_, '_>) -> String {
        let Range { start, end } = self.bits;
        let member = context.mention(*context.tree.node(self.die));
        if start % 8 == 0 && end % 8 == 0 {
            format!("{member} at bytes [{}, {})", start / 8, end / 8)
        } else {
            format!("{member} at bits [{start}, {end})")
        }
    }
}

/// The faults in a unit's layouts. Each type has at most one.
#[derive(Default)]
pub struct LayoutFaults {
    /// A type's DIE, its size, and a member that ends past that size.
    pub outside: FirstFault<(u32, u64, Placed), u32>,
    /// A type's DIE, and two of its members that share bits.
    pub overlapping: FirstFault<(u32, [Placed; 2]), u32>,
}

impl UnitAnalysis for LayoutFaults {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut faults = Self::default();
        // In other languages members may share storage with no union around them, as in Pascal's
        // variant records and D's anonymous unions, or get their offsets at run time.
        let has_fixed_layouts = matches!(
            context.unit.language(),
            None | Some(
                DW_LNAME_C
                    | DW_LNAME_C_plus_plus
                    | DW_LNAME_Rust
                    | DW_LNAME_Go
                    | DW_LNAME_Fortran
                    | DW_LNAME_Ada
            )
        );
        if !has_fixed_layouts || !context.tree.is_whole() {
            return faults;
        }
        for die in suspects(context) {
            faults.check(context, context.tree.node(die));
        }
        faults
    }
}

fn is_aggregate(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type
    )
}

/// The types whose members the bounds on sizes do not show to be in order and inside the type.
fn suspects(context: &Context<'_, '_>) -> Vec<u32> {
    let values = context.values();
    let of_members = |wanted: DwAt| {
        let columns = values.columns(move |name, _| name == wanted);
        columns.filter(|column| matches!(column.tag, DW_TAG_member | DW_TAG_inheritance))
    };
    if of_members(DW_AT_type).next().is_none() {
        return Vec::new();
    }
    let mut bounds = SizeBounds::new(context);
    // For each DIE, its first bit and a bound on its number of bits. Both are 0 unless it is a member.
    let mut extents = vec![[0_u32; 2]; context.tree.len()];
    let bits = |bytes: u64| saturated(bytes.saturating_mul(8));
    for column in of_members(DW_AT_type) {
        if values.abbreviation(column).has(DW_AT_declaration) {
            continue;
        }
        let is_local = is_local_reference(column.form);
        values.each_number(column, |id, target| {
            let size = if is_local {
                bounds.of(target)
            } else {
                UNBOUNDED
            };
            extents[id as usize][1] = bits(size.into());
        });
    }
    for (name, index, unit_bits) in [
        (DW_AT_data_member_location, 0, 8),
        (DW_AT_data_bit_offset, 0, 1),
        (DW_AT_bit_size, 1, 1),
    ] {
        for column in of_members(name) {
            let is_plain =
                is_constant(column.form) && !values.abbreviation(column).has(DW_AT_bit_offset);
            values.each_number(column, |id, number| {
                let number = if is_plain { number } else { u64::MAX };
                extents[id as usize][index] = saturated(number.saturating_mul(unit_bits));
            });
        }
    }
    let mut suspects = Vec::new();
    for column in values.columns(|name, _| name == DW_AT_byte_size) {
        if !is_aggregate(column.tag) {
            continue;
        }
        let is_union = column.tag == DW_TAG_union_type;
        values.each_number(column, |id, size| {
            let (mut reach, mut is_suspect) = (0, false);
            for child in context.tree.child_ids(id) {
                let [start, length] = extents[child as usize];
                is_suspect |= !is_union & (length > 0) & (start < reach);
                reach = reach.max(start + length);
            }
            if is_suspect || reach > bits(size) || reach >= UNBOUNDED {
                suspects.push(id);
            }
        });
    }
    suspects
}

impl LayoutFaults {
    fn check<'a>(&mut self, context: &Context<'_, 'a>, die: Node<'_, 'a>) {
        let Some(size) = die.unsigned(DW_AT_byte_size) else {
            return;
        };
        // GNAT's older encodings describe a record of varying layout by a type with this suffix, whose
        // offsets mean something else.
        if die
            .text(DW_AT_name)
            .is_some_and(|name| name.contains("___XV"))
        {
            return;
        }
        let (ty, language) = (Type::at(context.units, die.die()), context.unit.language());
        let shares_padding = matches!(language, None | Some(DW_LNAME_C_plus_plus));
        let mut members = Vec::new();
        for child in die.children() {
            if matches!(child.tag(), DW_TAG_member | DW_TAG_inheritance)
                && !child.has(DW_AT_external)
                // Such a member has a place that varies, or none.
                && (die.tag() == DW_TAG_union_type
                    || child.has(DW_AT_data_member_location)
                    || child.has(DW_AT_data_bit_offset))
                && let Some(member) = ty.read_member(child.die())
            {
                let mut budget = MAX_NESTED_MEMBERS;
                let bits = occupied_bits(&member, shares_padding, &mut budget);
                members.push(Placed {
                    die: child.id,
                    bits,
                });
            }
        }
        // Rust gives a last member of no fixed size, such as a slice, the type of one element.
        if language == Some(DW_LNAME_Rust)
            && let Some(last) = members.iter_mut().max_by_key(|member| member.bits.start)
        {
            last.bits.end = last.bits.start;
        }
        let is_outside = |member: &&Placed| member.bits.end > 8 * u128::from(size);
        if let Some(member) = members.iter().find(is_outside) {
            return self.outside.add(die.id, (die.id, size, member.clone()));
        }
        members.retain(|member| !member.bits.is_empty());
        members.sort_by_key(|member| member.bits.start);
        let overlaps = |pair: &&[Placed]| pair[1].bits.start < pair[0].bits.end;
        if die.tag() != DW_TAG_union_type
            && let Some([first, second]) = members.windows(2).find(overlaps)
        {
            self.overlapping
                .add(die.id, (die.id, [first.clone(), second.clone()]));
        }
    }
}

/// The bits that no other member may use. They are none if the member's size is not a constant.
///
/// C++ puts other members in the padding at the end of a base class or of a `[[no_unique_address]]`
/// member, and over an empty one (Itanium C++ ABI §2.4). DWARF marks neither, so with `shares_padding`
/// a member of class type ends where its own last member does.
fn occupied_bits(
    member: &DataMember<'_, '_>,
    shares_padding: bool,
    budget: &mut usize,
) -> Range<u128> {
    if let Some(bits) = member.bits {
        return bits.offset.into()..u128::from(bits.offset) + u128::from(bits.size);
    }
    let start = 8 * u128::from(member.offset);
    let mut length = 8 * u128::from(member.ty.size().unwrap_or(0));
    if shares_padding && matches!(member.ty.kind(), TypeKind::Struct | TypeKind::Union) {
        let mut data_end = 0;
        for inner in member.ty.members().iter().rev() {
            let Some(left) = budget.checked_sub(1) else {
                break;
            };
            *budget = left;
            let bits = occupied_bits(inner, true, budget);
            if !bits.is_empty() {
                data_end = bits.end;
                break;
            }
        }
        length = length.min(data_end);
    }
    start..start + length
}
