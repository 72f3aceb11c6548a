//! The indexes of a package, which say what part of each section is a unit's (DWARF 5 §7.3.5).

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use gimli::SectionId::{self, DebugAbbrev, DebugCuIndex, DebugInfo, DebugTuIndex, DebugTypes};
use gimli::{Endianity, Reader, UnitIndex};

use super::unit_header::UnitHeader;
use crate::cursor::Slice;
use crate::damage::Damage;

/// Gives each of the package's sections whole.
type Sections<'s, 'a> = &'s dyn Fn(SectionId) -> Slice<'a>;

/// The size of an index's header.
const HEADER: usize = 16;
/// A sound hash table needs two or three probes for a unit. This many in all are followed.
const PROBES_PER_SLOT: usize = 64;

/// One unit's contributions.
pub struct Row {
    /// Its `dwo_id` or type signature.
    pub id: u64,
    parts: Vec<(SectionId, Range<usize>)>,
    /// The index, and the row's offset in it.
    place: (SectionId, usize),
}

impl Row {
    /// None for a section that all units read whole.
    pub fn part(&self, id: SectionId) -> Option<Range<usize>> {
        if matches!(id, DebugInfo | DebugTypes | SectionId::DebugStr) {
            return None;
        }
        let part = self.parts.iter().find(|part| part.0 == id);
        Some(part.map_or(0..0, |part| part.1.clone()))
    }

    fn fault(&self, what: String) -> Damage {
        let message = format!("the row of {:#018x} {what}", self.id);
        Damage::with_message(self.place.0, self.place.1, message)
    }
}

fn name(id: SectionId) -> &'static str {
    id.dwo_name().unwrap_or(id.name())
}

fn span(part: &Range<usize>) -> String {
    format!("{:#x}..{:#x}", part.start, part.end)
}

/// The row of each unit, given the section and offset at which each starts, or else the first fault.
/// Empty for a file that is no package.
pub fn rows(
    sections: Sections<'_, '_>,
    unit_starts: impl Iterator<Item = (SectionId, usize)>,
) -> Result<Vec<Arc<Row>>, Damage> {
    if sections(DebugCuIndex).is_empty() && sections(DebugTuIndex).is_empty() {
        return Ok(Vec::new());
    }
    let mut rows = read_index(sections, DebugCuIndex)?;
    rows.extend(read_index(sections, DebugTuIndex)?);
    check_overlaps(&rows)?;

    let mut by_start = HashMap::new();
    for row in rows {
        let is_home = |part: &&(SectionId, Range<usize>)| {
            matches!(part.0, DebugInfo | DebugTypes) && !part.1.is_empty()
        };
        let Some((home, part)) = row.parts.iter().find(is_home).cloned() else {
            return Err(row.fault("gives its unit no bytes".to_owned()));
        };
        if row.part(DebugAbbrev).is_none_or(|part| part.is_empty()) {
            return Err(row.fault(format!("has no part of {}", name(DebugAbbrev))));
        }
        by_start.insert((home, part.start), (row, part.len()));
    }
    let mut by_unit = Vec::new();
    for (home, offset) in unit_starts {
        // A header that does not decode is the unit's own fault.
        let header = UnitHeader::read(sections(home), home, offset)
            .and_then(UnitHeader::check)
            .ok();
        let Some((row, size)) = by_start.remove(&(home, offset)) else {
            let is_type = home == DebugTypes || header.is_some_and(|header| header.is_type_unit());
            let message = format!("no row is for the unit at {}+{offset:#x}", name(home));
            let section = if is_type { DebugTuIndex } else { DebugCuIndex };
            return Err(Damage::with_message(section, 0, message));
        };
        if let Some(header) = header {
            check_unit(&header, &row, size)?;
        }
        by_unit.push(Arc::new(row));
    }
    match by_start.into_iter().min_by_key(|(_, (row, _))| row.place) {
        Some(((home, offset), (row, _))) => {
            let home = name(home);
            Err(row.fault(format!("leads to {home}+{offset:#x}, where no unit starts")))
        }
        None => Ok(by_unit),
    }
}

