//! The units of `.debug_info` and `.debug_types`, each opened when first needed (DWARF 5 §7.5.1).

mod companions;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use gimli::{Abbreviations, DebugInfoOffset, DwoId, Reader, SectionId, UnitOffset, UnitType};

use object::{Object, ObjectSection};

use crate::die::Die;
use crate::error::Damage;
use crate::file::{DebugFile, Slice};
use crate::frame_tables::FrameTable;
use crate::layout::Layout;
use crate::package::{self, Row};
use crate::source::{Place, Role, Source};
use crate::split::SplitFiles;
use crate::symbols::Symbols;
use crate::unit::Unit;

type Table = gimli::Result<Arc<Abbreviations>>;

struct Listed<'a> {
    section: SectionId,
    offset: usize,
    unit: OnceLock<Result<Box<Unit<'a>>, Damage>>,
}

pub struct Units<'a> {
    /// The file that holds them.
    pub(crate) file: &'a DebugFile,
    source: Source<'a>,
    pub(crate) dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    listed: Vec<Listed<'a>>,
    /// How many are in `.debug_info`. They come first.
    in_info: usize,
    /// The abbreviation tables that several units share, by `table_key`.
    shared_tables: HashMap<(usize, usize), OnceLock<Table>>,
    by_signature: OnceLock<HashMap<u64, (usize, UnitOffset)>>,
    supplementary: Option<Box<Self>>,
    symbols: OnceLock<Symbols<'a>>,
    split_files: OnceLock<SplitFiles<'a>>,
    /// By unit, in a package.
    rows: Result<Vec<Arc<Row>>, Damage>,
    /// For split units, the first skeleton with each id.
    skeletons: HashMap<Option<DwoId>, Arc<Unit<'a>>>,
    by_dwo_id: OnceLock<(HashMap<u64, usize>, Option<Damage>)>,
}

impl<'a> Units<'a> {
    /// A file's own units. In a `.dwo` or `.dwp` file those are split units, without skeletons.
    pub fn new(file: &'a DebugFile) -> Self {
        if !file.has_units(false) && !file.is_supplementary() && file.missing_dwarf.is_none() {
            return Self::split(file, file, &[]);
        }
        let supplementary = file.supplementary.as_ref().and_then(|it| it.as_ref().ok());
        let supplementary =
            supplementary.map(|it| Self::list(Source::new(Role::Supplementary, it, file), None));
        Self::list(Source::new(Role::Ordinary, file, file), supplementary)
    }

    /// The split units in `file`, for these skeletons of `program`.
    pub(crate) fn split(
        file: &'a DebugFile,
        program: &'a DebugFile,
        skeletons: &[Arc<Unit<'a>>],
    ) -> Self {
        let with_id = |unit: &Arc<Unit<'a>>| (unit.raw.dwo_id, Arc::clone(unit));
        Self {
            skeletons: skeletons.iter().rev().map(with_id).collect(),
            ..Self::list(Source::new(Role::Split, file, program), None)
        }
    }

    fn list(source: Source<'a>, supplementary: Option<Self>) -> Self {
        let mut dwarf = source.dwarf();
        dwarf.sup = supplementary.as_ref().map(|it| Arc::clone(&it.dwarf));
        let in_section = |id| list(id, source.section(id));
        let mut listed = in_section(SectionId::DebugInfo);
        let in_info = listed.len();
        listed.extend(in_section(SectionId::DebugTypes));
        let mut units = Self {
            file: source.file,
            source,
            dwarf: Arc::new(dwarf),
            listed,
            in_info,
            shared_tables: HashMap::new(),
            by_signature: OnceLock::new(),
            supplementary: supplementary.map(Box::new),
            symbols: OnceLock::new(),
            split_files: OnceLock::new(),
            rows: Ok(Vec::new()),
            skeletons: HashMap::new(),
            by_dwo_id: OnceLock::new(),
        };
        if units.is_split() {
            units.rows = package::rows(&units);
        }
        if units.rows.is_err() {
            (units.listed, units.in_info) = (Vec::new(), 0);
        }
        let key = |index| Some(units.table_key(index, &units.header(index).ok()?));
        let mut keys: Vec<_> = (0..units.count()).filter_map(key).collect();
        keys.sort_unstable();
        let shared = keys.chunk_by(PartialEq::eq).filter(|same| same.len() > 1);
        units.shared_tables = shared.map(|same| (same[0], OnceLock::new())).collect();
        units
    }

    /// A whole section, which for split units is a `.dwo` section. Empty if there is none.
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        let section = self.source.section(id);
        // Nothing says where a package's tables start but its indexes.
        self.package_damage()
            .map_or(section, |_| section.range(0..0))
    }

