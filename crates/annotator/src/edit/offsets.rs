//! Finds every field that holds an offset in a section whose bytes move.
//!
//! Offsets in `.debug_info`, `.debug_abbrev`, `.debug_line` and the range lists change. The name indexes
//! and the headers of changed line tables are dealt with where they are edited.

use std::collections::HashSet;
use std::ops::Range;

use gimli::SectionId::{self, *};
use gimli::constants::*;
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::meaning::{ListReader, Unit, Units};
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::gdb_index;
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_dwarf::tables::macros::MacroHeader;
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_dwarf::tables::value::{Reference, Value};
use opdwarf_vocabulary::{Class, Kind, Language, Vocabulary};

use super::name_indexes::tables;
use super::splices::{Edits, StoredOffset};
use crate::error::Cause;

const GDB_INDEX: &str = ".gdb_index";

pub fn note_all(units: &Units<'_>, edits: &mut Edits) -> Result<(), Cause> {
    let vocabulary = Vocabulary::default();
    for index in 0..units.count() {
        let mut finder = UnitOffsets {
            unit: units.get(index)?,
            vocabulary: &vocabulary,
            seen_lists: HashSet::new(),
            edits,
        };
        finder.header();
        finder.dies()?;
    }
    for table in tables(units, DebugAranges)? {
        let unit = AddressRangeSet::read(table)?.debug_info_offset;
        edits.note_offset(
            (DebugAranges.name(), unit.place),
            (DebugInfo, unit.value as usize),
            None,
        );
    }
    let section = units.section(DebugRngLists);
    for table in tables(units, DebugRngLists)? {
        let lists = IndexedTable::starting_at(IndexedTableKind::RangeLists, section, table.start);
        let lists = lists.ok_or_else(|| {
            format!(
                "the table at .debug_rnglists+{:#x} is not valid",
                table.start
            )
        })?;
        edits.note_length(DebugRngLists, lists.start..lists.end, lists.format);
        for entry in lists.entries(section).iter() {
            let list = (
                DebugRngLists,
                lists.base.saturating_add(entry.value as usize),
            );
            edits.note_offset((DebugRngLists.name(), entry.place), list, Some(lists.base));
        }
    }
    if let Some(index) = units.file.named_section(GDB_INDEX) {
        let listed = gdb_index::compile_units(index);
        for unit in listed.map_err(|error| format!("{GDB_INDEX} cannot be read: {error}"))? {
            let start = unit.offset.value as usize;
            let end = start.saturating_add(unit.length.value as usize);
            edits.note_offset((GDB_INDEX, unit.offset.place), (DebugInfo, start), None);
            edits.note_offset(
                (GDB_INDEX, unit.length.place),
                (DebugInfo, end),
                Some(start),
            );
        }
    }
    Ok(())
}

struct UnitOffsets<'f, 'a> {
    unit: &'f Unit<'a>,
    vocabulary: &'f Vocabulary,
    seen_lists: HashSet<usize>,
    edits: &'f mut Edits,
}

