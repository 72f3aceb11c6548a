//! The one walk over `.debug_names`. Each rule's file has the part of it that finds that fault.

use std::collections::HashSet;

use gimli::SectionId::{DebugNames, DebugStr};
use opdwarf_dwarf::meaning::{Unit, Units};

use super::budget::Budget;
use super::index::Index;
use super::name_index_malformed::malformed;
use super::pool::{IndexEntry, Pool};
use super::split_units::SplitUnits;
use super::unit_lists::{Home, UnitLists};
use super::*;
use crate::contributions::contributions;
use crate::file_context::{FileAnalysis, FileContext};
use crate::table_faults::{Fault, Faults};
use crate::tree::Tree;

pub struct Audit {
    pub faults: Faults,
}

/// What the rules know about the index under check.
pub struct Walk<'w, 'a> {
    pub file: &'w FileContext<'w, 'a>,
    pub index: &'w Index<'a>,
    pub lists: &'w UnitLists,
    pub pool: &'w Pool<'a>,
    pub budget: &'w Budget,
}

/// A unit's DIEs, with the entries that name them.
pub struct Indexed<'u, 'a> {
    /// The unit of this file that it is, or whose split file holds it.
    pub listed: usize,
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub tree: &'u Tree<'u, 'a>,
    pub entries: Vec<&'u IndexEntry>,
}

impl Indexed<'_, '_> {
    /// The offset in the unit that an entry names.
    pub fn die_offset(&self, entry: &IndexEntry) -> Option<u64> {
        let start = if entry.die_offset_is_absolute {
            self.unit.header.start
        } else {
            0
        };
        Some(entry.die_offset?.wrapping_sub(start as u64))
    }
}

/// What goes on from one index to the next.
struct Auditor<'f, 'a> {
    file: &'f FileContext<'f, 'a>,
    budget: Budget,
    units_are_sound: bool,
    in_types: Vec<(u64, usize)>,
    /// By unit, the index that lists it first.
    listed_by: Vec<Option<usize>>,
    /// Every index has a header and lists that can be trusted.
    lists_are_sound: bool,
    split_units: SplitUnits<'f, 'a>,
    /// The units whose DIEs have been looked at, by where they lie in memory.
    visited: HashSet<*const u8>,
    /// Entries for a name that the DIE leaves out. They spoil no other check.
    unstated: Vec<Fault>,
}

impl FileAnalysis for Audit {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (section, mut faults) = (file.section(DebugNames), Faults::default());
        if section.is_empty() {
            return Self { faults };
        }
        let mut auditor = Auditor {
            file,
            budget: Budget::new(section.len() + file.section(DebugStr).len() + file.size()),
            units_are_sound: file.sound_summaries().is_some(),
            in_types: UnitLists::in_types(file.units),
            listed_by: vec![None; file.units.count()],
            lists_are_sound: true,
            split_units: SplitUnits::new(file.units),
            visited: HashSet::new(),
            unstated: Vec::new(),
        };
        for contribution in contributions(section) {
            let index = contribution.and_then(|it| {
                let start = it.start;
                Index::read(section, it).map_err(|cause| (start, cause))
            });
            match index {
                Ok(index) => {
                    let found = auditor.check(&index);
                    found
                        .into_iter()
                        .for_each(|fault| faults.add(DebugNames, index.start, fault));
                    for fault in auditor.unstated.drain(..) {
                        faults.add(DebugNames, 0, fault);
                    }
                }
                Err((start, cause)) => {
                    auditor.lists_are_sound = false;
                    faults.add(DebugNames, start, malformed(start, &cause));
                }
            }
        }
        auditor.budget.note_gap(file, DebugNames);
        if auditor.lists_are_sound && auditor.units_are_sound {
            name_index_omits_unit::find(file, &auditor.listed_by, &mut faults);
        }
        Self { faults }
    }
}

impl<'a> Auditor<'_, 'a> {
    /// Each step needs the one before it to be sound, so that one fault is not reported twice.
    fn check(&mut self, index: &Index<'a>) -> Vec<Fault> {
        let (file, mut found) = (self.file, Vec::new());
        let lists = UnitLists::new(index, file.units, &self.in_types);
        let abbreviations = match abbreviations::read(index) {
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

        let mut pool = Pool::new(index, file.section(DebugStr).slice(), &self.budget);
        let can_decode =
            name_index_abbreviation_invalid::find(file, index, &abbreviations, &mut found);
        if can_decode && let Err(damage) = pool.read_entries(index, &abbreviations, &self.budget) {
            found.push(damage);
            return found;
        }
        let before = found.len();
        name_index_hash_wrong::find(index, &pool.names, &mut found);
        let hashes_are_right = found.len() == before;
        name_index_name_invalid::find(file, &pool.names, hashes_are_right, &mut found);
        let names_are_sound = found.len() == before;

        let walk = Walk {
            file,
            index,
            lists: &lists,
            pool: &pool,
            budget: &self.budget,
        };
        let mut omitted = Vec::new();
        if lists_are_sound {
            name_index_entry_dangling::find_in_index(&walk, &mut found);
            name_index_split_unit_unreachable::find(&walk, &mut found);
            let expected = name_index_omits_die::Expected::new(&walk);
            each_unit(&walk, &self.split_units, &mut self.visited, |indexed| {
                name_index_entry_dangling::find_in_unit(&walk, indexed, &mut found);
                name_index_entry_mismatch::find(
                    &walk,
                    indexed,
                    names_are_sound,
                    &mut found,
                    &mut self.unstated,
                );
                if let Some(expected) = expected.as_ref().filter(|_| found.is_empty()) {
                    expected.find(&walk, indexed, &mut omitted);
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
    walk: &Walk<'_, 'a>,
    split_units: &SplitUnits<'_, 'a>,
    visited: &mut HashSet<*const u8>,
    mut visit: impl FnMut(&Indexed<'_, 'a>),
) {
    let entries = walk.pool.entries.iter();
    let entries = entries.filter_map(|entry| {
        Some((
            walk.lists.home(walk.file.units, walk.index, entry)?,
            Some(entry),
        ))
    });
    let listed = walk.lists.units().map(|unit| (Home::Local(unit), None));
    let mut all: Vec<_> = entries.chain(listed).collect();
    all.sort_by_key(|&(home, _)| home);
    for group in all
        .chunk_by(|a, b| a.0 == b.0)
        .take_while(|_| !walk.budget.is_spent())
    {
        let (listed, opened) = match group[0].0 {
            Home::Local(unit) => (unit, split_units.open(unit)),
            Home::Foreign {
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
            visit(&Indexed {
                listed,
                units,
                unit: &unit,
                tree: &tree,
                entries,
            });
        }
    }
}
