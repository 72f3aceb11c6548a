//! An upper bound on the size of each type of a unit, read from its columns.
//!
//! A kernel has millions of members, and [`Type::size`] decodes several DIEs for each. These bounds
//! show cheaply that nearly all layouts are sound, so that only the others need exact sizes.

use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_dwarf::meaning::types::Type;

use crate::context::Context;
use crate::follow::is_local_reference;
use crate::tree::Node;

/// The bound of a type whose size is very large or not known. Two of them can be added.
pub const UNBOUNDED: u32 = u32::MAX / 2;
/// A longer chain of typedefs, qualifiers and arrays is left to the exact check.
const MAX_DEPTH: usize = 32;

pub struct SizeBounds<'c, 'u, 'a> {
    context: &'c Context<'u, 'a>,
    /// For each byte of the unit, one more than the bound of the type that starts there. It is 0 if that
    /// is not known yet or does not fit.
    entries: Vec<u16>,
}

/// Whether a column's numbers are its constants. A negative one reads as a very large one.
pub fn is_constant(form: DwForm) -> bool {
    matches!(
        form,
        DW_FORM_data1
            | DW_FORM_data2
            | DW_FORM_data4
            | DW_FORM_data8
            | DW_FORM_udata
            | DW_FORM_sdata
            | DW_FORM_implicit_const
    )
}

/// A number as a bound.
pub fn saturated(number: u64) -> u32 {
    number.min(UNBOUNDED.into()) as u32
}

fn entry_for(size: u64) -> u16 {
    size.wrapping_add(1).try_into().unwrap_or(0)
}

impl<'c, 'u, 'a> SizeBounds<'c, 'u, 'a> {
    pub fn new(context: &'c Context<'u, 'a>) -> Self {
        let (values, mut entries) = (context.values(), vec![0; context.unit.bytes.len()]);
        let sizes = values.columns(|name, _| name == DW_AT_byte_size);
        for column in sizes.filter(|column| is_constant(column.form)) {
            values.each_by_offset(column, |offset, size| entries[offset] = entry_for(size));
        }
        // Typedefs and qualifiers pass on their type's bound. Two passes settle most, and leave the
        // rest to `decode`.
        let links = values
            .columns(|name, _| name == DW_AT_type)
            .filter(|column| {
                let abbreviation = values.abbreviation(column);
                matches!(
                    column.tag,
                    DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type
                ) && is_local_reference(column.form)
                    && !abbreviation.has(DW_AT_byte_size)
                    && abbreviation.repeated().is_none()
            });
        let links: Vec<_> = links.collect();
        for column in links.iter().chain(&links) {
            values.each_by_offset(column, |offset, target| {
                entries[offset] = entries.get(target as usize).copied().unwrap_or(0);
            });
        }
        Self { context, entries }
    }

    /// The bound in bytes for the type at this offset of the unit.
    #[inline(always)]
    pub fn of(&mut self, offset: u64) -> u32 {
        self.within(offset, MAX_DEPTH)
    }

    #[inline(always)]
    fn within(&mut self, offset: u64, depth: usize) -> u32 {
        match self.entries.get(offset as usize) {
            Some(&entry @ 1..) => (entry - 1).into(),
            Some(0) if depth > 0 => {
                let size = self.decode(offset, depth - 1).unwrap_or(u64::MAX);
                self.entries[offset as usize] = entry_for(size);
                saturated(size)
            }
            _ => UNBOUNDED,
        }
    }

    #[inline(never)]
    fn decode(&mut self, offset: u64, depth: usize) -> Option<u64> {
        let context = self.context;
        let die = context.tree.at(UnitOffset(offset as usize))?;
        let exact = || Type::at(context.units, die.die()).size();
        let has_stride =
            |die: Node<'_, '_>| die.has(DW_AT_byte_stride) || die.has(DW_AT_bit_stride);
        let inner = die
            .value(DW_AT_type)
            .filter(|value| is_local_reference(value.form));
        let Some(inner) = inner.filter(|_| !die.has(DW_AT_byte_size)) else {
            return exact();
        };
        match die.tag() {
            DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type => {
                Some(self.within(inner.number, depth).into())
            }
            DW_TAG_array_type if !has_stride(die) => {
                let mut size = u64::from(self.within(inner.number, depth));
                for (index, dimension) in die.children().enumerate() {
                    if index == MAX_DEPTH {
                        return None;
                    } else if dimension.has(DW_AT_lower_bound) || has_stride(dimension) {
                        return exact();
                    }
                    // The exact check takes a flexible array, or one whose size varies, as empty.
                    let count = (dimension.unsigned(DW_AT_count))
                        .or_else(|| Some(dimension.unsigned(DW_AT_upper_bound)?.wrapping_add(1)));
                    size = size.saturating_mul(count.unwrap_or(0));
                }
                Some(size)
            }
            _ => exact(),
        }
    }
}
