//! The units of `.debug_info` and `.debug_types`, each opened when first needed (DWARF 5 §7.5.1).

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DebugInfoOffset, Reader, SectionId, UnitOffset, UnitType};

use crate::die::Die;
use crate::error::Damage;
use crate::file::{DebugFile, Slice};
use crate::layout::Layout;
use crate::line_header::LineHeader;
use crate::masks::DW_AT_VLIW_version;
use crate::views::DW_AT_VIEW_version;

/// Where a user finds something.
pub struct Place<'a> {
    /// None for the file that was opened.
    pub companion: Option<&'a std::path::Path>,
    pub section: &'static str,
    pub offset: usize,
}

struct Listed<'a> {
    section: SectionId,
    offset: usize,
    unit: OnceLock<Result<Box<Unit<'a>>, Damage>>,
}

pub struct Units<'a> {
    pub(crate) file: &'a DebugFile,
    pub(crate) dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    listed: Vec<Listed<'a>>,
    /// How many are in `.debug_info`. They come first.
    in_info: usize,
    by_signature: OnceLock<HashMap<u64, (usize, UnitOffset)>>,
}

impl<'a> Units<'a> {
    pub fn new(file: &'a DebugFile) -> Self {
        let Ok(mut dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(file.section(id)));
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);

        let mut listed = list(SectionId::DebugInfo, file.section(SectionId::DebugInfo));
        let in_info = listed.len();
        listed.extend(list(
            SectionId::DebugTypes,
            file.section(SectionId::DebugTypes),
        ));
        Self {
            file,
            dwarf: Arc::new(dwarf),
            listed,
            in_info,
            by_signature: OnceLock::new(),
        }
    }

    /// A whole section. Empty if there is none.
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        self.file.section(id)
    }

    /// The ELF file that holds these units.
    pub fn elf(&self) -> &'a [u8] {
        self.file.bytes()
    }

    pub fn machine(&self) -> u16 {
        self.file.machine.0
    }

    /// These are the units of `.dwo` sections (§7.3.2).
    pub fn is_split(&self) -> bool {
        false
    }

    /// Where users find an offset of `Unit::section`, or with no unit of `Units::section`.
    pub fn place(&self, _unit: Option<usize>, id: SectionId, offset: usize) -> Place<'a> {
        Place {
            companion: None,
            section: id.name(),
            offset,
        }
    }

    /// The section and offset of a unit's header, in `Units::section`.
    pub fn start(&self, index: usize) -> (SectionId, usize) {
        (self.listed[index].section, self.listed[index].offset)
    }

    /// The units of the supplementary file (§7.3.6), if one is named and was found.
    pub fn supplementary(&self) -> Option<&Self> {
        None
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
        &self.file.layout
    }

    /// The first relocation that could not be applied. After one, any value may be wrong.
    pub fn unapplied_relocation(&self) -> Option<&'a Damage> {
        self.file.sections.unapplied_in_core()
    }

    /// The first of each section that has one.
    pub fn unapplied_relocations(&self) -> &'a [Damage] {
        &self.file.sections.unapplied
    }

    pub fn supplementary_name(&self) -> Option<&'a str> {
        self.file.supplementary.as_deref()
    }

    /// Opens a unit for a caller that visits each once, and does not keep it.
    pub fn open(&self, index: usize) -> Result<Unit<'a>, Damage> {
        Unit::open(self, index)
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

/// A unit's `DW_AT_VLIW_version` or `DW_AT_VIEW_version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The other codes are not ours.
    Absent,
    One,
    /// Another number, or a value that is no constant.
    Unknown(Option<u64>),
}

pub struct Unit<'a> {
    /// Its place among its `Units`.
    pub index: usize,
    /// `.debug_info` or `.debug_types`.
    pub home: SectionId,
    /// All of it, from its length on, so that a `UnitOffset` is an index here.
    pub bytes: Slice<'a>,
    pub(crate) file: &'a DebugFile,
    pub dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    /// Its `line_program` is left out: `line_header` reads that on demand.
    pub raw: gimli::Unit<Slice<'a>>,
    pub vliw_version: Version,
    pub view_version: Version,
    /// The split file that holds a skeleton unit's DIEs (§3.1.2).
    pub dwo_name: Option<String>,
    pub stmt_list: Option<gimli::DebugLineOffset>,
    line_header: OnceLock<Result<Option<LineHeader<'a>>, Damage>>,
}

