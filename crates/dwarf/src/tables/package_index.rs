//! The indexes of a package, which say what part of each section is a unit's (§7.3.5).

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use gimli::SectionId::{self, *};

use super::field_array::FieldArray;
use super::unit_header::UnitHeader;
use crate::cursor::{Cursor, Slice};
use crate::damage::{Damage, DecodeError};

/// A sound hash table needs two or three probes for a unit. This many in all are followed, so that
/// a table in which all ids collide takes linear time.
const PROBES_PER_SLOT: usize = 64;

/// The row of `.debug_cu_index` or `.debug_tu_index` that gives one unit's contributions.
pub struct PackageRow {
    /// The unit's `dwo_id` or type signature.
    pub id: u64,
    contributions: Vec<(SectionId, Range<usize>)>,
    /// The index that has the row, and the row's offset there.
    place: (SectionId, usize),
}

/// A unit that was found by going through its section from length to length.
struct FoundUnit {
    section: SectionId,
    offset: usize,
    /// None if it does not decode, which is the unit's fault and not the index's.
    header: Option<UnitHeader>,
}

/// The tables of one index (§7.3.5.3).
struct PackageIndex<'a> {
    unit_count: u64,
    /// The id in each slot of the hash table.
    ids: FieldArray<'a>,
    /// The number of each slot's row, from 1. It is 0 in an unused slot.
    row_numbers: FieldArray<'a>,
    /// The section of each column, with the offset of its identifier.
    columns: Vec<(SectionId, usize)>,
    offsets: FieldArray<'a>,
    sizes: FieldArray<'a>,
}

impl PackageRow {
    /// The unit's contribution to a section, which is empty if the row has no column for it. None for
    /// the sections that are read whole: those of units, and `.debug_str.dwo`.
    pub fn contribution(&self, id: SectionId) -> Option<Range<usize>> {
        if matches!(id, DebugInfo | DebugTypes | DebugStr) {
            return None;
        }
        let found = self.contributions.iter().find(|(other, _)| *other == id);
        Some(found.map_or(0..0, |(_, range)| range.clone()))
    }

    /// The contribution that holds the unit itself.
    fn unit_contribution(&mut self) -> Option<&mut (SectionId, Range<usize>)> {
        let mut contributions = self.contributions.iter_mut();
        contributions.find(|(id, range)| matches!(id, DebugInfo | DebugTypes) && !range.is_empty())
    }

    fn damage(&self, predicate: String) -> Damage {
        let message = format!("the row of {:#018x} {predicate}", self.id);
        Damage::with_message(self.place.0, self.place.1, message)
    }
}

fn dwo_name(id: SectionId) -> &'static str {
    id.dwo_name().unwrap_or(id.name())
}

/// Reads both indexes, and returns the row of each unit in `unit_starts` or the first damage. The
/// result is empty for a file that is not a package. `sections` gives each section whole, and
/// `unit_starts` has each unit's section and offset.
pub fn rows<'a>(
    sections: &dyn Fn(SectionId) -> Slice<'a>,
    unit_starts: impl Iterator<Item = (SectionId, usize)>,
) -> Result<Vec<Arc<PackageRow>>, Damage> {
    let mut rows = Vec::new();
    let mut is_package = false;
    for id in [DebugCuIndex, DebugTuIndex] {
        if !sections(id).is_empty() {
            is_package = true;
            rows.extend(read_rows(id, sections(id), &|id| sections(id).len())?);
        }
    }
    if !is_package {
        return Ok(Vec::new());
    }
    let units = unit_starts.map(|(section, offset)| {
        let header = UnitHeader::read(sections(section), section, offset, None);
        FoundUnit {
            section,
            offset,
            header: header.and_then(UnitHeader::check).ok(),
        }
    });
    pair_with_units(rows, &units.collect::<Vec<_>>())
}

