//! One unit: its header, and what its first DIE says of all the others (DWARF 5 §3.1, §7.5.1).

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, SectionId, UnitOffset, UnitType};

use crate::die::{Die, Entry};
use crate::error::Damage;
use crate::file::{DebugFile, Slice};
use crate::layout::Layout;
use crate::line_header::LineHeader;
use crate::masks::DW_AT_VLIW_version;
use crate::nesting::Nesting;
use crate::ranges::RangeEntry;
use crate::source::{Role, Source};
use crate::split::disagreement;
use crate::units::Units;
use crate::views::DW_AT_VIEW_version;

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
    /// The file that has its code.
    pub(crate) file: &'a DebugFile,
    pub(crate) source: Source<'a>,
    skeleton: Option<Arc<Unit<'a>>>,
    pub dwarf: Arc<gimli::Dwarf<Slice<'a>>>,
    /// Its `line_program` is left out: `line_header` reads that on demand.
    pub raw: gimli::Unit<Slice<'a>>,
    pub vliw_version: Version,
    pub view_version: Version,
    /// The split file that holds a skeleton unit's DIEs (§3.1.2).
    pub dwo_name: Option<String>,
    pub stmt_list: Option<gimli::DebugLineOffset>,
    line_header: OnceLock<Result<Option<LineHeader<'a>>, Damage>>,
    nesting: OnceLock<Nesting>,
}

impl<'a> Unit<'a> {
    /// A split unit takes `skeleton` if one is given, else the first with its id.
    // Not `gimli::Unit::new`, which fails the whole unit for a fault in its line table.
    pub(crate) fn open(
        units: &Units<'a>,
        index: usize,
        skeleton: Option<&Arc<Self>>,
    ) -> Result<Self, Damage> {
        let (mut source, (home, offset)) = (units.source_of(index), units.start(index));
        let damage = |what: &'static str| move |error| Damage::new(home, offset, what, error);
        let header = units.header(index).map_err(damage("the unit's header"))?;
        let bytes = units
            .section(home)
            .range(offset..offset + header.length_including_self());
        let abbreviations = units.abbreviations(index, &header).map_err(|error| {
            let (section, table) = (SectionId::DebugAbbrev, header.debug_abbrev_offset().0);
            Damage::new(section, table, "the abbreviation table", error)
        })?;
        let root = header.entry(&abbreviations, header.root_offset());
        let root = root.map_err(damage("the unit's first DIE"))?;
        let is_split = source.role == Role::Split;
        let mut raw = with_bases(header, abbreviations, &root, units.dwarf.file_type);

        let skeleton = skeleton.or_else(|| units.skeleton_of(index, raw.dwo_id));
        let fits = |it: &&Arc<Self>| units.is_type_unit(index) || disagreement(&raw, it).is_none();
        let skeleton = skeleton.filter(fits).cloned();
        if let Some(skeleton) = &skeleton {
            // §3.1.3
            (raw.low_pc, raw.addr_base) = (skeleton.raw.low_pc, skeleton.raw.addr_base);
            if raw.version() < 5 {
                raw.rnglists_base = skeleton.raw.rnglists_base;
            }
            source.is_paired = true;
        }
        let dwarf = match is_split {
            true => Arc::new(source.dwarf()),
            false => Arc::clone(&units.dwarf),
        };
        let low_pc = root.attr_value(gimli::DW_AT_low_pc);
        if let Some(value) = low_pc.filter(|_| !is_split || source.is_paired) {
            let low_pc = dwarf.attr_address(&raw, value);
            raw.low_pc = low_pc.map_err(damage("the unit's low_pc"))?.unwrap_or(0);
        }
        let string = |name: gimli::DwAt| dwarf.attr_string(&raw, root.attr_value(name)?).ok();
        let dwo_name = string(gimli::DW_AT_dwo_name).or_else(|| string(gimli::DW_AT_GNU_dwo_name));
        let dwo_name = dwo_name.filter(|_| !is_split);
        let comp_dir = string(gimli::DW_AT_comp_dir).or_else(|| skeleton.as_ref()?.raw.comp_dir);
        (raw.name, raw.comp_dir) = (string(gimli::DW_AT_name), comp_dir);

        let version = |name: gimli::DwAt, inherited: fn(&Self) -> Version| match root
            .attr(name)
            .map(|a| a.udata_value())
        {
            None => skeleton.as_deref().map_or(Version::Absent, inherited),
            Some(Some(1)) => Version::One,
            Some(other) => Version::Unknown(other),
        };
        Ok(Self {
            index,
            home,
            bytes,
            file: source.program,
            source,
            dwarf,
            raw,
            vliw_version: version(DW_AT_VLIW_version, |it| it.vliw_version),
            view_version: version(DW_AT_VIEW_version, |it| it.view_version),
            skeleton,
            dwo_name: dwo_name.map(|name| name.to_string_lossy().into_owned()),
            stmt_list: match root.attr_value(gimli::DW_AT_stmt_list) {
                Some(AttributeValue::DebugLineRef(offset)) => Some(offset),
                _ => None,
            },
            line_header: OnceLock::new(),
            nesting: OnceLock::new(),
        })
    }

