//! The one walk over `.debug_macro` and `.debug_macinfo`, which calls each rule's `find`.

use std::collections::{BTreeMap, BTreeSet};

use gimli::SectionId::{self, DebugMacinfo, DebugMacro};
use opdwarf_dwarf::meaning::Unit;

use super::context::{MacroContext, macro_offsets};
use super::imports::Imports;
use super::section::MacroSection;
use super::strings::MacroStrings;
use super::{
    macro_file_invalid, macro_files_unbalanced, macro_import_cycle, macro_import_invalid,
    macro_import_unresolved, macro_offset_invalid, macro_string_invalid, macro_strp_holds_index,
    macro_text_malformed, macro_unit_malformed, macro_unit_unused,
};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;
use crate::rule::Rule;
use crate::table_faults::Faults;

struct MacroFaults(Faults);

pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<MacroFaults>().0.report(rule, file, report);
}

impl FileAnalysis for MacroFaults {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut faults = Faults::default();
        for id in [DebugMacro, DebugMacinfo] {
            if !file.section(id).is_empty() {
                check_section(file, id, &mut faults);
            }
        }
        Self(faults)
    }
}

fn check_section(file: &FileContext<'_, '_>, id: SectionId, faults: &mut Faults) {
    let (units, whole) = (file.units, file.section(id));
    // In a package, each unit has a contribution of its own, from which its offsets count.
    let mut roots_by_contribution: BTreeMap<(usize, usize), Vec<(usize, u64)>> = BTreeMap::new();
    for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
        let range = units.contribution(unit.index, id).unwrap_or(0..whole.len());
        for (_, section, offset) in macro_offsets(unit) {
            if section == id && !range.is_empty() {
                let roots = roots_by_contribution.entry((range.start, range.end));
                roots.or_default().push((unit.index, offset));
            }
        }
    }
    if roots_by_contribution.is_empty() {
        roots_by_contribution.insert((0, whole.len()), Vec::new());
    }
    let strings = MacroStrings::new(units);
    let all_users_are_known = macro_unit_unused::all_users_are_known(file);
    for ((start, end), roots) in roots_by_contribution {
        let offsets = roots
            .iter()
            .filter_map(|&(_, offset)| offset.try_into().ok());
        let known_starts = BTreeSet::from_iter(offsets);
        let read = |strp_holds_index| {
            MacroSection::read(
                id,
                whole.range(start..end),
                known_starts.clone(),
                strp_holds_index,
            )
        };
        let is_split = |&(unit, _): &(usize, u64)| units.get(unit).is_ok_and(Unit::is_split);
        let section = if id == DebugMacro && roots.iter().any(is_split) {
            macro_strp_holds_index::best_reading(read, &strings)
        } else {
            read(false)
        };
        let mut context = MacroContext {
            units,
            section: &section,
            imports: &Imports::new(&section, &roots),
            base: start,
            faults,
        };
        run_rules(&mut context, &roots, &strings, all_users_are_known);
    }
}

/// `roots` has the index of each compilation unit, with the offset of its macro unit.
fn run_rules<'a>(
    context: &mut MacroContext<'_, 'a>,
    roots: &[(usize, u64)],
    strings: &MacroStrings<'a>,
    all_users_are_known: bool,
) {
    let before = context.faults.count();
    macro_offset_invalid::find(context.units, context.section, roots, context.faults);
    macro_unit_malformed::find(context);
    macro_import_invalid::find(context);
    macro_import_unresolved::find(context);
    macro_import_cycle::find(context);
    // A wrong offset leaves the unit that was meant unused.
    if all_users_are_known && context.faults.count() == before {
        macro_unit_unused::find(context);
    }
    macro_strp_holds_index::find(context);
    for unit in 0..context.section.units.len() {
        let before = context.faults.count();
        macro_string_invalid::find(context, unit, strings);
        // An operand of the wrong size shows first as a wrong string, and spoils all that follows.
        if context.faults.count() > before {
            continue;
        }
        macro_text_malformed::find(context, unit, strings);
        macro_file_invalid::find(context, unit);
        macro_files_unbalanced::find(context, unit);
    }
}
