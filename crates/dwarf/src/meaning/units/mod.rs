//! The units of `.debug_info` and `.debug_types`, each opened when first needed (DWARF 5 §7.5.1).

mod companions;
mod open;
mod shared_abbreviations;
mod split;
mod split_search;
mod starts;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use gimli::{SectionId, UnitOffset};
use opdwarf_codes::{Extensions, MachineDescription};

use self::shared_abbreviations::SharedAbbreviations;
use self::starts::unit_starts;
use super::die::Die;
use super::source::{Role, SectionPlace, Source};
use super::unit::Unit;
use crate::container::raw::{Relocations, StoredNames};
use crate::container::{Architecture, DebugFile, FrameTable, Layout, Opened, Symbols, Unread};
use crate::cursor::Slice;
use crate::damage::{Damage, DecodeError};
use crate::tables::package_index::{self, PackageRow};
use crate::tables::unit_header::UnitHeader;

/// The file in which some skeletons have their split units.
enum SplitHome<'a> {
    /// The `.dwo` sections of the skeletons' own file.
    Own,
    /// The program's `.dwp` file (§7.3.5).
    Package(&'a Opened),
    /// A `.dwo` file, once it has been looked for.
    Dwo(&'a OnceLock<Opened>),
}

/// A `.dwo` file, a package, or a file's own `.dwo` sections. It is read when first needed.
pub struct SplitFile<'a> {
    program: &'a DebugFile,
    home: SplitHome<'a>,
    extensions: Option<Arc<Extensions>>,
    /// The skeletons whose split units it should hold, in order.
    pub skeletons: Vec<Arc<Unit<'a>>>,
    units: OnceLock<Result<Box<Units<'a>>, &'a Unread>>,
}

/// Why a skeleton has no split unit.
pub enum Unpaired<'a> {
    /// The split file was not found, or cannot be read.
    Unread(&'a Unread),
    /// The split file is damaged where the unit may be.
    Damaged(Damage),
    /// The split file holds no unit that matches the skeleton. The text says how they differ.
    Mismatch(String),
}

/// All the files that hold the split units of one program's skeletons.
#[derive(Default)]
struct SplitFiles<'a> {
    list: Vec<SplitFile<'a>>,
    /// By a skeleton's unit index: its file's index in `list`, and its own in that file's `skeletons`.
    by_skeleton: HashMap<usize, (usize, usize)>,
}

/// Where a unit starts, and the unit itself once it has been opened and kept.
struct ListedUnit<'a> {
    section: SectionId,
    offset: usize,
    unit: OnceLock<Result<Box<Unit<'a>>, Damage>>,
    /// Set when the unit is first opened, so that the search for skeletons need not open it again.
    is_skeleton: OnceLock<bool>,
}

/// The units of one file, of one split file, or of a supplementary file.
pub struct Units<'a> {
    /// The file that holds them.
    pub file: &'a DebugFile,
    source: Source<'a>,
    listed: Vec<ListedUnit<'a>>,
    /// How many units are in `.debug_info`. They come before those of `.debug_types`.
    in_info: usize,
    shared_abbreviations: SharedAbbreviations,
    by_signature: OnceLock<HashMap<u64, (usize, UnitOffset)>>,
    supplementary: Option<Box<Self>>,
    symbols: OnceLock<Symbols<'a>>,
    split_files: OnceLock<SplitFiles<'a>>,
    /// In a package, each unit's row of the index (§7.3.5.3), or what is wrong with the index.
    rows: Result<Vec<Arc<PackageRow>>, Damage>,
    /// For split units, the first skeleton with each `dwo_id`.
    skeletons: HashMap<Option<u64>, Arc<Unit<'a>>>,
    by_dwo_id: OnceLock<(HashMap<u64, usize>, Option<Damage>)>,
}

impl<'a> Units<'a> {
    /// A file's own units. In a `.dwo` or `.dwp` file those are split units, without skeletons.
    pub fn new(file: &'a DebugFile) -> Self {
        Self::with_extensions(file, None)
    }