fn pair_with_units(
    mut rows: Vec<PackageRow>,
    units: &[FoundUnit],
) -> Result<Vec<Arc<PackageRow>>, Damage> {
    restore_wrapped_offsets(&mut rows, units);
    check_overlaps(&rows)?;
    let mut by_start = HashMap::new();
    for mut row in rows {
        let Some((section, range)) = row.unit_contribution().cloned() else {
            return Err(row.damage("gives its unit no bytes".to_owned()));
        };
        if row.contribution(DebugAbbrev) == Some(0..0) {
            return Err(row.damage(format!("has no part of {}", dwo_name(DebugAbbrev))));
        }
        by_start.insert((section, range.start), (row, range.len()));
    }
    let mut by_unit = Vec::new();
    for unit in units {
        let Some((row, size)) = by_start.remove(&(unit.section, unit.offset)) else {
            let is_type_unit = unit.section == DebugTypes
                || unit.header.is_some_and(|header| header.is_type_unit());
            let index = if is_type_unit {
                DebugTuIndex
            } else {
                DebugCuIndex
            };
            let (name, offset) = (dwo_name(unit.section), unit.offset);
            let message = format!("no row is for the unit at {name}+{offset:#x}");
            return Err(Damage::with_message(index, 0, message));
        };
        if let Some(header) = unit.header {
            let (id, length) = (header.id.unwrap_or(row.id), header.end - header.start);
            if id != row.id {
                return Err(row.damage(format!("leads to the unit of {id:#018x}")));
            } else if header.is_type_unit() != (row.place.0 == DebugTuIndex) {
                let kind = if header.is_type_unit() {
                    "type"
                } else {
                    "compilation"
                };
                return Err(row.damage(format!(
                    "leads to a {kind} unit, which belongs in the other index"
                )));
            } else if length > size {
                return Err(row.damage(format!("gives {size} bytes to a unit of {length}")));
            }
        }
        by_unit.push(Arc::new(row));
    }
    match by_start.into_iter().min_by_key(|(_, (row, _))| row.place) {
        Some(((section, offset), (row, _))) => {
            let name = dwo_name(section);
            Err(row.damage(format!("leads to {name}+{offset:#x}, where no unit starts")))
        }
        None => Ok(by_unit),
    }
}

/// An index has 32-bit offsets, which wrap where `.debug_info.dwo` is larger than 4 GiB. Like LLVM,
/// this takes such a unit's offset from the section itself. Where several units have the same low
/// 32 bits, the id tells them apart, or the size does in GNU's version 2, whose headers have no id.
fn restore_wrapped_offsets(rows: &mut [PackageRow], units: &[FoundUnit]) {
    if units.iter().all(|unit| u32::try_from(unit.offset).is_ok()) {
        return;
    }
    let mut by_low_bits: HashMap<_, Vec<&FoundUnit>> = HashMap::new();
    for unit in units {
        let key = (unit.section, unit.offset as u32);
        by_low_bits.entry(key).or_default().push(unit);
    }
    for row in rows {
        let id = row.id;
        let Some((section, range)) = row.unit_contribution() else {
            continue;
        };
        let matches_row = |header: UnitHeader| match header.id {
            Some(unit_id) => unit_id == id,
            None => header.end - header.start == range.len(),
        };
        let candidates = by_low_bits.get(&(*section, range.start as u32));
        let best = (candidates.into_iter().flatten())
            .min_by_key(|unit| !unit.header.is_some_and(matches_row));
        if let Some(unit) = best {
            *range = unit.offset..unit.offset + range.len();
        }
    }
}