impl<'a> Unit<'a> {
    // Not `gimli::Unit::new`, which fails the whole unit for a fault in its line table.
    fn open(units: &Units<'a>, index: usize) -> Result<Self, Damage> {
        let (dwarf, (home, offset)) = (&units.dwarf, units.start(index));
        let damage = |what: &'static str| move |error| Damage::new(home, offset, what, error);
        let header = units.header(index).map_err(damage("the unit's header"))?;
        let bytes = units
            .section(home)
            .range(offset..offset + header.length_including_self());
        let abbreviations = dwarf.abbreviations(&header).map_err(|error| {
            let (section, table) = (SectionId::DebugAbbrev, header.debug_abbrev_offset().0);
            Damage::new(section, table, "the abbreviation table", error)
        })?;
        let root = header.entry(&abbreviations, header.root_offset());
        let root = root.map_err(damage("the unit's first DIE"))?;

        let mut raw = gimli::Unit {
            header,
            abbreviations,
            name: None,
            comp_dir: None,
            low_pc: 0,
            str_offsets_base: gimli::DebugStrOffsetsBase(0),
            addr_base: gimli::DebugAddrBase(0),
            loclists_base: gimli::DebugLocListsBase(0),
            rnglists_base: gimli::DebugRngListsBase(0),
            line_program: None,
            dwo_id: None,
        };
        let mut stmt_list = None;
        for attribute in root.attrs() {
            match attribute.value() {
                AttributeValue::DebugStrOffsetsBase(base) => raw.str_offsets_base = base,
                AttributeValue::DebugAddrBase(base) => raw.addr_base = base,
                AttributeValue::DebugLocListsBase(base) => raw.loclists_base = base,
                AttributeValue::DebugRngListsBase(base) => raw.rnglists_base = base,
                AttributeValue::DebugLineRef(offset) => stmt_list = Some(offset),
                _ => {}
            }
        }
        if let Some(value) = root.attr_value(gimli::DW_AT_low_pc) {
            let low_pc = dwarf.attr_address(&raw, value);
            raw.low_pc = low_pc.map_err(damage("the unit's low_pc"))?.unwrap_or(0);
        }
        let string = |name: gimli::DwAt| dwarf.attr_string(&raw, root.attr_value(name)?).ok();
        let dwo_name = string(gimli::DW_AT_dwo_name).or_else(|| string(gimli::DW_AT_GNU_dwo_name));
        (raw.name, raw.comp_dir) = (string(gimli::DW_AT_name), string(gimli::DW_AT_comp_dir));

        let version = |name: gimli::DwAt| match root.attr(name).map(|a| a.udata_value()) {
            None => Version::Absent,
            Some(Some(1)) => Version::One,
            Some(other) => Version::Unknown(other),
        };
        Ok(Self {
            index,
            home,
            bytes,
            file: units.file,

            dwarf: Arc::clone(dwarf),
            raw,
            vliw_version: version(DW_AT_VLIW_version),
            view_version: version(DW_AT_VIEW_version),
            dwo_name: dwo_name.map(|name| name.to_string_lossy().into_owned()),
            stmt_list,
            line_header: OnceLock::new(),
        })
    }

    pub fn layout(&self) -> &'a Layout {
        &self.file.layout
    }

    /// The bytes that the unit's offsets into this section count from.
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        self.file.section(id)
    }

    /// It lies in a `.dwo` section (§3.1.3).
    pub fn is_split(&self) -> bool {
        false
    }

    /// It lies in a supplementary file, and was reached from another (§7.3.6).
    pub fn is_supplementary(&self) -> bool {
        false
    }

    /// False for a split unit that is read without its skeleton, which has the address table.
    pub fn has_addresses(&self) -> bool {
        true
    }

    pub fn has_op_masks(&self) -> bool {
        self.vliw_version == Version::One
    }

    pub fn has_view_masks(&self) -> bool {
        self.view_version == Version::One && self.max_ops() == Some(1)
    }

    /// A bundle's slots, unless the line table is damaged. With no table, masks may name any slot.
    pub fn max_ops(&self) -> Option<u8> {
        let unstated = if self.has_op_masks() { u8::MAX } else { 1 };
        Some(
            self.line_header()
                .ok()?
                .map_or(unstated, LineHeader::max_ops),
        )
    }

    pub fn is_vliw(&self) -> bool {
        self.has_op_masks() || self.max_ops() > Some(1)
    }

    /// Type and partial units borrow another unit's line table for its file names.
    pub fn owns_line_table(&self) -> bool {
        !matches!(self.raw.type_(), UnitType::Type { .. })
            && self
                .root()
                .entry()
                .is_ok_and(|root| root.tag() != gimli::DW_TAG_partial_unit)
    }

    pub fn root(&self) -> Die<'_, 'a> {
        self.die(self.raw.root_offset())
    }

    pub fn die(&self, offset: UnitOffset) -> Die<'_, 'a> {
        Die { unit: self, offset }
    }

    pub fn is_discarded(&self, address: u64) -> bool {
        self.layout().is_discarded(address, self.raw.address_size())
    }

    pub fn line_header(&self) -> Result<Option<&LineHeader<'a>>, Damage> {
        let parse = || {
            self.stmt_list
                .map(|at| LineHeader::parse(self, at))
                .transpose()
        };
        match self.line_header.get_or_init(parse) {
            Ok(header) => Ok(header.as_ref()),
            Err(damage) => Err(damage.clone()),
        }
    }

    /// The path of an entry of the unit's file table.
    pub fn path(&self, file: u64) -> Option<Arc<str>> {
        self.line_header().ok()??.path(self, file)
    }
}
