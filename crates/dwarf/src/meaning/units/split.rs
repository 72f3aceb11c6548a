//! Pairs skeleton units with the split units that hold their DIEs (DWARF 5 §3.1.2, §7.3.2).

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::split_search::{open_dwo, open_package, package_places, stated_path};
use super::{SplitFile, SplitFiles, SplitHome, Units, Unpaired};
use crate::container::Unread;
use crate::meaning::unit::Unit;

impl<'a> SplitFiles<'a> {
    /// Lists the split files that these units' skeletons name. No `.dwo` file is opened yet.
    pub fn new(units: &Units<'a>) -> Self {
        let program = units.file;
        let new = |home| SplitFile {
            program,
            home,
            extensions: units.extensions().cloned(),
            skeletons: Vec::new(),
            units: OnceLock::new(),
        };
        let own = (program.has_units(true))
            .then(|| Units::split(program, program, &[], units.extensions()));
        let mut files = Vec::from_iter(own.is_some().then(|| new(SplitHome::Own)));
        let (store, mut numbers) = (&program.split_files, HashMap::new());
        let slots = || (0..units.count()).map(|_| OnceLock::new()).collect();
        let candidates = (0..units.count()).filter(|&index| {
            units.listed[index].is_skeleton.get() != Some(&false) && !units.is_type_unit(index)
        });
        for unit in candidates.filter_map(|index| units.open(index).ok()) {
            if !unit.is_skeleton() {
                continue;
            }
            if own.as_ref().is_some_and(|own| own.may_hold(&unit)) {
                files[0].skeletons.push(Arc::new(unit));
                continue;
            }
            // Where there is a package, gdb and LLVM look for no `.dwo` file.
            let (key, home) = match store.package.get_or_init(|| open_package(program)) {
                Some(package) => (None, SplitHome::Package(package)),
                None if unit.dwo_name.is_none() => continue,
                None => {
                    let slot = &store.dwos.get_or_init(slots)[unit.index];
                    (Some(stated_path(&unit)), SplitHome::Dwo(slot))
                }
            };
            let number = *numbers.entry(key).or_insert_with(|| {
                files.push(new(home));
                files.len() - 1
            });
            files[number].skeletons.push(Arc::new(unit));
        }
        let mut by_skeleton = HashMap::new();
        for (number, file) in files.iter().enumerate() {
            let places = file.skeletons.iter().zip(0..);
            by_skeleton.extend(places.map(|(unit, place)| (unit.index, (number, place))));
        }
        Self {
            list: files,
            by_skeleton,
        }
    }
}

impl<'a> SplitFile<'a> {
    /// The `.dwo` files that a package's units were copied from, where the build left them behind.
    pub(crate) fn packaged_files(&self) -> Vec<PathBuf> {
        let SplitHome::Package(_) = self.home else {
            return Vec::new();
        };
        let source_of = |skeleton: &Arc<Unit<'a>>| {
            let dwo = open_dwo(self.program, skeleton).ok()?;
            let is_same_build =
                Units::split(&dwo, &dwo, &[], skeleton.extensions()).may_hold(skeleton);
            is_same_build.then(|| dwo.path.clone())?
        };
        self.skeletons.iter().filter_map(source_of).collect()
    }

    /// The file's name for a message.
    pub fn name(&self) -> String {
        let first = self.skeletons.first();
        let path = match self.home {
            SplitHome::Package(Ok(package)) => package.path.clone(),
            SplitHome::Package(Err(_)) => package_places(self.program).into_iter().next(),
            SplitHome::Own | SplitHome::Dwo(_) => {
                first.and_then(|skeleton| skeleton.dwo_name.as_ref().map(Into::into))
            }
        };
        path.unwrap_or_default().display().to_string()
    }

    /// The file's split units. The first call opens the file.
    pub fn units(&self) -> Result<&Units<'a>, &'a Unread> {
        let read = || {
            let file = match self.home {
                SplitHome::Own => self.program,
                SplitHome::Package(package) => package.as_ref()?,
                SplitHome::Dwo(slot) => {
                    let open = || open_dwo(self.program, &self.skeletons[0]);
                    slot.get_or_init(open).as_ref()?
                }
            };
            Ok(Box::new(Units::split(
                file,
                self.program,
                &self.skeletons,
                self.extensions.as_ref(),
            )))
        };
        self.units
            .get_or_init(read)
            .as_deref()
            .map_err(|unread| *unread)
    }

    /// The split unit of one of `skeletons`, and all the units of this file.
    pub fn pair(&self, skeleton: &Arc<Unit<'a>>) -> Result<(&Units<'a>, Unit<'a>), Unpaired<'a>> {
        let units = self.units().map_err(Unpaired::Unread)?;
        let index = units.split_unit_of(skeleton)?;
        let unit = units
            .open_with_skeleton(index, Some(skeleton))
            .map_err(Unpaired::Damaged)?;
        match unit.disagreement(skeleton) {
            Some(how) => Err(Unpaired::Mismatch(how)),
            None => Ok((units, unit)),
        }
    }
}

impl std::fmt::Display for Unpaired<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unread(unread) => unread.fmt(f),
            Self::Damaged(damage) => f.write_str(&damage.message),
            Self::Mismatch(how) => f.write_str(how),
        }
    }
}

impl<'a> Units<'a> {
    /// The index in [`split_files`](Self::split_files) of a skeleton's split file, and the skeleton as
    /// that file has it.
    pub fn split_file_of(&self, unit: &Unit<'a>) -> Option<(usize, &Arc<Unit<'a>>)> {
        // Listing the files opens every unit, so only a skeleton may cause that.
        let files = unit.is_skeleton().then(|| self.all_split_files())?;
        let &(number, place) = files.by_skeleton.get(&unit.index)?;
        Some((number, &files.list[number].skeletons[place]))
    }
}
