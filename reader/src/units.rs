//! The units of `.debug_info`, each opened when first needed (DWARF 5 §7.5.1).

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

struct Listed<'a> {
    offset: usize,
    unit: OnceLock<Result<Box<Unit<'a>>, Damage>>,
}

pub struct Units<'a> {
    pub(crate) file: &'a DebugFile,
    pub(crate) dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    listed: Vec<Listed<'a>>,
}

impl<'a> Units<'a> {
    pub fn new(file: &'a DebugFile) -> Self {
        let Ok(mut dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(file.section(id)));
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);

        // Only lengths are read here, so that a bad header hides no later unit.
        let section = file.section(SectionId::DebugInfo);
        let mut rest = section;
        let mut listed = Vec::new();
        while rest.iter().any(|&byte| byte != 0) {
            // A length of 0 is a linker's padding, not a unit.
            let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
            rest = rest.range_from(zeros / 4 * 4..);
            listed.push(Listed {
                offset: rest.offset_from(section),
                unit: OnceLock::new(),
            });
            let length = rest.read_initial_length();
            if length.and_then(|(length, _)| rest.skip(length)).is_err() {
                break;
            }
        }
        Self {
            file,
            dwarf: Arc::new(dwarf),
            listed,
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
        self.file.unapplied.as_ref()
    }

    pub fn supplementary_name(&self) -> Option<&'a str> {
        self.file.supplementary.as_deref()
    }

    /// Opens a unit for a caller that visits each once, and does not keep it.
    pub fn open(&self, index: usize) -> Result<Unit<'a>, Damage> {
        let offset = self.listed[index].offset;
        Unit::open(self, offset)
    }

    /// Opens a unit and keeps it.
    pub fn get(&self, index: usize) -> Result<&Unit<'a>, Damage> {
        let unit = &self.listed[index].unit;
        let unit = unit.get_or_init(|| self.open(index).map(Box::new));
        unit.as_deref().map_err(Damage::clone)
    }

    /// The index of the unit that holds this offset of `.debug_info`.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        let after = self.listed.partition_point(|unit| unit.offset <= offset);
        after.checked_sub(1)
    }

    /// The DIE at this offset of `.debug_info`.
    pub fn die_at(&self, offset: usize) -> Option<Die<'_, 'a>> {
        let unit = self.get(self.index_at(offset)?).ok()?;
        Some(unit.die(DebugInfoOffset(offset).to_unit_offset(&unit.raw)?))
    }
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
    pub(crate) file: &'a DebugFile,
    pub dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    /// Its `line_program` is left out: `line_header` reads that on demand.
    pub raw: gimli::Unit<Slice<'a>>,
    pub vliw_version: Version,
    pub view_version: Version,
    /// The split file that holds a skeleton unit's DIEs (§3.1.2).
    pub dwo_name: Option<String>,
    stmt_list: Option<gimli::DebugLineOffset>,
    line_header: OnceLock<Result<Option<LineHeader<'a>>, Damage>>,
}

impl<'a> Unit<'a> {
    // Not `gimli::Unit::new`, which fails the whole unit for a fault in its line table.
    fn open(units: &Units<'a>, offset: usize) -> Result<Self, Damage> {
        let dwarf = &units.dwarf;
        let damage = |what: &'static str| {
            move |error| Damage::new(SectionId::DebugInfo, offset, what, error)
        };
        let header = dwarf.unit_header(DebugInfoOffset(offset));
        let header = header.map_err(damage("the unit's header"))?;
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
