//! The four tables that forms index (DWARF 5 §7.26 to §7.29).

use gimli::constants::*;
use gimli::{Format, SectionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    StringOffsets,
    Addresses,
    RangeLists,
    LocationLists,
}

impl Kind {
    /// In the order of their numbers, so that one indexes an array made from this.
    pub const ALL: [Self; 4] = [
        Self::StringOffsets,
        Self::Addresses,
        Self::RangeLists,
        Self::LocationLists,
    ];

    #[inline]
    pub fn indexed_by(form: DwForm) -> Option<Self> {
        Some(match form {
            DW_FORM_strx
            | DW_FORM_strx1
            | DW_FORM_strx2
            | DW_FORM_strx3
            | DW_FORM_strx4
            | DW_FORM_GNU_str_index => Self::StringOffsets,
            DW_FORM_addrx
            | DW_FORM_addrx1
            | DW_FORM_addrx2
            | DW_FORM_addrx3
            | DW_FORM_addrx4
            | DW_FORM_GNU_addr_index => Self::Addresses,
            DW_FORM_rnglistx => Self::RangeLists,
            DW_FORM_loclistx => Self::LocationLists,
            _ => return None,
        })
    }

    pub fn section(self) -> SectionId {
        match self {
            Self::StringOffsets => SectionId::DebugStrOffsets,
            Self::Addresses => SectionId::DebugAddr,
            Self::RangeLists => SectionId::DebugRngLists,
            Self::LocationLists => SectionId::DebugLocLists,
        }
    }

    /// The standard's attribute, then any that GNU's split DWARF had for it.
    pub fn bases(self) -> &'static [DwAt] {
        match self {
            Self::StringOffsets => &[DW_AT_str_offsets_base],
            Self::Addresses => &[DW_AT_addr_base, DW_AT_GNU_addr_base],
            Self::RangeLists => &[DW_AT_rnglists_base],
            Self::LocationLists => &[DW_AT_loclists_base],
        }
    }

    pub fn holds_lists(self) -> bool {
        matches!(self, Self::RangeLists | Self::LocationLists)
    }

    pub fn header_size(self, format: Format) -> usize {
        usize::from(format.initial_length_size()) + if self.holds_lists() { 8 } else { 4 }
    }
}
