//! Declares the abbreviations that changed and new DIEs need (§7.5.3).

use std::collections::HashMap;
use std::ops::Range;

use gimli::SectionId::DebugAbbrev;
use opdwarf_dwarf::meaning::{Entry, Unit, Units};
use opdwarf_producer::pieces::Abbreviation;

use super::splices::Edits;
use crate::anchor::Writer;
use crate::error::Cause;

/// The file's abbreviation tables, by their offsets. Several units may share one.
pub struct AbbreviationTables(HashMap<usize, Table>);

#[derive(Default)]
struct Table {
    /// How many DIEs still have each of the compiler's codes.
    users: HashMap<u64, usize>,
    /// The codes that no DIE has any more, each with the bytes of its declaration. A new abbreviation
    /// takes the place of one, so that the codes stay consecutive and readers can index them.
    free: Vec<(u64, Range<usize>)>,
    last_code: u64,
    added: HashMap<Abbreviation, u64>,
}

impl AbbreviationTables {
    pub fn new(units: &Units<'_>) -> Self {
        let mut tables: HashMap<usize, Table> = HashMap::new();
        for unit in (0..units.count()).filter_map(|index| units.get(index).ok()) {
            let table = tables
                .entry(unit.header.debug_abbrev_offset)
                .or_insert_with(|| {
                    let codes = unit.abbreviations.list.iter().map(|declared| declared.code);
                    Table {
                        last_code: codes.max().unwrap_or(0),
                        ..Table::default()
                    }
                });
            for entry in unit.entries().flatten() {
                *table.users.entry(entry.abbreviation.code).or_default() += 1;
            }
        }
        Self(tables)
    }

    fn of(&mut self, unit: &Unit<'_>) -> &mut Table {
        self.0.entry(unit.header.debug_abbrev_offset).or_default()
    }

    /// Notes that a DIE gets another abbreviation.
    pub fn release(&mut self, entry: Entry<'_, '_>) {
        let (table, old) = (self.of(entry.unit), entry.abbreviation);
        let users = table.users.entry(old.code).or_insert(1);
        *users -= 1;
        if *users == 0 {
            table.free.push((old.code, old.place.clone()));
        }
    }

    /// The code of an abbreviation in the unit's table, where it is declared if it is new.
    pub fn code(
        &mut self,
        unit: &Unit<'_>,
        abbreviation: Abbreviation,
        writer: &mut Writer,
        edits: &mut Edits,
    ) -> Result<u64, Cause> {
        let table = self.of(unit);
        if let Some(&code) = table.added.get(&abbreviation) {
            return Ok(code);
        }
        let (code, place) = match table.free.pop() {
            Some(free) => free,
            None => {
                let end = (unit.abbreviations.end).ok_or("an abbreviation table has no end")?;
                let next = table.last_code.checked_add(1);
                table.last_code = next.ok_or("an abbreviation table has no free code")?;
                (table.last_code, end - 1..end - 1)
            }
        };
        edits.replace(
            DebugAbbrev,
            place,
            writer.abbreviation(code, &abbreviation)?,
        );
        table.added.insert(abbreviation, code);
        Ok(code)
    }

    /// Removes the declarations that no DIE has any more, and that no new one has replaced.
    pub fn finish(&mut self, edits: &mut Edits) {
        for (_, place) in self.0.values_mut().flat_map(|table| table.free.drain(..)) {
            edits.replace(DebugAbbrev, place, Default::default());
        }
    }
}
