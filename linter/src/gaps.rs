//! The parts of a file that could not be checked or measured. Levels and baselines can hide a
//! finding, but not a gap, so a clean result never stands for DWARF that was not read.

use std::sync::{Mutex, PoisonError};

use gimli::SectionId;
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{Unit, Units};

/// Collects gaps from any thread.
#[derive(Default)]
pub struct Gaps(Mutex<Vec<String>>);

impl Gaps {
    pub fn add(&self, gap: String) {
        let mut gaps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        gaps.push(gap);
    }

    /// The gaps in sorted order, so that the result does not depend on the number of threads.
    pub fn into_list(self) -> Vec<String> {
        let mut gaps = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        gaps.sort_unstable();
        gaps.dedup();
        gaps
    }
}

/// Describes a gap at an offset of a section. In a package, the offset counts from the start of the
/// contribution of `unit`.
pub fn at(
    units: &Units<'_>,
    unit: Option<usize>,
    (section, offset): (SectionId, usize),
    why: &str,
) -> String {
    let place = units.place(unit, section, offset);
    let file = place.companion.map(|path| format!("{}, ", path.display()));
    let file = file.unwrap_or_default();
    format!("{file}{}+{:#x}: {why}", place.section, place.offset)
}

pub fn of_unit(units: &Units<'_>, unit: &Unit<'_>, why: &str) -> String {
    let header = (unit.home, unit.header.start);
    at(units, Some(unit.index), header, why)
}

pub fn of_damage(units: &Units<'_>, unit: Option<usize>, damage: &Damage) -> String {
    let place = (damage.section, damage.offset);
    at(units, unit, place, &damage.message)
}

/// The gap of a split compilation unit that is read without its skeleton, which has its addresses.
pub fn of_missing_skeleton(units: &Units<'_>, unit: &Unit<'_>) -> Option<String> {
    let tag = unit.root().entry().map(|root| root.tag());
    let why = "a split unit has no addresses without its skeleton; name the program";
    (!unit.has_addresses() && tag == Some(gimli::DW_TAG_compile_unit))
        .then(|| of_unit(units, unit, why))
}

/// A gap for each supplementary or split file that is missing, stale or unreadable.
pub fn of_companions(units: &Units<'_>) -> Vec<String> {
    let mut gaps = Vec::new();
    if let Some(link) = units.bad_supplementary_link() {
        let (section, why) = (link.section, &link.message);
        gaps.push(format!("the file that {section} names is not read: {why}"));
    }
    if let (Some(name), Some(why)) = (units.supplementary_name(), units.unread_supplementary()) {
        gaps.push(format!("`{name}` is not read: {why}"));
    }
    for file in units.split_files() {
        let mut skeletons = file.skeletons.iter();
        if let Some(why) = skeletons.find_map(|skeleton| file.pair(skeleton).err()) {
            gaps.push(format!("`{}` is not read: {why}", file.name()));
        }
    }
    gaps.extend(
        units
            .package_damage()
            .map(|damage| of_damage(units, None, damage)),
    );
    gaps
}