    pub fn layout(&self) -> &'a Layout {
        &self.file.layout
    }

    /// The bytes that the unit's offsets into this section count from.
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        self.source.section(id)
    }

    /// It lies in a `.dwo` section (§3.1.3).
    pub fn is_split(&self) -> bool {
        self.source.role == Role::Split
    }

    /// It lies in a supplementary file, and was reached from another (§7.3.6).
    pub fn is_supplementary(&self) -> bool {
        self.source.role == Role::Supplementary
    }

    /// False for a split unit that is read without its skeleton, which has the address table.
    pub fn has_addresses(&self) -> bool {
        !self.is_split() || self.source.is_paired
    }

    fn is_type_unit(&self) -> bool {
        matches!(
            self.raw.type_(),
            UnitType::Type { .. } | UnitType::SplitType { .. }
        )
    }

    /// That of a split compilation unit, which has its line table and its ranges (§3.1.2).
    pub fn skeleton(&self) -> Option<&Self> {
        self.skeleton.as_deref().filter(|_| !self.is_type_unit())
    }

    /// The range entries that a split unit inherits (§3.1.3).
    pub fn skeleton_ranges(&self) -> Option<Vec<RangeEntry>> {
        self.skeleton()?.root().range_entries()
    }

    pub fn has_op_masks(&self) -> bool {
        self.vliw_version == Version::One
    }

    pub fn has_view_masks(&self) -> bool {
        self.view_version == Version::One && self.max_ops() == Some(1) && self.has_addresses()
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

    /// Type, partial and split units borrow another unit's line table for its file names.
    pub fn owns_line_table(&self) -> bool {
        !self.is_type_unit()
            && !self.is_split()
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

    pub(crate) fn nesting(&self) -> &Nesting {
        self.nesting.get_or_init(|| Nesting::new(self))
    }

    /// False for what `-g1` and `-gline-tables-only` give, where a missing type is not `void`.
    pub fn has_types(&self) -> bool {
        self.nesting().has_types
    }

    /// In an object, the undefined symbol that the address at the start of `field` counts from.
    pub fn undefined_symbol(&self, field: Slice<'a>) -> Option<&'a str> {
        let file = self.file;
        file.sections.undefined_symbol(file.bytes(), field.slice())
    }

    pub fn is_discarded(&self, address: u64) -> bool {
        self.layout().is_discarded(address, self.raw.address_size())
    }

    /// A split compilation unit's is its skeleton's, so without that it has none.
    pub fn line_header(&self) -> Result<Option<&LineHeader<'a>>, Damage> {
        if let Some(skeleton) = self.skeleton() {
            return skeleton.line_header();
        }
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
        self.line_header()
            .ok()??
            .path(self.skeleton().unwrap_or(self), file)
    }

    /// One of this unit's paths, as units with different compilation directories agree on it.
    pub(crate) fn whole_path(&self, file: &str) -> PathBuf {
        let directory = self.raw.comp_dir.map(|path| path.to_string_lossy());
        let path = Path::new(directory.as_deref().unwrap_or_default()).join(file);
        let mut whole = PathBuf::new();
        for component in path.components() {
            if component != Component::ParentDir || !whole.pop() {
                whole.push(component);
            }
        }
        whole
    }
}

/// A unit with its id and the bases of its tables. A split unit's start after their headers.
fn with_bases<'a>(
    header: gimli::UnitHeader<Slice<'a>>,
    abbreviations: Arc<gimli::Abbreviations>,
    root: &Entry<'a>,
    kind: gimli::DwarfFileType,
) -> gimli::Unit<Slice<'a>> {
    let encoding = header.encoding();
    let mut raw = gimli::Unit {
        dwo_id: match header.type_() {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
            _ => None,
        },
        header,
        abbreviations,
        name: None,
        comp_dir: None,
        low_pc: 0,
        str_offsets_base: gimli::DebugStrOffsetsBase::default_for_encoding_and_file(encoding, kind),
        addr_base: gimli::DebugAddrBase(0),
        loclists_base: gimli::DebugLocListsBase::default_for_encoding_and_file(encoding, kind),
        rnglists_base: gimli::DebugRngListsBase::default_for_encoding_and_file(encoding, kind),
        line_program: None,
    };
    for attribute in root.attrs() {
        match attribute.value() {
            AttributeValue::DebugStrOffsetsBase(base) => raw.str_offsets_base = base,
            AttributeValue::DebugAddrBase(base) => raw.addr_base = base,
            AttributeValue::DebugLocListsBase(base) => raw.loclists_base = base,
            AttributeValue::DebugRngListsBase(base) => raw.rnglists_base = base,
            AttributeValue::DwoId(id) => raw.dwo_id = raw.dwo_id.or(Some(id)),
            _ => {}
        }
    }
    raw
}
