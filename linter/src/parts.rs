//! Numbers the files whose units are checked together: part 0 is the file itself, and its split files
//! follow.

use opdwarf_dwarf::meaning::Units;

/// The number of parts, including split files that cannot be read.
pub fn count(units: &Units<'_>) -> usize {
    // Split units take their addresses from this file. If a relocation could not be applied, any of
    // those may be wrong, so the split files are skipped.
    match units.unapplied_relocation() {
        Some(_) => 1,
        None => 1 + units.split_files().len(),
    }
}

/// The units of one part. None for a split file that cannot be read.
pub fn get<'u, 'a>(units: &'u Units<'a>, part: usize) -> Option<&'u Units<'a>> {
    match part.checked_sub(1) {
        Some(number) => units.split_files().get(number)?.units().ok(),
        None => Some(units),
    }
}