impl<'a> PackageIndex<'a> {
    fn read(section: Slice<'a>) -> Result<Self, DecodeError> {
        let mut cursor = Cursor::at(section, 0);
        // GNU's version 2 has 4 bytes, where DWARF 5 has 2 and then padding.
        let version = Cursor::at(section, 0).read_u16()?;
        let is_gnu = cursor.read_u32()? == 2;
        if !is_gnu && version != 5 {
            return Err(DecodeError::UnknownVersion(version));
        }
        let mut read_count = || cursor.read_u32().map(u64::from);
        let (section_count, unit_count, slot_count) = (read_count()?, read_count()?, read_count()?);
        // A search ends only if it can reach every slot, and one of them is unused.
        if slot_count != 0 && (!slot_count.is_power_of_two() || slot_count <= unit_count) {
            return Err(DecodeError::Other(
                "its slot_count is no power of 2 above its unit_count",
            ));
        }
        let ids = FieldArray::read(&mut cursor, slot_count, 8)?;
        let row_numbers = FieldArray::read(&mut cursor, slot_count, 4)?;
        let columns = FieldArray::read(&mut cursor, section_count, 4)?.iter();
        let columns = columns.map(|code| {
            let id = section_with_identifier(code.value, is_gnu);
            let id = id.ok_or(DecodeError::Other(
                "a column's section identifier is unknown",
            ))?;
            Ok((id, code.place.start))
        });
        Ok(Self {
            unit_count,
            ids,
            row_numbers,
            columns: columns.collect::<Result<_, _>>()?,
            offsets: FieldArray::read(&mut cursor, unit_count * section_count, 4)?,
            sizes: FieldArray::read(&mut cursor, unit_count * section_count, 4)?,
        })
    }

    /// The slot at which a search for `id` ends. None if `probes_left` runs out first.
    fn search(&self, id: u64, probes_left: &mut usize) -> Option<usize> {
        let mask = self.ids.len() - 1;
        let (mut slot, step) = (id as usize & mask, ((id >> 32) as usize & mask) | 1);
        while self.row_numbers.get(slot)?.value != 0 && self.ids.get(slot)?.value != id {
            *probes_left = probes_left.checked_sub(1)?;
            slot = (slot + step) & mask;
        }
        Some(slot)
    }

    /// The row with this number, from 1, of the index in the section `index`.
    fn row(&self, index: SectionId, id: u64, number: u64) -> Option<PackageRow> {
        if number > self.unit_count {
            return None;
        }
        let first_cell = (number as usize - 1) * self.columns.len();
        let contributions = (first_cell..).zip(&self.columns).map(|(cell, &(id, _))| {
            let size = self.sizes.get(cell)?.value as usize;
            let start = if size == 0 {
                0
            } else {
                self.offsets.get(cell)?.value as usize
            };
            Some((id, start..start.saturating_add(size)))
        });
        let offset = self.offsets.get(first_cell);
        Some(PackageRow {
            id,
            contributions: contributions.collect::<Option<_>>()?,
            place: (index, offset.map_or(0, |offset| offset.place.start)),
        })
    }
}

/// The section that a `DW_SECT_*` code stands for (table 7.1). GNU's version 2 numbers some otherwise.
fn section_with_identifier(code: u64, is_gnu: bool) -> Option<SectionId> {
    Some(match (code, is_gnu) {
        (1, _) => DebugInfo,
        (2, true) => DebugTypes,
        (3, _) => DebugAbbrev,
        (4, _) => DebugLine,
        (5, true) => DebugLoc,
        (5, false) => DebugLocLists,
        (6, _) => DebugStrOffsets,
        (7, true) => DebugMacinfo,
        (7, false) | (8, true) => DebugMacro,
        (8, false) => DebugRngLists,
        _ => return None,
    })
}

/// The rows of the index in the section `id`, if a search finds each and all lie in their sections.
fn read_rows(
    id: SectionId,
    section: Slice<'_>,
    section_size: &dyn Fn(SectionId) -> usize,
) -> Result<Vec<PackageRow>, Damage> {
    let index =
        PackageIndex::read(section).map_err(|cause| Damage::new(id, 0, "the index", cause))?;
    for (position, &(column, offset)) in index.columns.iter().enumerate() {
        if index.columns[..position]
            .iter()
            .any(|&(other, _)| other == column)
        {
            let message = format!("two columns are for {}", dwo_name(column));
            return Err(Damage::with_message(id, offset, message));
        }
    }
    let mut probes_left = index.ids.len().saturating_mul(PROBES_PER_SLOT);
    let mut rows = Vec::new();
    for (slot, (unit_id, number)) in index.ids.iter().zip(index.row_numbers.iter()).enumerate() {
        if number.value == 0 {
            continue;
        }
        let slot_damage = |predicate: String| {
            let message = format!("slot {slot}, for {:#018x}, {predicate}", unit_id.value);
            Damage::with_message(id, unit_id.place.start, message)
        };
        if let Some(found) = index.search(unit_id.value, &mut probes_left)
            && found != slot
        {
            return Err(slot_damage(format!(
                "is never found: a search ends at slot {found}"
            )));
        }
        let row = index.row(id, unit_id.value, number.value).ok_or_else(|| {
            slot_damage(format!(
                "names row {} of {}",
                number.value, index.unit_count
            ))
        })?;
        for (column, range) in &row.contributions {
            let (name, size) = (dwo_name(*column), section_size(*column));
            if range.end > size {
                return Err(row.damage(format!(
                    "has {} of {name}, whose size is {size:#x}",
                    hex(range)
                )));
            }
        }
        rows.push(row);
    }
    Ok(rows)
}

