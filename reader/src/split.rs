//! Pairs skeleton units with the split units that hold their DIEs (DWARF 5 §3.1.2, §7.3.2).

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use gimli::UnitType;

use crate::error::Damage;
use crate::file::DebugFile;
use crate::search::Unread;
use crate::split_search::{Opened, open_dwo, open_package, package_places, stated_path};
use crate::unit::Unit;
use crate::units::Units;

/// The split files that have been opened for one file.
#[derive(Default)]
pub(crate) struct Store {
    package: OnceLock<Option<Opened>>,
    /// By the index of the first skeleton that names each.
    dwos: OnceLock<Vec<OnceLock<Opened>>>,
}

enum Home<'a> {
    /// The `.dwo` sections of the skeletons' own file.
    Own,
    Package(&'a Opened),
    Dwo(&'a OnceLock<Opened>),
}

/// A `.dwo` file, a package, or a file's own `.dwo` sections. It is read when first needed.
pub struct SplitFile<'a> {
    program: &'a DebugFile,
    home: Home<'a>,
    /// Those whose split units it should hold, in order.
    pub skeletons: Vec<Arc<Unit<'a>>>,
    units: OnceLock<Result<Box<Units<'a>>, &'a Unread>>,
}

/// Why a skeleton has no split unit.
pub enum Unpaired<'a> {
    Unread(&'a Unread),
    /// The split file is damaged where the unit may be.
    Damaged(Damage),
    /// The split file holds no unit that fits the skeleton. This says how.
    Mismatch(String),
}

#[derive(Default)]
pub(crate) struct SplitFiles<'a> {
    pub list: Vec<SplitFile<'a>>,
    /// By a skeleton's index: its file's number, and its place among that file's skeletons.
    by_skeleton: HashMap<usize, (usize, usize)>,
}

impl<'a> SplitFiles<'a> {
    /// Those of a file's own units. No `.dwo` file is opened yet.
    pub fn new(units: &Units<'a>) -> Self {
        let program = units.file;
        let new = |home| SplitFile {
            program,
            home,
            skeletons: Vec::new(),
            units: OnceLock::new(),
        };
        let own = (program.has_units(true)).then(|| Units::split(program, program, &[]));
        let mut files = Vec::from_iter(own.is_some().then(|| new(Home::Own)));
        let (store, mut numbers) = (&program.split_files, HashMap::new());
        let slots = || (0..units.count()).map(|_| OnceLock::new()).collect();
        let candidates = (0..units.count()).filter(|&index| !units.is_type_unit(index));
        for unit in candidates.filter_map(|index| units.open(index).ok()) {
            if !is_skeleton(&unit) {
                continue;
            }
            if own.as_ref().is_some_and(|own| may_hold(own, &unit)) {
                files[0].skeletons.push(Arc::new(unit));
                continue;
            }
            // Where there is a package, gdb and LLVM look for no `.dwo` file.
            let (key, home) = match store.package.get_or_init(|| open_package(program)) {
                Some(package) => (None, Home::Package(package)),
                None if unit.dwo_name.is_none() => continue,
                None => {
                    let slot = &store.dwos.get_or_init(slots)[unit.index];
                    (Some(stated_path(&unit)), Home::Dwo(slot))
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
    pub(crate) fn is_package(&self) -> bool {
        matches!(self.home, Home::Package(_))
    }

    /// What to call it in a message.
    pub fn name(&self) -> String {
        let first = self.skeletons.first();
        let path = match self.home {
            Home::Package(Ok(package)) => package.path.clone(),
            Home::Package(Err(_)) => package_places(self.program).into_iter().next(),
            Home::Own | Home::Dwo(_) => first.and_then(|it| it.dwo_name.as_ref().map(Into::into)),
        };
        path.unwrap_or_default().display().to_string()
    }

    pub fn units(&self) -> Result<&Units<'a>, &'a Unread> {
        let read = || {
            let file = match self.home {
                Home::Own => self.program,
                Home::Package(package) => package.as_ref()?,
                Home::Dwo(slot) => {
                    let open = || open_dwo(self.program, &self.skeletons[0]);
                    slot.get_or_init(open).as_ref()?
                }
            };
            Ok(Box::new(Units::split(file, self.program, &self.skeletons)))
        };
        self.units.get_or_init(read).as_deref().map_err(|it| *it)
    }

    /// The split unit of one of `skeletons`, and the units that it is among.
    pub fn pair(&self, skeleton: &Arc<Unit<'a>>) -> Result<(&Units<'a>, Unit<'a>), Unpaired<'a>> {
        let units = self.units().map_err(Unpaired::Unread)?;
        let index = find(units, skeleton)?;
        let unit = Unit::open(units, index, Some(skeleton)).map_err(Unpaired::Damaged)?;
        match disagreement(&unit.raw, skeleton) {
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

fn is_skeleton(unit: &Unit<'_>) -> bool {
    unit.dwo_name.is_some() || matches!(unit.raw.type_(), UnitType::Skeleton(_))
}

/// The number of a skeleton's split file, and the skeleton as that file has it.
pub(crate) fn file_of<'u, 'a>(
    units: &'u Units<'a>,
    unit: &Unit<'a>,
) -> Option<(usize, &'u Arc<Unit<'a>>)> {
    // Asked first, since listing the files opens every unit.
    let files = is_skeleton(unit).then(|| units.all_split_files())?;
    let &(number, place) = files.by_skeleton.get(&unit.index)?;
    Some((number, &files.list[number].skeletons[place]))
}

/// How a split unit does not fit a skeleton.
pub(crate) fn disagreement(
    split: &gimli::Unit<crate::file::Slice<'_>>,
    skeleton: &Unit<'_>,
) -> Option<String> {
    let differ = |field: &str, split: u16, skeleton: u16| {
        let describe = || format!("its unit has {field} {split}, and the skeleton {skeleton}");
        (split != skeleton).then(describe)
    };
    let skeleton = &skeleton.raw;
    if split.dwo_id != skeleton.dwo_id {
        return Some("its index leads to a unit with another dwo_id".to_owned());
    }
    let sizes = (split.address_size().into(), skeleton.address_size().into());
    differ("version", split.version(), skeleton.version())
        .or_else(|| differ("address size", sizes.0, sizes.1))
}

fn find<'a>(units: &Units<'_>, skeleton: &Unit<'_>) -> Result<usize, Unpaired<'a>> {
    let Some(gimli::DwoId(id)) = skeleton.raw.dwo_id else {
        let how = "the skeleton has no dwo_id to find its unit by";
        return Err(Unpaired::Mismatch(how.to_owned()));
    };
    let (by_id, damage) = units.by_dwo_id();
    by_id.get(&id).copied().ok_or_else(|| {
        let how = match (by_id.len(), by_id.keys().next()) {
            (_, None) => "it holds no split compilation unit".to_owned(),
            (1, Some(its)) => format!("its unit has dwo_id {its:#x}, and the skeleton {id:#x}"),
            (count, _) => format!("none of its {count} units has the skeleton's dwo_id, {id:#x}"),
        };
        (damage.clone()).map_or(Unpaired::Mismatch(how), Unpaired::Damaged)
    })
}

pub(crate) fn may_hold(units: &Units<'_>, skeleton: &Unit<'_>) -> bool {
    !matches!(find(units, skeleton), Err(Unpaired::Mismatch(_)))
}