impl<'a> UnitOffsets<'_, 'a> {
    /// §7.5.1. No DIE of a type unit moves within it, so its `type_offset` stays.
    fn header(&mut self) {
        let (header, home) = (self.unit.header, self.unit.home);
        let format = header.encoding.format;
        self.edits
            .note_length(home, header.start..header.end, format);
        let earlier_fields = if header.encoding.version >= 5 { 4 } else { 2 };
        let start = header.start + usize::from(format.initial_length_size()) + earlier_fields;
        let field = (home.name(), start..start + usize::from(format.word_size()));
        self.edits
            .note_offset(field, (DebugAbbrev, header.debug_abbrev_offset), None);
    }

    fn dies(&mut self) -> Result<(), Cause> {
        let mut entries = self.unit.entries();
        for value in entries.by_ref().flatten().flat_map(|entry| entry.values()) {
            let (name, section, offset) = (value.name, self.unit.home.name(), value.offset);
            let in_value =
                |cause: Cause| format!("the {name} at {section}+{offset:#x}: {}", cause.0);
            self.value(value).map_err(in_value)?;
        }
        entries.damage().map_or(Ok(()), |damage| Err(damage.into()))
    }

    fn value(&mut self, value: Value<'a>) -> Result<(), Cause> {
        let (unit, place) = (self.unit, value.offset..value.offset + value.bytes.len());
        if let Some(reference) = value.reference() {
            self.reference(
                (unit.home, place),
                reference,
                value.form == DW_FORM_ref_udata,
            );
            return Ok(());
        }
        let classes = self.vocabulary.classes(value.name.0).unwrap_or_default();
        let is_expression = value.form == DW_FORM_exprloc
            || (unit.version() < 4 && classes.has(Class::Exprloc) && value.block().is_some());
        if is_expression {
            return self.expression(unit.home, place);
        }
        // From DWARF 4 on, a wide constant such as a large member's offset is never an offset in a section.
        if unit.version() >= 4 && value.integer().is_some() {
            return Ok(());
        }
        if classes.has(Class::Loclist)
            && let Some(start) = unit.list_start(ListKind::Locations, value)?
            && self.seen_lists.insert(start)
        {
            let mut list = ListReader::new(unit, ListKind::Locations, start);
            while let Some(entry) = list.next_entry()? {
                self.expression(
                    ListKind::Locations.section(unit.version()),
                    entry.expression,
                )?;
            }
        }
        let Some(offset) = value.section_offset(unit.encoding()) else {
            return Ok(());
        };
        let target = match value.name {
            DW_AT_stmt_list => DebugLine,
            DW_AT_ranges | DW_AT_start_scope | DW_AT_rnglists_base | DW_AT_GNU_ranges_base => {
                ListKind::Ranges.section(unit.version())
            }
            DW_AT_macros | DW_AT_GNU_macros => return self.macro_header(offset),
            name if name == opdwarf_vocabulary::DW_AT_LLVM_stmt_sequence => DebugLine,
            _ => return Ok(()),
        };
        self.edits
            .note_offset((unit.home.name(), place), (target, offset), None);
        Ok(())
    }

    fn macro_header(&mut self, offset: usize) -> Result<(), Cause> {
        let header = MacroHeader::read(&mut Cursor::at(self.unit.section(DebugMacro), offset));
        let header =
            header.map_err(|error| format!("the macros at .debug_macro+{offset:#x}: {error}"))?;
        if let Some(lines) = header.debug_line_offset {
            self.edits.note_offset(
                (DebugMacro.name(), lines.place),
                (DebugLine, lines.value as usize),
                None,
            );
        }
        Ok(())
    }

    /// The references to DIEs in an expression, such as that of `DW_OP_convert` (§2.5.1).
    fn expression(&mut self, section: SectionId, place: Range<usize>) -> Result<(), Cause> {
        let operations = self.vocabulary.operations(Language::Expression);
        let mut pending = vec![place];
        while let Some(place) = pending.pop() {
            let mut rest =
                Instructions::new(self.unit.section(section), place, self.unit.encoding());
            while !rest.rest().is_empty() {
                let offset = rest.offset();
                let unknown = |_| {
                    format!(
                        "the operation at {}+{offset:#x} cannot be read",
                        section.name()
                    )
                };
                for operand in rest.next(operations).map_err(unknown)?.operands {
                    let (field, number) = ((section, operand.place.clone()), operand.value as u64);
                    match operand.kind {
                        // The offset 0 stands for the generic type.
                        Kind::ReferenceUleb128 if number == 0 => {}
                        Kind::ReferenceUleb128 => {
                            self.reference(field, Reference::InUnit(number), true)
                        }
                        Kind::Reference(_) => {
                            self.reference(field, Reference::InUnit(number), false)
                        }
                        Kind::ReferenceInSection => {
                            self.reference(field, Reference::InSection(number), false)
                        }
                        Kind::Expression => pending.push(operand.place),
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn reference(
        &mut self,
        (section, place): (SectionId, Range<usize>),
        to: Reference,
        is_uleb128: bool,
    ) {
        let start = self.unit.header.start;
        let (target, base) = match to {
            Reference::InUnit(offset) => (
                (self.unit.home, start.saturating_add(offset as usize)),
                Some(start),
            ),
            Reference::InSection(offset) => ((DebugInfo, offset as usize), None),
            Reference::InSupplementary(_) | Reference::Signature(_) => return,
        };
        if self.edits.moves(target.0) {
            self.edits.offsets.push(StoredOffset {
                section: section.name(),
                place,
                is_uleb128,
                target,
                base,
            });
        }
    }
}