fn hex(range: &Range<usize>) -> String {
    format!("{:#x}..{:#x}", range.start, range.end)
}

/// The units of one `.dwo` file share its tables, so rows may have the very same part of those.
fn check_overlaps(rows: &[PackageRow]) -> Result<(), Damage> {
    let mut all = Vec::new();
    for row in rows {
        let used = row
            .contributions
            .iter()
            .filter(|(_, range)| !range.is_empty());
        all.extend(used.map(|(id, range)| (*id, range, row)));
    }
    all.sort_by_key(|(id, range, _)| (*id, range.start, range.end));
    for ((id, first, first_row), (next_id, second, row)) in all.iter().zip(all.iter().skip(1)) {
        let is_shared = first == second && !matches!(id, DebugInfo | DebugTypes);
        if id == next_id && second.start < first.end && !is_shared {
            let (name, first, second) = (dwo_name(*id), hex(first), hex(second));
            return Err(row.damage(format!(
                "has {second} of {name}, which overlaps {first} of {:#018x}",
                first_row.id
            )));
        }
    }
    Ok(())
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use gimli::RunTimeEndian::Little;

    use super::*;

    /// Each unit's id, offset and size. The first and the third have the same low 32 bits.
    const UNITS: [(u64, usize, usize); 4] = [
        (3, 0, 0xf000_0000),
        (2, 0xf000_0000, 0x1000_0000),
        (1, 1 << 32, 0x40),
        (4, (1 << 32) + 0x40, 0x30),
    ];

    /// An index of `UNITS` with 8 slots, and columns for the units and their abbreviations.
    fn index(version: u32) -> Vec<u8> {
        let row_number = |slot| (1..).zip(UNITS).find(|(_, unit)| unit.0 == slot);
        let mut words = vec![version, 2, 4, 8];
        words.extend((0..8).flat_map(|slot| [row_number(slot).map_or(0, |_| slot as u32), 0]));
        words.extend((0..8).map(|slot| row_number(slot).map_or(0, |(number, _)| number)));
        words.extend([1, 3]);
        words.extend(
            UNITS
                .iter()
                .flat_map(|&(id, offset, _)| [offset as u32, 8 * id as u32]),
        );
        words.extend(UNITS.iter().flat_map(|&(.., size)| [size as u32, 8]));
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn a_unit_past_4_gib_gets_the_row_whose_offset_has_wrapped() {
        let bytes = [7, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8];
        let header = UnitHeader::read(Slice::new(&bytes, Little), DebugInfo, 0, None).unwrap();
        for version in [2, 5] {
            let units = UNITS.map(|(id, offset, size)| FoundUnit {
                section: DebugInfo,
                offset,
                header: Some(UnitHeader {
                    start: offset,
                    end: offset + size,
                    id: (version == 5).then_some(id),
                    ..header
                }),
            });
            let index = index(version);
            let rows = read_rows(DebugCuIndex, Slice::new(&index, Little), &|_| 5 << 30);
            let rows = pair_with_units(rows.unwrap(), &units).unwrap();
            let abbreviations = rows
                .iter()
                .map(|row| row.contribution(DebugAbbrev).unwrap());
            assert_eq!(
                Vec::from_iter(abbreviations),
                [24..32, 16..24, 8..16, 32..40]
            );
        }
    }
}
