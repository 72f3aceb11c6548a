//! The sets of units that are checked for one file: its own, then those of its split files.

use opdwarf_dwarf::meaning::Units;

/// How many there may be. Number 0 is the file's own.
pub fn count(units: &Units<'_>) -> usize {
    // Split units take their addresses from this file, and after such a relocation any may be wrong.
    match units.unapplied_relocation() {
        Some(_) => 1,
        None => 1 + units.split_files().len(),
    }
}

/// None for a split file that cannot be read.
pub fn get<'u, 'a>(units: &'u Units<'a>, part: usize) -> Option<&'u Units<'a>> {
    match part.checked_sub(1) {
        Some(number) => units.split_files().get(number)?.units().ok(),
        None => Some(units),
    }
}