    /// The same for a file that may use what proposals declare, as may its companions.
    pub fn with_extensions(file: &'a DebugFile, extensions: Option<&Arc<Extensions>>) -> Self {
        if !file.has_units(false) && !file.is_supplementary() && file.missing_dwarf.is_none() {
            return Self::split(file, file, &[], extensions);
        }
        let supplementary = file
            .supplementary
            .as_ref()
            .and_then(|opened| opened.as_ref().ok());
        let supplementary = supplementary.map(|other| {
            Self::list(
                Source::new(Role::Supplementary, other, file, extensions),
                None,
            )
        });
        Self::list(
            Source::new(Role::Ordinary, file, file, extensions),
            supplementary,
        )
    }

    /// The split units in `file`, for these skeletons of `program`.
    pub(crate) fn split(
        file: &'a DebugFile,
        program: &'a DebugFile,
        skeletons: &[Arc<Unit<'a>>],
        extensions: Option<&Arc<Extensions>>,
    ) -> Self {
        let with_id = |unit: &Arc<Unit<'a>>| (unit.dwo_id, Arc::clone(unit));
        Self {
            skeletons: skeletons.iter().rev().map(with_id).collect(),
            ..Self::list(Source::new(Role::Split, file, program, extensions), None)
        }
    }

    fn list(source: Source<'a>, supplementary: Option<Self>) -> Self {
        let [info, types] = &source.file.unit_starts[usize::from(source.role == Role::Split)];
        let in_section = |section, starts: &OnceLock<Vec<usize>>| {
            let listed = |offset| ListedUnit {
                section,
                offset,
                unit: OnceLock::new(),
                is_skeleton: OnceLock::new(),
            };
            let starts = starts.get_or_init(|| unit_starts(source.file, source.section(section)));
            Vec::from_iter(starts.iter().copied().map(listed))
        };
        let mut listed = in_section(SectionId::DebugInfo, info);
        let in_info = listed.len();
        listed.extend(in_section(SectionId::DebugTypes, types));
        let mut units = Self {
            file: source.file,
            source,
            listed,
            in_info,
            shared_abbreviations: SharedAbbreviations::default(),
            by_signature: OnceLock::new(),
            supplementary: supplementary.map(Box::new),
            symbols: OnceLock::new(),
            split_files: OnceLock::new(),
            rows: Ok(Vec::new()),
            skeletons: HashMap::new(),
            by_dwo_id: OnceLock::new(),
        };
        if units.is_split() {
            let starts = (0..units.count()).map(|index| units.start(index));
            units.rows = package_index::rows(&|id| units.section(id), starts);
        }
        if units.rows.is_err() {
            (units.listed, units.in_info) = (Vec::new(), 0);
        }
        units
    }

    /// What proposals declare, if any are given.
    pub fn extensions(&self) -> Option<&Arc<Extensions>> {
        self.source.extensions.as_ref()
    }

    /// A whole section, which for split units is a `.dwo` section. Empty if there is none.
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        let section = self.source.section(id);
        // Nothing says where a package's tables start but its indexes.
        if self.package_damage().is_some() {
            section.range(0..0)
        } else {
            section
        }
    }

