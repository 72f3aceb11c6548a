//! The unit whose DIEs an index means. For a skeleton that is its split unit (DWARF 5 §6.1.1.2).

use std::collections::HashMap;
use std::sync::Arc;

use opdwarf_dwarf::meaning::{Unit, Units};

pub struct SplitUnits<'u, 'a> {
    units: &'u Units<'a>,
    /// By each skeleton's index: the position of its split file in `Units::split_files`, and the skeleton.
    skeletons: HashMap<usize, (usize, &'u Arc<Unit<'a>>)>,
}

impl<'u, 'a> SplitUnits<'u, 'a> {
    pub fn new(units: &'u Units<'a>) -> Self {
        let mut skeletons = HashMap::new();
        for (number, file) in units.split_files().iter().enumerate() {
            skeletons.extend(
                file.skeletons
                    .iter()
                    .map(|skeleton| (skeleton.index, (number, skeleton))),
            );
        }
        Self { units, skeletons }
    }

    /// Opens the unit with this index, or its split unit if it is a skeleton, and gives it with the units
    /// of its file. None if it is damaged, or its split file is not found.
    pub fn open(&self, index: usize) -> Option<(&'u Units<'a>, Unit<'a>)> {
        match self.skeletons.get(&index) {
            Some(&(number, skeleton)) => self.units.split_files()[number].pair(skeleton).ok(),
            None => Some((
                self.units,
                self.units
                    .open(index)
                    .ok()
                    .filter(|unit| !unit.is_skeleton())?,
            )),
        }
    }

    /// Opens a skeleton's own copy of a foreign type unit. None if a package has kept another
    /// skeleton's copy, whose DIEs may lie at other offsets.
    pub fn open_type_unit(
        &self,
        skeleton: usize,
        signature: u64,
    ) -> Option<(&'u Units<'a>, Unit<'a>)> {
        let &(number, skeleton) = self.skeletons.get(&skeleton)?;
        let file = &self.units.split_files()[number];
        let (units, _) = file.pair(skeleton).ok()?;
        let unit = units.open(units.with_signature(signature)?.0).ok()?;
        let dwo_name = unit.root().entry()?.string(gimli::DW_AT_dwo_name);
        let is_its_own = file.skeletons.len() == 1
            || dwo_name
                .is_some_and(|name| Some(name) == skeleton.dwo_name.as_deref().map(str::as_bytes));
        is_its_own.then_some((units, unit))
    }

    /// The file's own units, then those of each split file.
    pub fn all(&self) -> impl Iterator<Item = &'u Units<'a>> {
        let split = self.units.split_files().iter();
        std::iter::once(self.units).chain(split.filter_map(|file| file.units().ok()))
    }
}
