//! The members of a structure, class or union (§5.7.3, §5.7.6).

use std::collections::{HashSet, VecDeque};

use gimli::Endianity;
use gimli::constants::*;

use super::{Type, TypeKind};
use crate::cursor::Slice;
use crate::meaning::die::{Die, Entry};
use crate::tables::expression::{Operation, OperationIter};

/// A data member or a base class.
#[derive(Clone)]
pub struct DataMember<'u, 'a> {
    /// None for a base class, and for an anonymous structure or union.
    pub name: Option<String>,
    /// The member's type.
    pub ty: Type<'u, 'a>,
    /// The member's offset in bytes. For a bit field it is that of the byte with its first bit.
    pub offset: u64,
    /// The bits that the member occupies, if it is a bit field.
    pub bits: Option<BitField>,
    /// Whether it is a `DW_TAG_inheritance` (§5.7.3).
    pub is_base_class: bool,
}

/// The bits that a bit field occupies (§5.7.6).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    /// The first bit, counted from the start of the structure as `DW_AT_data_bit_offset` counts.
    pub offset: u64,
    /// The number of bits.
    pub size: u64,
}

impl<'u, 'a> Type<'u, 'a> {
    /// The direct members of a structure, class or union. Static members and virtual base classes are
    /// left out, since they have no fixed offset.
    pub fn members(self) -> Vec<DataMember<'u, 'a>> {
        let ty = self.peeled();
        if !matches!(ty.kind(), TypeKind::Struct | TypeKind::Union) {
            return Vec::new();
        }
        (ty.die().into_iter().flat_map(Die::children))
            .filter(|(tag, _)| matches!(*tag, DW_TAG_member | DW_TAG_inheritance))
            .filter_map(|(_, die)| ty.read_member(die))
            .collect()
    }

    /// The member of this name, which may lie in an anonymous member or a base class. Its offset counts
    /// from this type's start.
    pub fn member(self, name: &str) -> Option<DataMember<'u, 'a>> {
        let (mut queue, mut seen) = (VecDeque::from([(self, 0u64)]), HashSet::new());
        while let Some((ty, start)) = queue.pop_front() {
            if !seen.insert(ty.peeled().die().map(Die::key)) {
                continue;
            }
            for mut member in ty.members() {
                member.offset = member.offset.saturating_add(start);
                if let Some(bits) = &mut member.bits {
                    bits.offset = bits.offset.saturating_add(start.saturating_mul(8));
                }
                match &member.name {
                    Some(own) if own == name => return Some(member),
                    Some(_) => {}
                    None => queue.push_back((member.ty, member.offset)),
                }
            }
        }
        None
    }

    /// The direct members that cover the byte at this offset. A flexible array at the end covers every
    /// byte from its start.
    pub fn members_at(self, offset: u64) -> Vec<DataMember<'u, 'a>> {
        let mut members = self.members();
        let last = members.iter().map(|member| member.offset).max();
        members.retain(|member| {
            let Some(within) = offset.checked_sub(member.offset) else {
                return false;
            };
            if let Some(bits) = member.bits {
                return offset < bits.offset.saturating_add(bits.size).div_ceil(8);
            }
            match member.ty.size() {
                Some(size @ 1..) => within < size,
                _ => Some(member.offset) == last && member.ty.kind() == TypeKind::Array,
            }
        });
        members
    }

    /// The member that a `DW_TAG_member` or `DW_TAG_inheritance` of this type describes. None if it has
    /// no fixed offset.
    pub fn read_member(self, die: Die<'u, 'a>) -> Option<DataMember<'u, 'a>> {
        let entry = die.entry()?;
        if entry.is_flagged(DW_AT_declaration) {
            return None;
        }
        let ty = self.with(Self::of(self.units, die).node).never_void();
        let offset = self.member_offset(die, &entry)?;
        let number = |name| entry.unsigned(name);
        let first_bit = match (number(DW_AT_data_bit_offset), entry.value(DW_AT_bit_offset)) {
            (Some(bit), _) => bit,
            (None, None) => offset.checked_mul(8)?,
            // DWARF 3 §5.5.6 counts from the most significant bit of a storage unit, and can be negative.
            (None, Some(from_top)) => {
                let from_top = i128::from(from_top.integer()? as i64);
                let unit = i128::from(number(DW_AT_byte_size).or_else(|| ty.size())?);
                let within = if self.units.endian().is_big_endian() {
                    from_top
                } else {
                    8 * unit - from_top - i128::from(number(DW_AT_bit_size)?)
                };
                (8 * i128::from(offset) + within).try_into().ok()?
            }
        };
        Some(DataMember {
            name: entry.text(DW_AT_name).map(Into::into),
            ty,
            offset: first_bit / 8,
            bits: number(DW_AT_bit_size).map(|size| BitField {
                offset: first_bit,
                size,
            }),
            is_base_class: entry.tag() == DW_TAG_inheritance,
        })
    }

    fn member_offset(self, die: Die<'u, 'a>, entry: &Entry<'u, 'a>) -> Option<u64> {
        let Some(location) = entry.value(DW_AT_data_member_location) else {
            return Some(0);
        };
        let Some(bytes) = location.expression() else {
            return location.unsigned();
        };
        let bytes = Slice::new(bytes, self.units.endian());
        let operations: Result<Vec<_>, _> = OperationIter::of(bytes, die.unit.encoding()).collect();
        let unsigned = |operation: &Operation| u64::try_from(operation.constant()?).ok();
        match &operations.ok()?[..] {
            [only] if only.opcode == DW_OP_plus_uconst => Some(only.operands[0]),
            [only] => unsigned(only),
            [offset, plus] if plus.opcode == DW_OP_plus => unsigned(offset),
            _ => None,
        }
    }
}
