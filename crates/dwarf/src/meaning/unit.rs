//! One unit: its header, and what its first DIE says of all the others (§3.1, §7.5.1).

use std::sync::{Arc, OnceLock};

use gimli::{Encoding, SectionId};
use opdwarf_codes::Extensions;

use super::nesting::Nesting;
use super::source::{Role, Source};
use crate::container::{DebugFile, Layout};
use crate::cursor::{Cursor, Slice};
use crate::damage::Damage;
use crate::tables::abbreviations::Abbreviations;
use crate::tables::dies::DieWalk;
use crate::tables::line_header::{LineHeader, PathEntry};
use crate::tables::unit_header::UnitHeader;

/// A unit's `DW_AT_VLIW_version` or `DW_AT_VIEW_version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The unit lacks the attribute, so the proposal's other codes are some other vendor's.
    Absent,
    /// The version that `spec/` describes.
    One,
    /// Another number, or a value that is no constant.
    Unknown(Option<u64>),
}

/// Where a unit's indexed tables start, after their headers (§3.1.1). 0 where nothing says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bases {
    /// In `.debug_str_offsets`.
    pub str_offsets: usize,
    /// In `.debug_addr`.
    pub addr: usize,
    /// In `.debug_loclists`.
    pub loclists: usize,
    /// In `.debug_rnglists`. In GNU's split DWARF 4, what offsets in `.debug_ranges` count from.
    pub rnglists: usize,
    /// The size of the segment selector before each address in `.debug_addr` (§7.27).
    pub addr_selector_size: u8,
    /// Whether the string offsets have 8 bytes in a unit of the 32-bit format. llvm-dwp widens them
    /// where a package's `.debug_str.dwo` is larger than 4 GiB.
    pub has_widened_str_offsets: bool,
}

/// A unit whose header, abbreviations and first DIE decode.
pub struct Unit<'a> {
    /// Its place among its [`Units`](super::Units).
    pub index: usize,
    /// `.debug_info` or `.debug_types`.
    pub home: SectionId,
    /// The header, with offsets in `home`.
    pub header: UnitHeader,
    /// All of the unit, from its length on, so that a `UnitOffset` is an index here.
    pub bytes: Slice<'a>,
    /// The table that the header names.
    pub abbreviations: Arc<Abbreviations>,
    /// The first DIE's `DW_AT_name`.
    pub name: Option<&'a [u8]>,
    /// The first DIE's `DW_AT_comp_dir`, or else its skeleton's.
    pub comp_dir: Option<&'a [u8]>,
    /// The default base address of its lists: `DW_AT_low_pc`, or else 0 (§3.1.1).
    pub base_address: u64,
    /// Whether `DW_AT_low_pc` has a proposal's form that is like no standard one, so that
    /// `base_address` is unknown.
    pub is_base_address_opaque: bool,
    /// Where its indexed tables start.
    pub bases: Bases,
    /// The id that a skeleton and its split unit share, from the header or `DW_AT_GNU_dwo_id`.
    pub dwo_id: Option<u64>,
    /// The split file that holds a skeleton unit's DIEs (§3.1.2).
    pub dwo_name: Option<String>,
    /// The offset of its line table.
    pub stmt_list: Option<usize>,
    /// Whether op masks are in force (`spec/op-masks.md`).
    pub vliw_version: Version,
    /// Whether view masks are in force (`spec/view-masks.md`).
    pub view_version: Version,
    pub(super) source: Source<'a>,
    pub(super) skeleton: Option<Arc<Unit<'a>>>,
    /// A cursor at the first DIE, which ends with the unit.
    pub(super) dies: Cursor<'a>,
    pub(super) line_files: OnceLock<Result<Option<Box<LineFiles<'a>>>, Damage>>,
    pub(super) nesting: OnceLock<Nesting>,
}

/// A line table's header, with what has been worked out of its files.
pub(super) struct LineFiles<'a> {
    pub header: LineHeader<'a>,
    /// By a file's place in the header.
    pub paths: Vec<OnceLock<Option<Arc<str>>>>,
    /// The files that `DW_LNE_define_file` adds.
    pub defined: OnceLock<Vec<PathEntry<'a>>>,
}

