//! Finds the addresses and offsets in the tables that can be read without their units.

use gimli::SectionId::{self, *};
use gimli::constants::{DW_MACRO_define_strp, DW_MACRO_import, DW_MACRO_undef_strp};
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::{Contribution, contributions};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::macros::{MacroError, MacroHeader};
use opdwarf_dwarf::tables::name_index::NameIndex;
use opdwarf_dwarf::tables::public_names::{self, PublicNameSet};

use super::checker::FieldChecker;
use super::field_kind::FieldKind;
use super::line_fields;
use crate::rules::frames::tables::Frames;

pub fn visit(checker: &mut FieldChecker<'_, '_>) {
    let units = checker.file.units;
    let is_version_5 = |index| {
        units
            .header(index)
            .is_ok_and(|header| header.encoding.version >= 5)
    };
    // GNU's address table for DWARF 4 has no header.
    if (0..units.count()).all(is_version_5) {
        visit_section(checker, DebugAddr, |checker, table| {
            let (name, kind) = ("an entry of .debug_addr", FieldKind::Address);
            visit_entries(checker, IndexedTableKind::Addresses, table, name, kind)
        });
    }
    visit_section(checker, DebugAranges, visit_address_ranges);
    visit_section(checker, DebugLine, line_fields::visit);
    visit_section(checker, DebugNames, visit_name_index);
    visit_section(checker, DebugStrOffsets, |checker, table| {
        let (name, kind) = (
            "an entry of .debug_str_offsets",
            FieldKind::Offset(DebugStr),
        );
        visit_entries(checker, IndexedTableKind::StringOffsets, table, name, kind)
    });
    for id in public_names::SECTIONS {
        visit_section(checker, id, |checker, table| {
            let set = PublicNameSet::read(id, table)
                .ok()
                .filter(|set| set.version == 2)?;
            let name = "the debug_info_offset of a set of public names";
            checker.check_field(
                id,
                set.debug_info_offset.place,
                name,
                FieldKind::Offset(DebugInfo),
            );
            Some(())
        });
    }
    // Macro units have no lengths, so nothing after damage can be found.
    _ = visit_macros(checker);
    for [cie, address] in checker.file.analysis::<Frames>().pointers.iter().cloned() {
        checker.check_field(
            DebugFrame,
            cie,
            "an FDE's CIE_pointer",
            FieldKind::Offset(DebugFrame),
        );
        checker.check_field(
            DebugFrame,
            address,
            "an FDE's initial_location",
            FieldKind::CodeAddress,
        );
    }
}

/// Checks each table of a section with `visit_table`, which gives None for one that does not decode.
/// Any relocation may lie in such a table, and its damage is left to the rules on that table.
fn visit_section<'r, 'a>(
    checker: &mut FieldChecker<'r, 'a>,
    id: SectionId,
    visit_table: impl Fn(&mut FieldChecker<'r, 'a>, Contribution<'a>) -> Option<()>,
) {
    for table in contributions(checker.file.section(id)) {
        match table {
            Ok(table) => {
                let length = table.start..table.body.offset();
                checker.check_field(id, length, "a table's length", FieldKind::Distance);
                if visit_table(checker, table).is_none() {
                    checker.claim(id, table.start..table.end());
                }
            }
            Err(bad) => _ = checker.claim(id, bad.start..usize::MAX),
        }
    }
    checker.report_unclaimed(id);
}

/// §7.26, §7.27
fn visit_entries(
    checker: &mut FieldChecker<'_, '_>,
    table_kind: IndexedTableKind,
    table: Contribution<'_>,
    name: &'static str,
    kind: FieldKind,
) -> Option<()> {
    let (id, table) = (
        table_kind.section(),
        IndexedTable::read(table_kind, table).ok()?,
    );
    // Nothing says what relocation a segment selector has.
    if table.segment_selector_size != 0 {
        return None;
    }
    for entry in table.entries(checker.file.section(id)).iter() {
        checker.check_field(id, entry.place, name, kind);
    }
    Some(())
}

/// §7.21
fn visit_address_ranges(checker: &mut FieldChecker<'_, '_>, table: Contribution<'_>) -> Option<()> {
    let set = AddressRangeSet::read(table).ok();
    let set = set.filter(|set| set.version == 2 && set.segment_selector_size == 0)?;
    let mut check = |place, name, kind| _ = checker.check_field(DebugAranges, place, name, kind);
    let unit = set.debug_info_offset.place.clone();
    check(
        unit,
        "the debug_info_offset of .debug_aranges",
        FieldKind::Offset(DebugInfo),
    );
    let mut tuples = set.tuples().ok()?;
    for tuple in &mut tuples {
        let kind = if tuple.is_terminator() {
            FieldKind::Anything
        } else {
            FieldKind::Address
        };
        check(tuple.address.place, "an address in .debug_aranges", kind);
        check(
            tuple.length.place,
            "a length in .debug_aranges",
            FieldKind::CodeLength,
        );
    }
    (tuples.remaining_bytes() == 0).then_some(())
}

/// §6.1.1.4
fn visit_name_index(checker: &mut FieldChecker<'_, '_>, table: Contribution<'_>) -> Option<()> {
    let index = NameIndex::read(table).ok()?;
    for (offsets, name, target) in [
        (
            index.compile_units,
            "a unit's offset in .debug_names",
            DebugInfo,
        ),
        (
            index.local_type_units,
            "a unit's offset in .debug_names",
            DebugInfo,
        ),
        (
            index.string_offsets,
            "a string's offset in .debug_names",
            DebugStr,
        ),
    ] {
        for offset in offsets.iter() {
            checker.check_field(DebugNames, offset.place, name, FieldKind::Offset(target));
        }
    }
    Some(())
}

/// §6.3
fn visit_macros(checker: &mut FieldChecker<'_, '_>) -> Result<(), MacroError> {
    let mut cursor = Cursor::at(checker.file.section(DebugMacro), 0);
    let mut check = |place, name, target| {
        checker.check_field(DebugMacro, place, name, FieldKind::Offset(target));
    };
    while !cursor.is_empty() {
        let header = MacroHeader::read(&mut cursor)?;
        if let Some(offset) = header.debug_line_offset.clone() {
            check(
                offset.place,
                "the debug_line_offset of .debug_macro",
                DebugLine,
            );
        }
        while let Some(entry) = header.read_entry(&mut cursor)? {
            match entry.opcode {
                DW_MACRO_define_strp | DW_MACRO_undef_strp => {
                    check(entry.operand, "a string's offset in .debug_macro", DebugStr);
                }
                DW_MACRO_import => check(entry.operand, "DW_MACRO_import", DebugMacro),
                _ => {}
            }
        }
    }
    Ok(())
}
