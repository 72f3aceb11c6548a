use std::collections::HashMap;

use opdwarf_dwarf::DecodeError;
use opdwarf_dwarf::tables::name_index::{NameAbbreviation, NameIndex};

use super::budget::WorkBudget;
use super::name_table::{IndexEntry, NameTable};
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-malformed",
    severity: Severity::Error,
    summary: "A name index in `.debug_names` does not decode.",
    why: "A debugger that trusts the index cannot look up the names in it.",
    details: "The length must fit the section, the version must be 5, or 6 if a unit has that, and the parts that the \
        header counts must fit the length. The abbreviations table must end within its size. Each \
        name's entries must start in the pool, use codes of that table and end there. An index is \
        checked up to its first damage. Zeros between indexes are skipped, but the section may \
        not hold only zeros.",
    reference: "DWARF 5 §6.1.1.4 and §7.19",
};

pub fn malformed(offset: usize, cause: &str) -> Fault {
    Fault::new(
        &RULE,
        offset,
        format!("the name index cannot be read: {cause}"),
    )
}

/// Real abbreviations have under 10. Each entry costs time by this count, even one of a single byte.
const MAX_ATTRIBUTES: usize = 64;

pub fn read_abbreviations(index: &NameIndex<'_>) -> Result<Vec<NameAbbreviation>, Fault> {
    let (mut cursor, mut abbreviations) = (index.abbreviations, Vec::new());
    loop {
        let offset = cursor.offset();
        let cause = match NameAbbreviation::read(&mut cursor) {
            Ok(None) => return Ok(abbreviations),
            Ok(Some(abbreviation)) if abbreviation.attributes.len() <= MAX_ATTRIBUTES => {
                abbreviations.push(abbreviation);
                continue;
            }
            Ok(_) => {
                format!("an abbreviation is past dwlint's limit of {MAX_ATTRIBUTES} attributes")
            }
            Err(DecodeError::Truncated) => {
                let size = index.abbreviations.rest().len();
                format!("its abbreviations table does not end within its {size:#x} bytes")
            }
            Err(_) => "a number in an abbreviation is too large".to_owned(),
        };
        return Err(malformed(offset, &cause));
    }
}

/// Adds each name's entries to `table`, up to the first that does not decode.
pub fn read_entries<'a>(
    table: &mut NameTable<'a>,
    index: &NameIndex<'a>,
    abbreviations: &[NameAbbreviation],
    budget: &WorkBudget,
) -> Result<(), Fault> {
    let by_code: HashMap<_, _> = (abbreviations.iter())
        .map(|abbreviation| (abbreviation.code, abbreviation))
        .collect();
    let rows = table.names.iter_mut().zip(index.entry_offsets.iter());
    for (position, (name, start)) in rows.enumerate() {
        let damage = |offset: usize, predicate: &str| {
            let cause = format!("the entries for `{}` {predicate}", name.shown());
            malformed(offset, &cause).about(name.bytes())
        };
        let Some(mut cursor) = index.entries_at(start.value) else {
            let size = index.entry_pool.rest().len();
            let predicate = format!("start at {:#x}, in a pool of {size:#x} bytes", start.value);
            return Err(damage(start.place.start, &predicate));
        };
        let count_before = table.entries.len();
        while !budget.is_spent() {
            let offset = cursor.offset();
            let stored = match index.read_entry(&mut cursor, |code| by_code.get(&code).copied()) {
                Ok(Some(entry)) => entry,
                Ok(None) => break,
                Err(DecodeError::UnknownAbbreviation(code)) => {
                    let predicate =
                        format!("use abbreviation code {code}, which is not in the table");
                    return Err(damage(offset, &predicate));
                }
                Err(_) => {
                    let predicate = "run past the end of the pool, or hold too large a number";
                    return Err(damage(offset, predicate));
                }
            };
            budget.spend(size_of::<IndexEntry>() + stored.place.len());
            table.entries.push(IndexEntry {
                name: position,
                stored,
            });
        }
        name.has_no_entries = table.entries.len() == count_before && !budget.is_spent();
    }
    Ok(())
}
