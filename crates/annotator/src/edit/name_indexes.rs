//! Brings `.debug_names` (§6.1.1) and the tables of public names (DWARF 4 §6.1.1) up to date.

use std::collections::HashMap;
use std::rc::Rc;

use gimli::SectionId::{DebugGnuPubNames, DebugInfo, DebugNames, DebugPubNames, DebugStr};
use gimli::constants::*;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::contributions::{Contribution, contributions};
use opdwarf_dwarf::tables::field_array::FieldArray;
use opdwarf_dwarf::tables::name_index::{NameAbbreviation, NameIndex};
use opdwarf_dwarf::tables::public_names::{self, PublicNameSet};
use opdwarf_dwarf::{Cursor, Field};
use opdwarf_importer::recovered::Subprogram;
use opdwarf_producer::pieces::{self, Datum, IndexedName, IndexedParent, NameEntry};

use super::splices::Edits;
use crate::anchor::{Anchor, Place, Word, Writer};
use crate::error::Cause;

/// GNU's flags for a function, and the bit that makes it local to its unit.
const GNU_FUNCTION: u64 = 0x30;
const GNU_STATIC: u64 = 0x80;

/// One name of a new DIE that has code.
pub struct NewName {
    pub name: Vec<u8>,
    pub tag: DwTag,
    pub die: Place,
}

/// What one unit's indexes lack.
#[derive(Default)]
pub struct NewNames {
    pub with_code: Vec<NewName>,
    pub abstract_instances: Vec<(Place, Rc<Subprogram>)>,
}

/// The units whose DIEs have changed, by their offsets in `.debug_info`.
pub type ChangedUnits = HashMap<usize, NewNames>;

/// Every contribution to a section.
pub fn tables<'a>(units: &Units<'a>, id: gimli::SectionId) -> Result<Vec<Contribution<'a>>, Cause> {
    let all = contributions(units.section(id)).collect::<Result<_, _>>();
    all.map_err(|bad| {
        format!(
            "the table at {}+{:#x} cannot be read: {}",
            id.name(),
            bad.start,
            bad.cause
        )
        .into()
    })
}

/// Encodes again each index that lists a changed unit. In any other, only the units' offsets change.
pub fn update_name_indexes(
    units: &Units<'_>,
    changed: &ChangedUnits,
    writer: &mut Writer,
    edits: &mut Edits,
) -> Result<(), Cause> {
    for table in tables(units, DebugNames)? {
        let in_index =
            |cause: Cause| format!("the index at .debug_names+{:#x}: {}", table.start, cause.0);
        let index = NameIndex::read(table).map_err(|error| in_index(error.into()))?;
        let is_changed = |unit: Field| changed.contains_key(&(unit.value as usize));
        if index.compile_units.iter().any(is_changed) {
            let new = updated(&index, units, changed, edits).map_err(in_index)?;
            edits.replace(
                DebugNames,
                table.start..table.end(),
                writer.name_index(&new)?,
            );
            continue;
        }
        for unit in index
            .compile_units
            .iter()
            .chain(index.local_type_units.iter())
        {
            edits.note_offset(
                (DebugNames.name(), unit.place),
                (DebugInfo, unit.value as usize),
                None,
            );
        }
    }
    Ok(())
}

fn updated(
    index: &NameIndex<'_>,
    units: &Units<'_>,
    changed: &ChangedUnits,
    edits: &mut Edits,
) -> Result<pieces::NameIndex<Word>, Cause> {
    let offsets = |units: FieldArray<'_>| {
        let offset = |unit: Field| Anchor::InSection(Place::die(unit.value as usize)).into();
        units.iter().map(offset).collect()
    };
    let mut new = pieces::NameIndex {
        format: index.format,
        augmentation: index.augmentation.to_vec(),
        compile_units: offsets(index.compile_units),
        local_type_units: offsets(index.local_type_units),
        foreign_type_units: index
            .foreign_type_units
            .iter()
            .map(|unit| unit.value)
            .collect(),
        names: Vec::new(),
        entries: Vec::new(),
    };
    let mut by_text = copy_entries(index, units, changed, &mut new)?;
    for (position, unit) in (0..).zip(index.compile_units.iter()) {
        let unit = unit.value as usize;
        for NewName { name, tag, die } in
            changed.get(&unit).iter().flat_map(|names| &names.with_code)
        {
            let row = *by_text.entry(name.clone()).or_insert_with(|| {
                new.names.push(IndexedName {
                    hash: hash(name),
                    string: edits.string(DebugStr, name),
                    entries: Vec::new(),
                });
                new.names.len() - 1
            });
            new.names[row].entries.push(new.entries.len());
            new.entries.push(NameEntry {
                tag: *tag,
                compile_unit: (index.compile_units.len() > 1).then_some(position),
                type_unit: None,
                die_offset: Anchor::InUnit { unit, die: *die }.into(),
                parent: IndexedParent::Unknown,
            });
        }
    }
    Ok(new)
}

fn hash(name: &[u8]) -> u32 {
    gimli::case_folding_djb_hash(&String::from_utf8_lossy(name))
}

