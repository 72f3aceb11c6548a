//! States a scope's new addresses, in place of the old list where the DIE has one of its own (§2.17).

use std::collections::HashMap;
use std::ops::Range;

use gimli::SectionId::DebugRngLists;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, ListReader, Unit, Units};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_producer::Encoding;

use super::dies::Attribute;
use super::splices::Edits;
use crate::anchor::{Anchor, Label, Piece, Place, Word, Writer};
use crate::error::Cause;

/// How many attributes of the whole file still use each of the compiler's lists, by its section and offset.
pub struct ListUsers(HashMap<(gimli::SectionId, usize), usize>);

impl ListUsers {
    pub fn count(units: &Units<'_>) -> Self {
        let mut users = HashMap::new();
        for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
            for entry in unit.entries().flatten() {
                for name in [DW_AT_ranges, DW_AT_start_scope] {
                    if let Some(start) = list_of(entry.die(), name) {
                        let section = ListKind::Ranges.section(unit.version());
                        *users.entry((section, start)).or_default() += 1;
                    }
                }
            }
        }
        Self(users)
    }
}

fn list_of(die: Die<'_, '_>, name: DwAt) -> Option<usize> {
    die.unit
        .list_start(ListKind::Ranges, die.value(name)?)
        .ok()?
}

/// The new range lists of one unit.
pub struct RangeLists<'u, 'a> {
    unit: &'u Unit<'a>,
    lists: Vec<(Label, Piece)>,
    /// The label of each distinct list. None unless DIEs share equal lists.
    shared: Option<HashMap<Piece, Label>>,
}

/// The addresses of a scope, as offsets from the start of its function.
#[derive(Clone, Copy)]
pub struct Extent<'r> {
    pub function: Word,
    pub ranges: &'r [Range<u64>],
}

impl<'u, 'a> RangeLists<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, encoding: Encoding) -> Self {
        Self {
            unit,
            lists: Vec::new(),
            shared: (encoding == Encoding::Compact).then(HashMap::new),
        }
    }

    /// Replaces the DIE's list, if it has one that no other DIE needs. Then its attribute stays as it is.
    pub fn replace_own(
        &self,
        (die, extent): (Die<'u, 'a>, Extent<'_>),
        users: &mut ListUsers,
        writer: &mut Writer,
        edits: &mut Edits,
    ) -> Result<bool, Cause> {
        let section = ListKind::Ranges.section(self.unit.version());
        let Some(start) = list_of(die, DW_AT_ranges) else {
            return Ok(false);
        };
        let users = users.0.entry((section, start)).or_insert(1);
        *users -= 1;
        if *users > 0 {
            return Ok(false);
        }
        let mut old = ListReader::new(self.unit, ListKind::Ranges, start);
        while old.next_entry()?.is_some() {}
        edits.replace(section, start..old.offset(), self.encode(extent, writer)?);
        Ok(true)
    }

    /// The attributes that give a DIE these addresses.
    pub fn attributes(
        &mut self,
        extent: Extent<'_>,
        writer: &mut Writer,
        edits: &mut Edits,
    ) -> Result<Vec<Attribute>, Cause> {
        Ok(match extent.ranges {
            [only] => vec![
                Attribute::word(DW_AT_low_pc, DW_FORM_addr, extent.function.plus(only.start)),
                Attribute::constant(DW_AT_high_pc, only.end - only.start),
            ],
            _ => vec![self.list(DW_AT_ranges, extent, writer, edits)?],
        })
    }

    /// An attribute whose value is a new list.
    pub fn list(
        &mut self,
        name: DwAt,
        extent: Extent<'_>,
        writer: &mut Writer,
        edits: &mut Edits,
    ) -> Result<Attribute, Cause> {
        let (list, new) = (self.encode(extent, writer)?, edits.label());
        let shared = self.shared.as_mut();
        let label = shared.map_or(new, |shared| *shared.entry(list.clone()).or_insert(new));
        if label == new {
            self.lists.push((label, list));
        }
        let offset = Anchor::InSection(Place::New(label)).into();
        Ok(Attribute::word(name, DW_FORM_sec_offset, offset))
    }

    /// Adds the new lists to their section. In DWARF 5 they go at the end of the unit's table (§7.28),
    /// since lldb looks for them nowhere else. A unit without a table gets a new one.
    pub fn finish(self, writer: &mut Writer, edits: &mut Edits) -> Result<(), Cause> {
        if let Some(table) = self.own_table() {
            for (label, list) in self.lists {
                edits.insert(DebugRngLists, table.end, Some(label), list);
            }
            return Ok(());
        }
        let section = ListKind::Ranges.section(self.unit.version()).name();
        if self.unit.version() >= 5 && !self.lists.is_empty() {
            let size = self.lists.iter().map(|(_, list)| list.bytes.len()).sum();
            edits.append(section, None, writer.range_lists_header(size)?);
        }
        for (label, list) in self.lists {
            edits.append(section, Some(label), list);
        }
        Ok(())
    }

    /// The table that the unit's `DW_AT_rnglists_base` points into.
    fn own_table(&self) -> Option<IndexedTable> {
        self.unit.root().value(DW_AT_rnglists_base)?;
        let section = self.unit.section(DebugRngLists);
        IndexedTable::with_base(
            IndexedTableKind::RangeLists,
            section,
            self.unit.bases.rnglists,
        )
    }

    fn encode(&self, extent: Extent<'_>, writer: &mut Writer) -> Result<Piece, Cause> {
        // A unit with one range has its start as the base, which a linker moves even if it is 0 now.
        let is_contiguous = self.unit.root().value(DW_AT_high_pc).is_some();
        let has_base = is_contiguous || self.unit.base_address != 0;
        Ok(writer.range_list(extent.function, extent.ranges, has_base)?)
    }
}
