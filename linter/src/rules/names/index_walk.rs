//! The one walk over `.debug_names`, which calls each rule's `find`.

use std::collections::HashSet;

use gimli::SectionId::{DebugNames, DebugStr};
use opdwarf_dwarf::tables::name_index::NameIndex;

use super::budget::WorkBudget;
use super::context::{IndexContext, IndexedUnit};
use super::name_table::NameTable;
use super::split_units::SplitUnits;
use super::unit_lists::{EntryUnit, UnitLists};
use super::{
    name_index_abbreviation_invalid, name_index_entry_dangling, name_index_entry_mismatch,
    name_index_hash_wrong, name_index_malformed, name_index_name_invalid, name_index_omits_die,
    name_index_omits_unit, name_index_split_unit_unreachable, name_index_unit_invalid,
    name_index_unit_repeated, name_index_without_hash_table,
};
use crate::contributions::checked_contributions;
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;
use crate::rule::Rule;
use crate::table_faults::{Fault, Faults};
use crate::tree::Tree;

struct NameIndexFaults(Faults);

pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<NameIndexFaults>()
        .0
        .report(rule, file, report);
}

/// The state that is kept from one index to the next.
struct IndexWalk<'f, 'a> {
    file: &'f FileContext<'f, 'a>,
    budget: WorkBudget,
    units_are_sound: bool,
    debug_types_units: Vec<(u64, usize)>,
    /// For each unit, the offset of the first index that lists it.
    listed_by: Vec<Option<usize>>,
    /// Whether every index so far has a header and lists that can be trusted.
    lists_are_sound: bool,
    split_units: SplitUnits<'f, 'a>,
    /// The units whose DIEs have been checked. Their addresses in memory tell split files apart.
    visited: HashSet<*const u8>,
    /// Entries for a linkage name that the DIE omits. They make one finding for the whole file, and
    /// hide no other.
    notes_for_file: Vec<Fault>,
}

impl FileAnalysis for NameIndexFaults {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (section, mut faults) = (file.section(DebugNames), Faults::default());
        if section.is_empty() {
            return Self(faults);
        }
        let mut walk = IndexWalk {
            file,
            budget: WorkBudget::new(section.len() + file.section(DebugStr).len() + file.size()),
            units_are_sound: file.sound_summaries().is_some(),
            debug_types_units: UnitLists::debug_types_units(file.units),
            listed_by: vec![None; file.units.count()],
            lists_are_sound: true,
            split_units: SplitUnits::new(file.units),
            visited: HashSet::new(),
            notes_for_file: Vec::new(),
        };
        for contribution in checked_contributions(section) {
            let index = contribution.and_then(|contribution| {
                let cause = match NameIndex::read(contribution) {
                    Ok(index) if file.allows_table_version(index.version) => return Ok(index),
                    Ok(index) => format!("its version is {}, which no unit has", index.version),
                    Err(error) => error.to_string(),
                };
                Err((contribution.start, cause))
            });
            match index {
                Ok(index) => {
                    for fault in walk.check(&index) {
                        faults.add(DebugNames, index.start, fault);
                    }
                    for fault in walk.notes_for_file.drain(..) {
                        faults.add(DebugNames, 0, fault);
                    }
                }
                Err((start, cause)) => {
                    walk.lists_are_sound = false;
                    faults.add(
                        DebugNames,
                        start,
                        name_index_malformed::malformed(start, &cause),
                    );
                }
            }
        }
        walk.budget.note_gap(file, DebugNames);
        if walk.lists_are_sound && walk.units_are_sound {
            name_index_omits_unit::find(file, &walk.listed_by, &mut faults);
        }
        Self(faults)
    }
}

