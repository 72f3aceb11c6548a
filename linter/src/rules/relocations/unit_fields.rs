//! Finds the addresses and offsets in units' headers and DIEs (DWARF 5 §7.5).

use gimli::SectionId::{self, *};
use gimli::constants::*;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_dwarf::tables::value::Value;

use super::checker::FieldChecker;
use super::field_kind::FieldKind;
use super::list_fields::ListFields;
use super::relocated_pair_mismatch::check_range;
use crate::tree::{Node, Tree};

pub fn visit(checker: &mut FieldChecker<'_, '_>) {
    let (units, mut lists) = (checker.file.units, ListFields::default());
    for index in 0..units.count() {
        let (section, start) = units.start(index);
        let next = (index + 1 < units.count()).then(|| units.start(index + 1));
        let end = next
            .filter(|next| next.0 == section)
            .map_or(usize::MAX, |next| next.1);
        checker.unit = Some(index);
        let Ok(unit) = units.open(index) else {
            checker.claim(section, start..end);
            continue;
        };
        visit_header(checker, &unit, start);
        let tree = Tree::parse(&unit);
        lists.has_no_base =
            unit.base_address == 0 && tree.root().is_some_and(|root| root.has(DW_AT_ranges));
        tree.all()
            .for_each(|die| visit_values(checker, die, &mut lists));
        if let Some(damage) = &tree.damage {
            checker.claim(section, damage.offset..end);
        }
    }
    lists.finish(checker);
    checker.unit = None;
    checker.report_unclaimed(DebugInfo);
    checker.report_unclaimed(DebugTypes);
}

fn visit_header(checker: &mut FieldChecker<'_, '_>, unit: &Unit<'_>, start: usize) {
    let (section, format) = (unit.home, unit.encoding().format);
    let version = start + usize::from(format.initial_length_size());
    checker.check_field(
        section,
        start..version,
        "a unit's length",
        FieldKind::Distance,
    );
    let offset = version + if unit.version() >= 5 { 4 } else { 2 };
    let place = offset..offset + usize::from(format.word_size());
    checker.check_field(
        section,
        place,
        "a unit's debug_abbrev_offset",
        FieldKind::Offset(DebugAbbrev),
    );
    if let Some((_, fields)) = unit.header.declared_type {
        checker.claim(section, fields..unit.header.first_die);
    }
}

fn visit_values<'a>(checker: &mut FieldChecker<'_, 'a>, die: Node<'_, 'a>, lists: &mut ListFields) {
    let (unit, mut low_pc) = (die.unit, None);
    let version = unit.version();
    for value in die.values() {
        let place = value.offset..value.offset + value.bytes.len();
        let name = || value.name.static_string().unwrap_or("a vendor's attribute");
        let (name, kind) = match value.form {
            DW_FORM_strp => ("DW_FORM_strp", FieldKind::Offset(DebugStr)),
            DW_FORM_line_strp => ("DW_FORM_line_strp", FieldKind::Offset(DebugLineStr)),
            DW_FORM_ref_addr => ("DW_FORM_ref_addr", FieldKind::Offset(DebugInfo)),
            DW_FORM_ref4 | DW_FORM_ref8 => ("a reference within a unit", FieldKind::Distance),
            // A unit's 0 is a base address, and no sign of dropped code.
            DW_FORM_addr if value.number == 0 && die.parent().is_none() => {
                (name(), FieldKind::Address)
            }
            DW_FORM_addr if is_code(die.tag(), value.name) => (name(), FieldKind::CodeAddress),
            DW_FORM_addr => (name(), FieldKind::Address),
            DW_FORM_data4 | DW_FORM_data8 if value.name == DW_AT_high_pc && version >= 4 => {
                ("a constant DW_AT_high_pc", FieldKind::CodeLength)
            }
            DW_FORM_data4 | DW_FORM_data8 | DW_FORM_sec_offset => {
                let is_offset = value.form == DW_FORM_sec_offset;
                // Before DWARF 4 these forms hold offsets too, but of these two also constants.
                let may_be_constant = version >= 4
                    || matches!(value.name, DW_AT_data_member_location | DW_AT_start_scope);
                match target_section(value.name, version) {
                    Some(id) if is_offset || !may_be_constant => {
                        lists.visit(checker, unit, value.name, id, value.number);
                        (name(), FieldKind::Offset(id))
                    }
                    None if is_offset => (name(), FieldKind::UnknownOffset),
                    _ => ("", FieldKind::Anything),
                }
            }
            DW_FORM_rnglistx | DW_FORM_loclistx => {
                if let Some((id, offset)) = indexed_list(unit, value) {
                    lists.visit(checker, unit, value.name, id, offset as u64);
                }
                continue;
            }
            DW_FORM_exprloc => {
                visit_expression(checker, unit, unit.home, value.offset, value.bytes);
                continue;
            }
            DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4
                if value.name == DW_AT_location =>
            {
                visit_expression(checker, unit, unit.home, value.offset, value.bytes);
                continue;
            }
            DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4 => {
                ("", FieldKind::Anything)
            }
            // A 16-bit machine's address fits here.
            DW_FORM_data2 if value.name == DW_AT_const_value => ("", FieldKind::Anything),
            _ if value.declared_form != DW_FORM_null => ("", FieldKind::Anything),
            _ => continue,
        };
        let relocation = checker.check_field(unit.home, place.clone(), name, kind);
        match value.name {
            DW_AT_low_pc => low_pc = relocation,
            DW_AT_high_pc => check_range(
                checker,
                unit.home,
                place,
                "a DIE's range",
                [low_pc, relocation],
            ),
            _ => {}
        }
    }
}

