//! The sets of units that are checked for one file: its own, then those of its split files.

use opdwarf_reader::internal::Units;

/// How many there may be. Number 0 is the file's own.
pub fn count(_units: &Units<'_>) -> usize {
    1
}

/// None for a split file that is missing, or that an earlier number stands for.
pub fn get<'u, 'a>(units: &'u Units<'a>, part: usize) -> Option<&'u Units<'a>> {
    (part == 0).then_some(units)
}