impl<'a> Unit<'a> {
    /// The version, format and address size.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.header.encoding
    }

    /// The DWARF version, from 2 to 6.
    #[inline]
    pub fn version(&self) -> u16 {
        self.header.encoding.version
    }

    /// The size of an address, from 1 to 8 bytes.
    #[inline]
    pub fn address_size(&self) -> u8 {
        self.header.encoding.address_size
    }

    /// What proposals declare, if any are given.
    #[inline]
    pub fn extensions(&self) -> Option<&Arc<Extensions>> {
        self.source.extensions.as_ref()
    }

    /// The file that has the unit's code.
    #[inline]
    pub fn program(&self) -> &'a DebugFile {
        self.source.program
    }

    /// Where that file's sections lie.
    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.source.program.layout()
    }

    /// The bytes that the unit's offsets into this section count from.
    #[inline]
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        self.source.section(id)
    }

    /// Whether it lies in a `.dwo` section (§3.1.3).
    #[inline]
    pub fn is_split(&self) -> bool {
        self.source.role == Role::Split
    }

    /// Whether it stands for a split unit, in DWARF 5's form or in GNU's (§3.1.2).
    pub fn is_skeleton(&self) -> bool {
        !self.is_split()
            && (self.dwo_name.is_some() || self.header.unit_type == gimli::DW_UT_skeleton)
    }

    /// Whether it lies in a supplementary file, and was reached from another (§7.3.6).
    #[inline]
    pub fn is_supplementary(&self) -> bool {
        self.source.role == Role::Supplementary
    }

    /// False for a split unit that is read without its skeleton, which has the address table.
    #[inline]
    pub fn has_addresses(&self) -> bool {
        !self.is_split() || self.source.is_paired
    }

    /// The skeleton of a split compilation unit, which has its line table and its ranges (§3.1.2).
    pub fn skeleton(&self) -> Option<&Self> {
        if self.header.is_type_unit() {
            None
        } else {
            self.skeleton.as_deref()
        }
    }

    /// Whether op masks are in force.
    #[inline]
    pub fn has_op_masks(&self) -> bool {
        self.vliw_version == Version::One
    }

    /// Whether this is what a linker leaves for the address of code that it dropped.
    #[inline]
    pub fn is_discarded(&self, address: u64) -> bool {
        self.layout().is_discarded(address, self.address_size())
    }

    /// In an object, the undefined symbol that the address at the start of `field` counts from.
    pub fn undefined_symbol(&self, field: &[u8]) -> Option<&'a str> {
        self.source.program.undefined_symbol(field)
    }

    /// False for what `-g1` and `-gline-tables-only` give, where a missing type is not `void`.
    pub fn has_types(&self) -> bool {
        self.nesting().has_types
    }

    /// A walk over the unit's DIEs, with offsets in the section.
    #[inline]
    pub fn walk(&self) -> DieWalk<'_, 'a> {
        DieWalk::new(self.dies, &self.abbreviations, self.encoding())
    }

    /// What ended one of this unit's walks early, if anything did.
    pub fn damage_of(&self, walk: &DieWalk<'_, '_>) -> Option<Damage> {
        let why = walk.explain_error(self.header.debug_abbrev_offset)?;
        Some(Damage {
            section: self.home,
            offset: walk.offset(),
            message: format!("the DIE cannot be read: {why}"),
            cause: walk.error(),
        })
    }

    pub(super) fn nesting(&self) -> &Nesting {
        self.nesting.get_or_init(|| Nesting::new(self.walk()))
    }

    /// How this split unit does not fit a skeleton, as a clause about the split file.
    pub(super) fn disagreement(&self, skeleton: &Unit<'_>) -> Option<String> {
        let differ = |field: &str, split: u16, skeleton: u16| {
            let describe = || format!("its unit has {field} {split}, and the skeleton {skeleton}");
            (split != skeleton).then(describe)
        };
        if self.dwo_id != skeleton.dwo_id {
            return Some("its index leads to a unit with another dwo_id".to_owned());
        }
        differ("version", self.version(), skeleton.version()).or_else(|| {
            differ(
                "address size",
                self.address_size().into(),
                skeleton.address_size().into(),
            )
        })
    }
}
