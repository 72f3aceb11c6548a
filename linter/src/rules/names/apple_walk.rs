//! Reads Apple's name tables for their three rules.

use gimli::SectionId;
use opdwarf_dwarf::tables::apple_names::{AppleTable, SECTIONS};
use opdwarf_dwarf::{Cursor, Slice};

use super::budget::WorkBudget;
use super::{
    apple_table_entry_wrong as entry_wrong, apple_table_hash_wrong as hash_wrong,
    apple_table_malformed as malformed,
};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::Rule;

/// Reports each table's first fault of this rule, with the count of the others.
pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if file.units.is_split() {
        return;
    }
    for section in SECTIONS {
        let faults = match file.units.file.relocated_section(section) {
            Ok(Some(bytes)) if !bytes.is_empty() => faults(rule, file, &bytes),
            Err(cause) if rule.name == malformed::RULE.name => {
                vec![(0, format!("the table cannot be read: {cause}"))]
            }
            _ => continue,
        };
        if let Some((offset, cause)) = faults.first() {
            let message = match faults.len() - 1 {
                0 => cause.clone(),
                others => format!("{cause} (and {others} more in this table)"),
            };
            // gimli has no id for these sections, so the finding gets its section by name.
            report.at(SectionId::DebugNames, *offset, message).section = section;
        }
    }
}

/// The offset and the cause of each fault of one rule. A malformed table has no other faults.
fn faults(rule: &Rule, file: &FileContext<'_, '_>, bytes: &[u8]) -> Vec<(usize, String)> {
    let is = |other: &Rule| rule.name == other.name;
    let if_malformed = |fault| Vec::from_iter(is(&malformed::RULE).then_some(fault));
    let table = match AppleTable::parse(Slice::new(bytes, file.units.endian())) {
        Ok(table) => table,
        Err(cause) => return if_malformed((0, format!("the table cannot be read: {cause}"))),
    };
    if let Some(fault) = malformed::find_in_buckets(&table) {
        return if_malformed(fault);
    }
    let chains = match malformed::read_chains(&table, bytes.len()) {
        Ok(chains) => chains,
        Err(fault) => return if_malformed(fault),
    };
    let strings = file.section(SectionId::DebugStr);
    let budget = WorkBudget::new(bytes.len() + strings.len());
    let tags = (is(&entry_wrong::RULE) && !chains.is_empty())
        .then(|| entry_wrong::tags(file))
        .flatten();
    let mut found = Vec::new();
    for (names, &(_, stored)) in chains.iter().zip(&table.hashes) {
        for name in names.iter().take_while(|_| !budget.is_spent()) {
            let Ok(text) = Cursor::at(strings, name.string as usize).read_string() else {
                let cause = format!(
                    "a name is at {:#x}, where .debug_str has no string",
                    name.string
                );
                return if_malformed((name.offset, cause));
            };
            budget.spend(text.len());
            if is(&hash_wrong::RULE) {
                found.extend(
                    hash_wrong::find_in_name(text, stored).map(|cause| (name.offset, cause)),
                );
            }
            let Some(tags) = &tags else { continue };
            for entry in name.entries.iter().take_while(|_| !budget.is_spent()) {
                if let Some(cause) = entry_wrong::find(entry, text, tags) {
                    budget.spend(cause.len());
                    found.push((entry.offset, cause));
                }
            }
        }
    }
    budget.note_gap(file, SectionId::DebugStr);
    if is(&hash_wrong::RULE) && found.is_empty() {
        return hash_wrong::find_in_buckets(&table);
    }
    found
}