fn check_unit(header: &UnitHeader, row: &Row, size: usize) -> Result<(), Damage> {
    let (id, length) = (header.id.unwrap_or(row.id), header.end - header.start);
    if id != row.id {
        Err(row.fault(format!("leads to the unit of {id:#018x}")))
    } else if length > size {
        Err(row.fault(format!("gives {size} bytes to a unit of {length}")))
    } else {
        Ok(())
    }
}

/// §7.3.5.3
fn read_index(sections: Sections<'_, '_>, section: SectionId) -> Result<Vec<Row>, Damage> {
    let bytes = sections(section);
    let index = gimli::DebugCuIndex::from(bytes).index();
    let index = index.map_err(|error| {
        // gimli's own text for a short read holds a pointer, which differs from run to run.
        let why = match error {
            gimli::Error::UnexpectedEof(_) => "it runs past the end of its data".to_owned(),
            _ => error.to_string(),
        };
        Damage::with_message(section, 0, format!("the index cannot be read: {why}"))
    })?;
    let (slots, columns) = (index.slot_count() as usize, index.section_count() as usize);
    // The parser has made sure that both tables are there.
    let id_in = |slot: usize| bytes.endian().read_u64(&bytes[HEADER + 8 * slot..]);
    let row_in = |slot: usize| (bytes.endian()).read_u32(&bytes[HEADER + 8 * slots + 4 * slot..]);
    let mut probes = slots.saturating_mul(PROBES_PER_SLOT);
    let mut rows = Vec::new();
    for slot in (0..slots).filter(|&slot| row_in(slot) != 0) {
        let (id, number) = (id_in(slot), row_in(slot));
        let bad_slot = |what: String| {
            let message = format!("slot {slot}, for {id:#018x}, {what}");
            Damage::with_message(section, HEADER + 8 * slot, message)
        };
        let (mut at, step) = (id as usize % slots, ((id >> 32) as usize % slots) | 1);
        while probes > 0 && row_in(at) != 0 && id_in(at) != id {
            (at, probes) = ((at + step) % slots, probes - 1);
        }
        if probes > 0 && at != slot {
            return Err(bad_slot(format!(
                "is never found: a search ends at slot {at}"
            )));
        }
        let parts = parts(&index, number)
            .ok_or_else(|| bad_slot(format!("names row {number} of {}", index.unit_count())))?;
        let place = (section, HEADER + 12 * slots + 4 * columns * number as usize);
        let row = Row { id, parts, place };
        for (column, (id, part)) in row.parts.iter().enumerate() {
            let (name, size) = (name(*id), sections(*id).len());
            if row.parts[..column].iter().any(|other| other.0 == *id) {
                let message = format!("two columns are for {name}");
                return Err(Damage::with_message(
                    section,
                    HEADER + 12 * slots + 4 * column,
                    message,
                ));
            } else if part.end > size {
                let part = span(part);
                return Err(row.fault(format!("has {part} of {name}, whose size is {size:#x}")));
            }
        }
        rows.push(row);
    }
    Ok(rows)
}

fn parts(index: &UnitIndex<Slice<'_>>, row: u32) -> Option<Vec<(SectionId, Range<usize>)>> {
    let parts = index.sections(row).ok()?.map(|part| {
        let (start, size) = (part.offset as usize, part.size as usize);
        let start = if size == 0 { 0 } else { start };
        (part.section.section_id(), start..start.saturating_add(size))
    });
    Some(parts.collect())
}

/// The units of one `.dwo` file share its tables, so rows may have the very same part of those.
fn check_overlaps(rows: &[Row]) -> Result<(), Damage> {
    let mut parts = Vec::new();
    for row in rows {
        let used = row.parts.iter().filter(|(_, part)| !part.is_empty());
        parts.extend(used.map(|(id, part)| (*id, part, row)));
    }
    parts.sort_by_key(|(id, part, _)| (*id, part.start, part.end));
    for ((id, first, owner), (next_id, second, row)) in parts.iter().zip(parts.iter().skip(1)) {
        let is_shared = first == second && !matches!(id, DebugInfo | DebugTypes);
        if id == next_id && second.start < first.end && !is_shared {
            let (name, owner, first, second) = (name(*id), owner.id, span(first), span(second));
            return Err(row.fault(format!(
                "has {second} of {name}, which overlaps {first} of {owner:#018x}"
            )));
        }
    }
    Ok(())
}
