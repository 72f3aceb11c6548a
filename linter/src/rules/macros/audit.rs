//! The one walk over `.debug_macro` and `.debug_macinfo`. Each rule's file has the part of it
//! that finds that fault.

use std::collections::{BTreeMap, BTreeSet};

use gimli::SectionId::{self, DebugMacinfo, DebugMacro};
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_vocabulary::Class;

use super::imports::Imports;
use super::strings::Strings;
use super::table::Table;
use super::*;
use crate::file_context::{FileAnalysis, FileContext};
use crate::table_faults::{Fault, Faults};

pub struct Audit {
    pub faults: Faults,
}

/// What the rules know about the table under check.
pub struct Walk<'w, 'a> {
    pub units: &'w Units<'a>,
    pub table: &'w Table<'a>,
    pub imports: &'w Imports,
    /// Where the table starts in its section.
    pub base: usize,
    faults: &'w mut Faults,
}

impl<'w, 'a> Walk<'w, 'a> {
    /// The compilation unit that leads to a macro unit.
    pub fn owner(&self, unit: usize) -> Option<&'w Unit<'a>> {
        self.units.get(self.imports.reached_by[unit]?).ok()
    }

    /// A rule reports each macro unit once.
    pub fn add(&mut self, unit: usize, fault: Fault) {
        let start = self.base + self.table.units[unit].place.start;
        let fault = fault
            .of_unit(self.imports.reached_by[unit])
            .moved(self.base);
        self.faults.add(self.table.id, start, fault);
    }

    /// For a fault that one cause repeats in many macro units.
    pub fn add_once(&mut self, unit: usize, fault: Fault) {
        let fault = fault
            .of_unit(self.imports.reached_by[unit])
            .moved(self.base);
        self.faults.add(self.table.id, 0, fault);
    }
}

/// The attributes of a unit that lead to macros, each with its section and its value.
pub fn offsets(unit: &Unit<'_>) -> impl Iterator<Item = (gimli::DwAt, SectionId, u64)> {
    let attributes = [
        (gimli::DW_AT_macros, DebugMacro),
        (gimli::DW_AT_GNU_macros, DebugMacro),
        (gimli::DW_AT_macro_info, DebugMacinfo),
    ];
    let root = unit.root().entry();
    attributes.into_iter().filter_map(move |(name, id)| {
        let value = root?
            .value(name)
            .filter(|value| value.is(Class::Offset, unit.version()))?;
        Some((name, id, value.number))
    })
}

impl FileAnalysis for Audit {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (units, mut faults) = (file.units, Faults::default());
        for id in [DebugMacro, DebugMacinfo] {
            let section = file.section(id);
            if section.is_empty() {
                continue;
            }
            // In a package each unit has a part of the section to itself.
            let mut parts: BTreeMap<(usize, usize), Vec<(usize, u64)>> = BTreeMap::new();
            for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
                let part = unit.section(id);
                for (.., offset) in offsets(unit).filter(|it| it.1 == id && !part.is_empty()) {
                    let start = part.offset_from(section);
                    parts
                        .entry((start, start + part.len()))
                        .or_default()
                        .push((unit.index, offset));
                }
            }
            if parts.is_empty() {
                parts.insert((0, section.len()), Vec::new());
            }
            let (strings, mut checked) = (Strings::new(units), 0);
            let all_are_known = macro_unit_unused::all_users_are_known(file);
            for ((start, end), roots) in parts {
                // Parts that overlap are a fault of the package's index.
                if start >= checked {
                    let named: BTreeSet<usize> = roots
                        .iter()
                        .filter_map(|root| root.1.try_into().ok())
                        .collect();
                    let read = |with_indexes| {
                        Table::read(id, section.range(start..end), named.clone(), with_indexes)
                    };
                    let is_split =
                        |root: &(usize, u64)| units.get(root.0).is_ok_and(Unit::is_split);
                    let table = match id == DebugMacro && roots.iter().any(is_split) {
                        true => macro_strp_holds_index::best_reading(read, &strings),
                        false => read(false),
                    };
                    let imports = Imports::new(&table, &roots);
                    let mut walk = Walk {
                        units,
                        table: &table,
                        imports: &imports,
                        base: start,
                        faults: &mut faults,
                    };
                    check(&mut walk, &roots, &strings, all_are_known);
                    checked = end;
                }
            }
        }
        Self { faults }
    }
}

fn check<'a>(
    walk: &mut Walk<'_, 'a>,
    roots: &[(usize, u64)],
    strings: &Strings<'a>,
    all_users_are_known: bool,
) {
    let before = walk.faults.count();
    macro_offset_invalid::find(walk.units, walk.table, roots, walk.faults);
    macro_unit_malformed::find(walk);
    macro_import_invalid::find(walk);
    macro_import_unresolved::find(walk);
    macro_import_cycle::find(walk);
    // A wrong offset leaves the unit that was meant unused.
    if all_users_are_known && walk.faults.count() == before {
        macro_unit_unused::find(walk);
    }
    macro_strp_holds_index::find(walk);
    for unit in 0..walk.table.units.len() {
        let before = walk.faults.count();
        macro_string_invalid::find(walk, unit, strings);
        // An operand of the wrong size shows first as a wrong string, and spoils all that follows.
        if walk.faults.count() > before {
            continue;
        }
        macro_text_malformed::find(walk, unit, strings);
        macro_file_invalid::find(walk, unit);
        macro_files_unbalanced::find(walk, unit);
    }
}
