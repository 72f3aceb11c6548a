//! Decides whose tables each unit uses, and gives its first DIE the attributes that lead to them.

use std::collections::{HashMap, HashSet};

use gimli::constants::*;
use opdwarf_vocabulary::{DW_AT_str_offsets, Kind, Language, Set, Vocabulary};

use crate::assembly::Label;
use crate::dwarf::{Attribute, Die, InfoEntry, Instruction, Operand, Unit, Value};

/// For each kind of table that a unit uses, the index of the unit whose contribution holds it.
#[derive(Clone, Copy)]
pub struct Owners {
    pub lines: usize,
    pub addresses: usize,
    pub strings: usize,
    pub ranges: usize,
    pub locations: usize,
    /// The unit whose `DW_AT_low_pc` is the base address of lists (§3.1.1).
    pub base: usize,
}

/// Which tables a unit's values need an index in.
#[derive(Default)]
struct Needs {
    files: bool,
    addresses: bool,
    strings: bool,
    ranges: bool,
    locations: bool,
}

pub fn link(units: &mut [Unit], vocabulary: &Vocabulary) -> Vec<Owners> {
    let mut tables: HashMap<Label, usize> = HashMap::new();
    let mut skeletons = HashMap::new();
    for (index, unit) in units.iter().enumerate() {
        let labels = [
            unit.lines.label,
            unit.addresses.label,
            unit.string_offsets.label,
            unit.range_lists.table.label,
            unit.location_lists.table.label,
        ];
        tables.extend(labels.map(|label| (label, index)));
        if unit.kind == DW_UT_skeleton {
            skeletons.entry(unit.id.map(|id| id.key())).or_insert(index);
        }
    }
    let string_tables = HashSet::from_iter(units.iter().map(|unit| unit.string_offsets.label));
    let first_split = units
        .iter()
        .position(|unit| unit.is_split() && unit.entries.is_some());
    let mut all = Vec::with_capacity(units.len());
    for index in 0..units.len() {
        let unit = &units[index];
        let owner_named_by = |names: &[DwAt]| {
            let owner = names
                .iter()
                .find_map(|&name| match unit.root()?.value(name)? {
                    Value::Offset(number) => tables.get(&number.label()?),
                    _ => None,
                });
            // A .dwo file has one table of each kind, and no attribute leads to it (§3.1.3).
            match owner {
                None if unit.is_split() && names != [DW_AT_stmt_list] => first_split,
                _ => owner.copied(),
            }
        };
        let skeleton = if unit.kind == DW_UT_split_compile {
            skeletons.get(&unit.id.map(|id| id.key())).copied()
        } else {
            None
        };
        let is_gnu = unit.encoding.version < 5;
        let owners = Owners {
            lines: owner_named_by(&[DW_AT_stmt_list])
                .or(skeleton)
                .unwrap_or(index),
            addresses: skeleton
                .or(owner_named_by(&[DW_AT_addr_base, DW_AT_GNU_addr_base]))
                .unwrap_or(index),
            strings: owner_named_by(&[DW_AT_str_offsets_base, DW_AT_str_offsets]).unwrap_or(index),
            // GNU's split units keep their range lists in the skeleton's table.
            ranges: match skeleton {
                Some(skeleton) if is_gnu => skeleton,
                _ => owner_named_by(&[DW_AT_rnglists_base]).unwrap_or(index),
            },
            locations: owner_named_by(&[DW_AT_loclists_base]).unwrap_or(index),
            base: skeleton.unwrap_or(index),
        };
        let mut needs = Needs::of(&units[index], vocabulary);
        if let Some(skeleton) = skeleton.map(|skeleton| &mut units[skeleton]) {
            add_bases(
                skeleton,
                &Needs {
                    files: needs.files,
                    addresses: needs.addresses,
                    ..Needs::default()
                },
            );
            if is_gnu && needs.ranges {
                let base = Value::Offset(skeleton.range_lists.table.label.into());
                add_missing(skeleton, DW_AT_GNU_ranges_base, base);
            }
        }
        if units[index].encoding.version < 4 {
            high_pcs_as_addresses(&mut units[index]);
        }
        needs.files &= owners.lines == index;
        let names_header = point_at_string_header(&mut units[index], &string_tables);
        let has_header_attribute = vocabulary.names(Set::Attribute).name(DW_AT_str_offsets.0)
            == Some("str_offsets")
            && units[index]
                .root()
                .is_some_and(|root| root.value(DW_AT_str_offsets).is_some());
        needs.strings &= !names_header && !has_header_attribute;
        add_bases(&mut units[index], &needs);
        all.push(owners);
    }
    all
}

/// The label of a table of string offsets is at its first entry, and `DW_AT_str_offsets` points at its
/// header. If the unit names one of `tables` in that attribute, this moves the value back and returns true.
fn point_at_string_header(unit: &mut Unit, tables: &HashSet<Label>) -> bool {
    // The initial length, the version and the padding (§7.26).
    let header_size = unit.encoding.format.initial_length_size() + 4;
    let mut attributes = root_mut(unit)
        .into_iter()
        .flat_map(|root| &mut root.attributes);
    let Some(Attribute {
        value: Value::Offset(offset),
        ..
    }) = attributes.find(|attribute| attribute.name == DW_AT_str_offsets)
    else {
        return false;
    };
    let names_table = offset.plus.is_some_and(|label| tables.contains(&label));
    if names_table {
        *offset = offset.add(-i128::from(header_size));
    }
    names_table
}

