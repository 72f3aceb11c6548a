//! The one walk over the four sections of public names, which calls each rule's `find`.

use std::collections::HashSet;

use gimli::SectionId::DebugStr;
use opdwarf_dwarf::tables::public_names::SECTIONS;

use super::budget::WorkBudget;
use super::pubnames_malformed::{malformed, read_set};
use super::split_units::SplitUnits;
use super::{
    pubnames_entry_dangling, pubnames_not_external, pubnames_unit_invalid, pubnames_unit_repeated,
};
use crate::contributions::{checked_contributions, unit_at};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;
use crate::rule::Rule;
use crate::table_faults::Faults;
use crate::tree::Tree;

struct PublicNameFaults(Faults);

pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<PublicNameFaults>()
        .0
        .report(rule, file, report);
}

impl FileAnalysis for PublicNameFaults {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut faults = Faults::default();
        let size: usize = SECTIONS.iter().map(|&id| file.section(id).len()).sum();
        if size == 0 {
            return Self(faults);
        }
        let units = file.units;
        let budget = WorkBudget::new(size + file.size() + file.section(DebugStr).len());
        let units_are_sound = file.sound_summaries().is_some();
        let mut sets = Vec::new();
        for id in SECTIONS {
            let mut seen = HashSet::new();
            for contribution in checked_contributions(file.section(id)) {
                let (start, set) = match contribution {
                    Ok(contribution) => (contribution.start, read_set(id, contribution)),
                    Err((start, cause)) => (start, Err(malformed(start, &cause))),
                };
                let (set, early_end) = match set {
                    Ok(read) => read,
                    Err(damage) => {
                        faults.add(id, start, damage);
                        continue;
                    }
                };
                let unit = unit_at(units, set.header.debug_info_offset.value);
                if let Some(fault) = early_end {
                    faults.add(id, 0, fault.of_unit(unit));
                }
                if !units_are_sound {
                    continue;
                }
                let fault = pubnames_unit_invalid::find(units, &set, unit)
                    .or_else(|| pubnames_unit_repeated::find(&set, &mut seen));
                match (fault, unit) {
                    (Some(fault), _) => faults.add(id, 0, fault.of_unit(unit)),
                    (None, unit) => sets.extend(unit.map(|unit| (unit, set))),
                }
            }
        }
        let split_units = SplitUnits::new(units);
        let has_type_units = split_units
            .all()
            .any(|units| (0..units.count()).any(|unit| units.is_type_unit(unit)));
        sets.sort_by_key(|&(unit, _)| unit);
        for group in sets.chunk_by(|a, b| a.0 == b.0) {
            let index = group[0].0;
            let Some((units, unit)) = split_units.open(index) else {
                continue;
            };
            let tree = Tree::parse(&unit);
            if tree.damage.is_some() {
                continue;
            }
            for (_, set) in group {
                let mut found = Vec::new();
                pubnames_entry_dangling::find(set, &tree, has_type_units, &mut found);
                if found.is_empty() {
                    pubnames_not_external::find(set, &tree, units, &budget, &mut found);
                }
                for fault in found {
                    faults.add(set.header.section, 0, fault.of_unit(Some(index)));
                }
            }
        }
        if let Some((_, set)) = sets.first() {
            budget.note_gap(file, set.header.section);
        }
        Self(faults)
    }
}