/// Only a leading `DW_OP_addr` is checked, which is where a variable has its address.
fn visit_expression(
    checker: &mut FieldChecker<'_, '_>,
    unit: &Unit<'_>,
    id: SectionId,
    offset: usize,
    bytes: &[u8],
) {
    let mut rest = offset..offset + bytes.len();
    let size = usize::from(unit.address_size());
    if bytes.first() == Some(&DW_OP_addr.0) && bytes.len() > size {
        rest.start += 1 + size;
        checker.check_field(id, offset + 1..rest.start, "DW_OP_addr", FieldKind::Address);
    }
    checker.claim(id, rest);
}

/// Whether an attribute of the class `address` is that of code. A label may mark data instead.
fn is_code(tag: DwTag, name: DwAt) -> bool {
    tag != DW_TAG_label
        && matches!(
            name,
            DW_AT_low_pc | DW_AT_high_pc | DW_AT_entry_pc | DW_AT_call_return_pc | DW_AT_call_pc
        )
}

/// The section that an attribute's offset points into (Table 7.5).
fn target_section(name: DwAt, version: u16) -> Option<SectionId> {
    let (locations, ranges) = match version {
        5.. => (DebugLocLists, DebugRngLists),
        _ => (DebugLoc, DebugRanges),
    };
    Some(match name {
        DW_AT_stmt_list => DebugLine,
        DW_AT_macro_info => DebugMacinfo,
        DW_AT_macros | DW_AT_GNU_macros => DebugMacro,
        DW_AT_str_offsets_base => DebugStrOffsets,
        DW_AT_addr_base | DW_AT_GNU_addr_base => DebugAddr,
        DW_AT_rnglists_base => DebugRngLists,
        DW_AT_loclists_base => DebugLocLists,
        DW_AT_ranges | DW_AT_start_scope | DW_AT_GNU_ranges_base => ranges,
        DW_AT_location
        | DW_AT_string_length
        | DW_AT_return_addr
        | DW_AT_data_member_location
        | DW_AT_frame_base
        | DW_AT_segment
        | DW_AT_static_link
        | DW_AT_use_location
        | DW_AT_vtable_elem_location
        | DW_AT_GNU_locviews => locations,
        _ => return None,
    })
}

fn indexed_list(unit: &Unit<'_>, value: Value<'_>) -> Option<(SectionId, usize)> {
    let kind = if value.form == DW_FORM_rnglistx {
        ListKind::Ranges
    } else {
        ListKind::Locations
    };
    Some((kind.section(5), unit.list_start(kind, value).ok()??))
}