    /// The ELF file that holds these units.
    pub fn elf(&self) -> &'a [u8] {
        self.file.bytes()
    }

    /// The file that was asked for, where `elf` is its debug file. It has the code and `.eh_frame`.
    pub fn stripped_elf(&self) -> Option<&'a [u8]> {
        self.file.stripped.as_deref().map(DebugFile::bytes)
    }

    /// The call frame information of the file that has the code, and of its stripped file.
    pub fn frame_tables(&self) -> Vec<FrameTable<'a>> {
        self.source.program.frame_tables()
    }

    /// The debug sections that a linked file has more than one of, each with their count.
    pub fn repeated_sections(&self) -> Vec<(SectionId, usize)> {
        let Some(elf) = object::File::parse(self.elf())
            .ok()
            .filter(|elf| elf.kind() != object::ObjectKind::Relocatable)
        else {
            return Vec::new();
        };
        let sections = elf.sections().filter(|section| section.size() > 0);
        let mut keys: Vec<_> = sections
            .filter_map(|section| crate::sections::key(&section))
            .filter(|&(_, is_dwo)| is_dwo == self.is_split())
            .collect();
        keys.sort_unstable();
        let runs = keys.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        runs.map(|run| (run[0].0, run.len())).collect()
    }

    pub fn symbols(&self) -> &Symbols<'a> {
        self.symbols.get_or_init(|| Symbols::new(self.file))
    }

    pub fn machine(&self) -> u16 {
        self.source.program.machine.0
    }

    /// These are the units of `.dwo` sections (§7.3.2).
    pub fn is_split(&self) -> bool {
        self.source.role == Role::Split
    }

    /// Where users find an offset of `Unit::section`, or with no unit of `Units::section`.
    pub fn place(&self, unit: Option<usize>, id: SectionId, offset: usize) -> Place<'a> {
        match unit {
            Some(index) => self.source_of(index).place(id, offset),
            None => self.source.place(id, offset),
        }
    }

    pub(crate) fn is_type_unit(&self, index: usize) -> bool {
        let kind = self.header(index).map(|header| header.type_());
        matches!(kind, Ok(UnitType::Type { .. } | UnitType::SplitType { .. }))
    }

    fn table_key(&self, index: usize, header: &gimli::UnitHeader<Slice<'a>>) -> (usize, usize) {
        let part = self.contribution(index, SectionId::DebugAbbrev);
        (
            part.map_or(0, |it| it.start),
            header.debug_abbrev_offset().0,
        )
    }

    pub(crate) fn abbreviations(
        &self,
        index: usize,
        header: &gimli::UnitHeader<Slice<'a>>,
    ) -> Table {
        let section = self.source_of(index).section(SectionId::DebugAbbrev);
        let parse = || header.abbreviations(&section.into()).map(Arc::new);
        match self.shared_tables.get(&self.table_key(index, header)) {
            Some(shared) => shared.get_or_init(parse).clone(),
            None => parse(),
        }
    }

    /// The section and offset of a unit's header, in `Units::section`.
    pub fn start(&self, index: usize) -> (SectionId, usize) {
        (self.listed[index].section, self.listed[index].offset)
    }

    /// The type unit with this signature, and its type (§7.5.1.3).
    pub fn with_signature(&self, signature: u64) -> Option<(usize, UnitOffset)> {
        let of_unit = |index: usize| match self.header(index).ok()?.type_() {
            UnitType::Type {
                type_signature,
                type_offset,
            }
            | UnitType::SplitType {
                type_signature,
                type_offset,
            } => Some((type_signature.0, (index, type_offset))),
            _ => None,
        };
        let all = || (0..self.count()).rev().filter_map(of_unit).collect();
        self.by_signature.get_or_init(all).get(&signature).copied()
    }

    pub fn header(&self, index: usize) -> gimli::Result<gimli::UnitHeader<Slice<'a>>> {
        match self.start(index) {
            (SectionId::DebugTypes, offset) => {
                // gimli reads this section only from its start.
                let rest = self.section(SectionId::DebugTypes).range_from(offset..);
                let header = gimli::DebugTypes::from(rest).units().next()?;
                let header = header.ok_or(gimli::Error::MissingUnitDie)?;
                Ok(gimli::UnitHeader::new(
                    header.encoding(),
                    header.unit_length(),
                    header.type_(),
                    header.debug_abbrev_offset(),
                    SectionId::DebugTypes,
                    gimli::UnitSectionOffset(offset),
                    rest.range(header.header_size()..header.length_including_self()),
                ))
            }
            (_, offset) => self.dwarf.unit_header(DebugInfoOffset(offset)),
        }
    }

    pub fn count(&self) -> usize {
        self.listed.len()
    }

    pub fn layout(&self) -> &'a Layout {
        &self.source.program.layout
    }

    /// The first relocation that could not be applied. After one, any value may be wrong.
    pub fn unapplied_relocation(&self) -> Option<&'a Damage> {
        self.source.program.sections.unapplied_in_core()
    }

    /// The first of each section that has one.
    pub fn unapplied_relocations(&self) -> &'a [Damage] {
        // Split units have no relocations, and those of their skeletons' file are that file's.
        match self.is_split() && self.source.program.has_units(false) {
            true => &[],
            false => &self.source.program.sections.unapplied,
        }
    }

    /// Opens a unit for a caller that visits each once, and does not keep it.
    pub fn open(&self, index: usize) -> Result<Unit<'a>, Damage> {
        Unit::open(self, index, None)
    }

    /// Opens a unit and keeps it.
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
        Some(unit.die(DebugInfoOffset(offset).to_unit_offset(&unit.raw)?))
    }
}

/// Only lengths are read here, so that a bad header hides no later unit.
fn list<'a>(id: SectionId, section: Slice<'a>) -> Vec<Listed<'a>> {
    let mut rest = section;
    let mut listed = Vec::new();
    while rest.iter().any(|&byte| byte != 0) {
        // A length of 0 is a linker's padding, not a unit.
        let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
        rest = rest.range_from(zeros / 4 * 4..);
        listed.push(Listed {
            section: id,
            offset: rest.offset_from(section),
            unit: OnceLock::new(),
        });
        let length = rest.read_initial_length();
        if length.and_then(|(length, _)| rest.skip(length)).is_err() {
            break;
        }
    }
    listed
}
