use std::collections::HashSet;

use gimli::SectionId;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "foreign-type-unit-missing",
    severity: Severity::Warning,
    summary: "A name index lists a foreign type unit that none of the split files has.",
    why: "LLDB looks the type up by that signature, and drops the index's entries for it.",
    details: "Each name index gives one finding. Nothing is reported unless every skeleton has \
        its split unit, and every unit's header decodes.",
    reference: "DWARF 5 §6.1.1.4.4",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let headers = gimli::DebugNames::from(file.section(SectionId::DebugNames)).headers();
    let mut indexes = (headers.map_while(Result::ok))
        .filter(|header| header.foreign_type_unit_count() > 0)
        .peekable();
    let Some(known) = indexes.peek().and_then(|_| signatures(file)) else {
        return;
    };
    for (offset, index) in indexes.filter_map(|it| Some((it.offset().0, it.index().ok()?))) {
        let mut missing = (0..index.foreign_type_unit_count())
            .filter_map(|number| Some(index.foreign_type_unit(number).ok()?.0))
            .filter(|signature| !known.contains(signature));
        if let Some(first) = missing.next() {
            let message = match missing.count() {
                0 => format!("no split file has the type unit {first:#018x}"),
                more => format!("no split file has the type unit {first:#018x}, or {more} more"),
            };
            report.at(SectionId::DebugNames, offset, message);
        }
    }
}

/// Those of all split type units. None if there are no split files, or some unit may be hidden.
fn signatures(file: &FileContext<'_, '_>) -> Option<HashSet<u64>> {
    let files = file.units.split_files();
    let mut known = HashSet::new();
    for split in files {
        let units = split.units().ok()?;
        if split.skeletons.iter().any(|it| split.pair(it).is_err()) {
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