/// Copies the names and entries of `index` to `new`. Returns each name's position there.
fn copy_entries(
    index: &NameIndex<'_>,
    units: &Units<'_>,
    changed: &ChangedUnits,
    new: &mut pieces::NameIndex<Word>,
) -> Result<HashMap<Vec<u8>, usize>, Cause> {
    let (mut cursor, mut abbreviations) = (index.abbreviations, HashMap::new());
    while let Some(abbreviation) = NameAbbreviation::read(&mut cursor)? {
        let known = [
            DW_IDX_compile_unit,
            DW_IDX_type_unit,
            DW_IDX_die_offset,
            DW_IDX_parent,
        ];
        if let Some((name, _)) = abbreviation
            .attributes
            .iter()
            .find(|(name, _)| !known.contains(name))
        {
            return Err(format!("its entries have {name}, which would be lost").into());
        }
        abbreviations.insert(abbreviation.code, abbreviation);
    }
    let (mut by_text, mut by_offset, mut parents) = (HashMap::new(), HashMap::new(), Vec::new());
    for (row, (string, series)) in index
        .string_offsets
        .iter()
        .zip(index.entry_offsets.iter())
        .enumerate()
    {
        let text = Cursor::at(units.section(DebugStr), string.value as usize).read_string()?;
        by_text.insert(text.to_vec(), row);
        let mut cursor = index
            .entries_at(series.value)
            .ok_or("a name's entries lie outside it")?;
        let (mut entries, mut has_parent) = (Vec::new(), false);
        while let Some(entry) = index.read_entry(&mut cursor, |code| {
            (abbreviations.get(&code))
                .inspect(|abbreviation| has_parent = abbreviation.has(DW_IDX_parent))
        })? {
            let offset = entry.die_offset.filter(|_| !entry.die_offset_is_absolute);
            let (Some(offset), false) = (offset, entry.parent_is_constant) else {
                return Err("its entries are not in the forms that LLVM writes".into());
            };
            let unit = index
                .compile_units
                .get(entry.compile_unit.unwrap_or(0) as usize);
            let die_offset = match unit.map(|unit| unit.value as usize) {
                Some(unit) if entry.type_unit.is_none() && changed.contains_key(&unit) => {
                    let die = Place::die(unit.saturating_add(offset as usize));
                    Anchor::InUnit { unit, die }.into()
                }
                _ => Word::constant(offset),
            };
            by_offset.insert(
                (entry.place.start - index.entry_pool.offset()) as u64,
                new.entries.len(),
            );
            parents.extend(entry.parent.map(|parent| (new.entries.len(), parent)));
            entries.push(new.entries.len());
            new.entries.push(NameEntry {
                tag: entry.tag,
                compile_unit: entry.compile_unit,
                type_unit: entry.type_unit,
                die_offset,
                parent: if has_parent {
                    IndexedParent::NotIndexed
                } else {
                    IndexedParent::Unknown
                },
            });
        }
        new.names.push(IndexedName {
            hash: index
                .hashes
                .get(row)
                .map_or_else(|| hash(text), |hash| hash.value as u32),
            string: Anchor::InSection(Place::Old(DebugStr, string.value as usize)).into(),
            entries,
        });
    }
    for (child, parent) in parents {
        let parent = by_offset
            .get(&parent)
            .ok_or("an entry's parent is no entry")?;
        new.entries[child].parent = IndexedParent::Entry(*parent);
    }
    Ok(by_text)
}

/// Notes the offsets in every set of public names or types, and adds the new abstract instances.
pub fn update_public_names(
    units: &Units<'_>,
    changed: &ChangedUnits,
    writer: &mut Writer,
    edits: &mut Edits,
) -> Result<(), Cause> {
    for id in public_names::SECTIONS {
        for table in tables(units, id)? {
            let set = PublicNameSet::read(id, table)?;
            let (unit, size) = (
                set.debug_info_offset.value as usize,
                usize::from(set.format.word_size()),
            );
            let field = |start: usize| (id.name(), start..start + size);
            edits.note_offset(
                field(set.debug_info_offset.place.start),
                (DebugInfo, unit),
                None,
            );
            let Some(new) = changed.get(&unit) else {
                continue;
            };
            let in_unit = |offset: u64| (DebugInfo, unit.saturating_add(offset as usize));
            edits.note_offset(
                field(set.debug_info_offset.place.end),
                in_unit(set.debug_info_length),
                Some(unit),
            );
            let mut cursor = set.names;
            while let Some(name) = set.read_name(&mut cursor)? {
                edits.note_offset(field(name.offset), in_unit(name.die_offset), Some(unit));
            }
            if matches!(id, DebugPubNames | DebugGnuPubNames) {
                let fields = public_functions(new, unit, (size, id == DebugGnuPubNames));
                edits.insert(id, cursor.offset() - size, None, writer.fields(&fields)?);
                edits.note_length(id, table.start..table.end(), set.format);
            }
        }
    }
    Ok(())
}

/// The entries for a unit's new abstract instances. A C++ function is left out, since its entry would
/// need the names of its namespaces.
fn public_functions(
    new: &NewNames,
    unit: usize,
    (offset_size, has_flags): (usize, bool),
) -> Vec<(DwForm, Datum<Anchor>)> {
    let form = if offset_size == 8 {
        DW_FORM_data8
    } else {
        DW_FORM_data4
    };
    let mut fields = Vec::new();
    for (die, function) in &new.abstract_instances {
        if let (Some(name), None) = (&function.name, &function.linkage_name) {
            fields.push((form, Datum::Word(Anchor::InUnit { unit, die: *die }.into())));
            let flags = GNU_FUNCTION | if function.is_external { 0 } else { GNU_STATIC };
            fields.extend(has_flags.then_some((DW_FORM_data1, Datum::Constant(flags))));
            fields.push((DW_FORM_string, Datum::String(name.clone().into())));
        }
    }
    fields
}