impl<'a> IndexWalk<'_, 'a> {
    /// Each step needs the one before it to be sound, so that one fault is not reported twice.
    fn check(&mut self, index: &NameIndex<'a>) -> Vec<Fault> {
        let (file, mut found) = (self.file, Vec::new());
        let lists = UnitLists::new(index, file.units, &self.debug_types_units);
        let abbreviations = match name_index_malformed::read_abbreviations(index) {
            Ok(abbreviations) => abbreviations,
            Err(damage) => {
                // A wrong count in the header moves every part, and shows here first.
                self.lists_are_sound = false;
                return vec![damage];
            }
        };
        if self.units_are_sound {
            name_index_unit_invalid::find(index, &lists, &mut found);
            name_index_unit_repeated::find(index, &lists, &mut self.listed_by, &mut found);
        }
        let lists_are_sound = self.units_are_sound && found.is_empty();
        self.lists_are_sound &= lists_are_sound && !lists.are_ambiguous;

        let mut table = NameTable::new(index, file.section(DebugStr).slice(), &self.budget);
        let can_decode =
            name_index_abbreviation_invalid::find(file, index, &abbreviations, &mut found);
        if can_decode
            && let Err(damage) =
                name_index_malformed::read_entries(&mut table, index, &abbreviations, &self.budget)
        {
            found.push(damage);
            return found;
        }
        let before = found.len();
        name_index_hash_wrong::find(index, &table.names, &mut found);
        let hashes_are_right = found.len() == before;
        name_index_name_invalid::find(file, &table.names, hashes_are_right, &mut found);
        let names_are_sound = found.len() == before;

        let context = IndexContext {
            file,
            index,
            lists: &lists,
            table: &table,
            budget: &self.budget,
        };
        let mut omitted = Vec::new();
        if lists_are_sound {
            name_index_entry_dangling::find_in_index(&context, &mut found);
            name_index_split_unit_unreachable::find(&context, &mut found);
            let expected = name_index_omits_die::IndexedNames::new(&context);
            each_unit(&context, &self.split_units, &mut self.visited, |indexed| {
                name_index_entry_dangling::find_in_unit(&context, indexed, &mut found);
                name_index_entry_mismatch::find(
                    &context,
                    indexed,
                    names_are_sound,
                    &mut found,
                    &mut self.notes_for_file,
                );
                if found.is_empty()
                    && let Some(expected) = &expected
                {
                    expected.find(&context, indexed, &mut omitted);
                }
            });
        }
        if found.is_empty() && !self.budget.is_spent() {
            found = omitted;
        }
        found.extend(name_index_without_hash_table::find(index));
        found
    }
}

/// Parses the index's units one at a time, so that a large one needs little memory.
fn each_unit<'a>(
    context: &IndexContext<'_, 'a>,
    split_units: &SplitUnits<'_, 'a>,
    visited: &mut HashSet<*const u8>,
    mut visit: impl FnMut(&IndexedUnit<'_, 'a>),
) {
    let entries = context.table.entries.iter();
    let entries = entries.filter_map(|entry| {
        Some((
            context
                .lists
                .unit_of_entry(context.file.units, context.index, entry)?,
            Some(entry),
        ))
    });
    let listed = context
        .lists
        .units()
        .map(|unit| (EntryUnit::Local(unit), None));
    let mut all: Vec<_> = entries.chain(listed).collect();
    all.sort_by_key(|&(unit, _)| unit);
    for group in all
        .chunk_by(|a, b| a.0 == b.0)
        .take_while(|_| !context.budget.is_spent())
    {
        let (listed, opened) = match group[0].0 {
            EntryUnit::Local(unit) => (unit, split_units.open(unit)),
            EntryUnit::Foreign {
                skeleton,
                signature,
            } => (skeleton, split_units.open_type_unit(skeleton, signature)),
        };
        // Later indexes were made for their own copies of a type unit, which the linker dropped.
        let Some((units, unit)) = opened.filter(|(_, unit)| visited.insert(unit.bytes.as_ptr()))
        else {
            continue;
        };
        let tree = Tree::parse(&unit);
        if tree.damage.is_none() {
            let entries = group.iter().filter_map(|&(_, entry)| entry).collect();
            visit(&IndexedUnit {
                listed,
                units,
                unit: &unit,
                tree: &tree,
                entries,
            });
        }
    }
}