    /// The names of the sections and symbols of the file that holds these units.
    pub fn names(&self) -> StoredNames<'a> {
        StoredNames::new(self.file.bytes())
    }

    /// The relocations of that file's debug sections. None unless it is an object.
    pub fn debug_relocations(&self) -> Option<Relocations> {
        Relocations::read(self.file.bytes(), self.machine())
    }

    /// The call frame information of the file that has the code, and of its stripped file.
    pub(super) fn frame_tables(&self) -> Vec<FrameTable<'a>> {
        self.source.program.frame_tables()
    }

    /// The debug sections that a linked file has more than one of, each with their count.
    pub fn repeated_sections(&self) -> Vec<(SectionId, usize)> {
        self.file.repeated_sections(self.is_split())
    }

    /// The symbols of the file that holds these units.
    pub fn symbols(&self) -> &Symbols<'a> {
        self.symbols.get_or_init(|| Symbols::new(self.file))
    }

    /// The architecture of the code that these units describe.
    pub fn architecture(&self) -> Architecture {
        self.source.program.header().architecture
    }

    /// The user's description of the machine that these units are for.
    pub fn machine(&self) -> Option<&'a MachineDescription> {
        self.source.program.machine()
    }

    /// The byte order of the file that holds these units.
    pub fn endian(&self) -> gimli::RunTimeEndian {
        self.file.endian
    }

    /// Whether these are the units of `.dwo` sections (§7.3.2).
    pub fn is_split(&self) -> bool {
        self.source.role == Role::Split
    }

    /// The file, section and offset to show for an offset in a unit's [`Unit::section`]. Without a unit,
    /// the offset is in [`Units::section`].
    pub fn place(&self, unit: Option<usize>, id: SectionId, offset: usize) -> SectionPlace<'a> {
        match unit {
            Some(index) => self.source_of(index).place(id, offset),
            None => self.source.place(id, offset),
        }
    }

    /// Whether the unit's header decodes, and is that of a type unit.
    pub fn is_type_unit(&self, index: usize) -> bool {
        self.header(index).is_ok_and(|header| header.is_type_unit())
    }

    /// The section and offset of a unit's header, in `Units::section`.
    pub fn start(&self, index: usize) -> (SectionId, usize) {
        (self.listed[index].section, self.listed[index].offset)
    }

    /// The type unit with this signature, and its type (§7.5.1.3).
    pub fn with_signature(&self, signature: u64) -> Option<(usize, UnitOffset)> {
        let of_unit = |index: usize| {
            let header = self.header(index).ok()?;
            Some((header.id?, (index, header.type_offset?)))
        };
        let all = || (0..self.count()).rev().filter_map(of_unit).collect();
        self.by_signature.get_or_init(all).get(&signature).copied()
    }

    /// A unit's header, if the unit can be decoded by it.
    pub fn header(&self, index: usize) -> Result<UnitHeader, DecodeError> {
        let (home, start) = self.start(index);
        UnitHeader::read(
            self.section(home),
            home,
            start,
            self.source.extensions.as_deref(),
        )?
        .check()
    }

    /// The number of units, including those that do not decode.
    pub fn count(&self) -> usize {
        self.listed.len()
    }

    /// Where the sections of the file that has the code lie.
    pub fn layout(&self) -> &'a Layout {
        &self.source.program.layout
    }

    /// The first relocation that could not be applied. After one, any value may be wrong.
    pub fn unapplied_relocation(&self) -> Option<&'a Damage> {
        self.source.program.sections.unapplied_in_core()
    }

    /// The first relocation that could not be applied in each section that has one.
    pub fn unapplied_relocations(&self) -> &'a [Damage] {
        // Split units have no relocations, and those of their skeletons' file are that file's.
        if self.is_split() && self.source.program.has_units(false) {
            return &[];
        }
        &self.source.program.sections.unapplied
    }

    /// Opens a unit, and keeps it for later calls.
    pub fn get(&self, index: usize) -> Result<&Unit<'a>, Damage> {
        let unit = &self.listed[index].unit;
        let unit = unit.get_or_init(|| self.open(index).map(Box::new));
        unit.as_deref().map_err(Damage::clone)
    }

    /// The index of the unit that holds this offset of `.debug_info`.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        let after = self.listed[..self.in_info].partition_point(|unit| unit.offset <= offset);
        after.checked_sub(1)
    }

    /// The DIE at this offset of `.debug_info`.
    pub fn die_at(&self, offset: usize) -> Option<Die<'_, 'a>> {
        let unit = self.get(self.index_at(offset)?).ok()?;
        let UnitHeader {
            start,
            first_die,
            end,
            ..
        } = unit.header;
        (first_die..end)
            .contains(&offset)
            .then(|| unit.die(UnitOffset(offset - start)))
    }
}