/// Before DWARF 4, `DW_AT_high_pc` cannot be a length.
fn high_pcs_as_addresses(unit: &mut Unit) {
    for entry in unit.entries.iter_mut().flatten() {
        if let InfoEntry::Die(die) = entry
            && let Some(&Value::Address(low)) = die.value(DW_AT_low_pc)
            && let Some(high) = die
                .attributes
                .iter_mut()
                .find(|high| high.name == DW_AT_high_pc && high.form.is_none())
            && let Value::Constant(length) = high.value
            && let Some(bytes) = length.constant()
        {
            high.value = Value::Address(low.add(bytes).at(length.span));
        }
    }
}

fn add_bases(unit: &mut Unit, needs: &Needs) {
    unit.lines.is_stated |= needs.files;
    if unit.lines.is_stated && unit.kind != DW_UT_split_compile {
        add_missing(
            unit,
            DW_AT_stmt_list,
            Value::Offset(unit.lines.label.into()),
        );
    }
    if unit.encoding.version < 5
        && !unit.is_type()
        && let Some(id) = unit.id
        && let Some(added) = add_missing(unit, DW_AT_GNU_dwo_id, Value::Constant(id))
    {
        added.form = Some(DW_FORM_data8);
    }
    if unit.is_split() {
        return;
    }
    let addr_base = if unit.encoding.version < 5 {
        DW_AT_GNU_addr_base
    } else {
        DW_AT_addr_base
    };
    for (is_needed, name, label) in [
        (
            needs.strings,
            DW_AT_str_offsets_base,
            unit.string_offsets.label,
        ),
        (needs.addresses, addr_base, unit.addresses.label),
        (
            needs.ranges,
            DW_AT_rnglists_base,
            unit.range_lists.table.label,
        ),
        (
            needs.locations,
            DW_AT_loclists_base,
            unit.location_lists.table.label,
        ),
    ] {
        if is_needed {
            add_missing(unit, name, Value::Offset(label.into()));
        }
    }
}

fn root_mut(unit: &mut Unit) -> Option<&mut Die> {
    let mut entries = unit.entries.iter_mut().flatten();
    entries.find_map(|entry| match entry {
        InfoEntry::Die(die) => Some(&mut **die),
        _ => None,
    })
}

fn add_missing(unit: &mut Unit, name: DwAt, value: Value) -> Option<&mut Attribute> {
    let root = root_mut(unit)?;
    if root.value(name).is_some() {
        return None;
    }
    root.attributes.push(Attribute::new(name, value));
    root.attributes.last_mut()
}

impl Needs {
    fn of(unit: &Unit, vocabulary: &Vocabulary) -> Self {
        let mut needs = Self {
            strings: super::paths::are_indexed(&unit.lines),
            ..Self::default()
        };
        for attribute in unit.dies().flat_map(|die| &die.attributes) {
            match (
                &attribute.value,
                attribute.form.map(|form| vocabulary.standard_form(form)),
            ) {
                (Value::File(_), _) => needs.files = true,
                (Value::Raw(_), _) => {}
                (Value::Address(_), None) => needs.addresses |= unit.is_split(),
                (Value::List(Language::RangeList, _), None | Some(DW_FORM_sec_offset)) => {
                    needs.ranges |= unit.is_split()
                }
                (Value::Address(_), Some(form)) => needs.addresses |= form != DW_FORM_addr,
                (Value::String(_), Some(form)) => {
                    needs.strings |=
                        !matches!(form, DW_FORM_string | DW_FORM_strp | DW_FORM_line_strp)
                }
                (_, Some(DW_FORM_rnglistx)) => needs.ranges = true,
                (_, Some(DW_FORM_loclistx)) => needs.locations = true,
                _ => {}
            }
            if let Value::Expression(instructions)
            | Value::List(_, instructions)
            | Value::Opaque(instructions) = &attribute.value
            {
                needs.addresses |= indexes_addresses(instructions);
            }
            match &attribute.value {
                Value::List(Language::RangeList, entries) => needs.ranges |= indexes_lists(entries),
                Value::List(_, entries) => needs.locations |= indexes_lists(entries),
                _ => {}
            }
        }
        needs.ranges |= indexes_lists(&unit.range_lists.table.entries);
        needs.locations |= indexes_lists(&unit.location_lists.table.entries);
        needs.addresses |= [&unit.range_lists, &unit.location_lists]
            .iter()
            .any(|lists| indexes_addresses(&lists.table.entries));
        needs
    }
}

fn indexes_lists(entries: &[Instruction]) -> bool {
    (entries.iter()).any(|entry| entry.operation.operands.contains(&Kind::ListIndex))
}

fn indexes_addresses(instructions: &[Instruction]) -> bool {
    let mut operands = instructions.iter().flat_map(|instruction| {
        instruction
            .operation
            .operands
            .iter()
            .zip(&instruction.operands)
    });
    operands.any(|(kind, operand)| match operand {
        Operand::Number(_) => *kind == Kind::AddressIndex,
        Operand::Expression(inner) => indexes_addresses(inner),
        Operand::Raw(_) | Operand::Bytes(_) => false,
    })
}
