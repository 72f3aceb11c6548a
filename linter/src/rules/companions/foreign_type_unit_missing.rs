use std::collections::HashSet;

use gimli::SectionId;
use opdwarf_dwarf::tables::contributions::contributions;
use opdwarf_dwarf::tables::name_index::NameIndex;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "foreign-type-unit-missing",
    severity: Severity::Warning,
    summary: "A name index lists a foreign type unit that none of the split files has.",
    why: "LLDB looks the type up by that signature, and drops the index's entries for it.",
    details: "Each name index gives one finding. Nothing is reported unless every skeleton has \
        its split unit, and every unit's header decodes.",
    reference: "DWARF 5 §6.1.1.4.4",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let mut indexes = contributions(file.section(SectionId::DebugNames))
        .filter_map(|contribution| NameIndex::read(contribution.ok()?).ok())
        .filter(|index| !index.foreign_type_units.is_empty())
        .peekable();
    let Some(known) = indexes.peek().and_then(|_| split_type_signatures(file)) else {
        return;
    };
    for index in indexes {
        let signatures = index.foreign_type_units.iter().map(|field| field.value);
        let mut missing = signatures.filter(|signature| !known.contains(signature));
        if let Some(first) = missing.next() {
            let message = match missing.count() {
                0 => format!("no split file has the type unit {first:#018x}"),
                more => format!("no split file has the type unit {first:#018x}, or {more} more"),
            };
            report.at(SectionId::DebugNames, index.start, message);
        }
    }
}

/// The signatures of all split type units. None if there are no split files, or one cannot be read.
fn split_type_signatures(file: &FileContext<'_, '_>) -> Option<HashSet<u64>> {
    let files = file.units.split_files();
    let mut known = HashSet::new();
    for split in files {
        let units = split.units().ok()?;
        if split
            .skeletons
            .iter()
            .any(|skeleton| split.pair(skeleton).is_err())
        {
            return None;
        }
        for index in 0..units.count() {
            let header = units.header(index).ok()?;
            if header.is_type_unit() {
                known.extend(header.id);
            }
        }
    }
    (!files.is_empty()).then_some(known)
}
