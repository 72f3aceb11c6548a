//! The names of tags and attributes in messages and excerpts, which depend on the unit's vendor.

use std::cell::OnceCell;

use gimli::{DW_AT_lo_user, DwAt, DwTag};
use opdwarf_dwarf::meaning::{
    DW_AT_VIEW_masks, DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, Unit, Vendor,
};
use opdwarf_vocabulary::{Set, Vocabulary};

use crate::proposals::in_force::ProposedAttributes;

pub struct Names<'u, 'a> {
    unit: &'u Unit<'a>,
    declared: ProposedAttributes<'u, 'a>,
    vendor: OnceCell<Vendor>,
}

impl<'u, 'a> Names<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, vocabulary: &'u Vocabulary) -> Self {
        Self {
            unit,
            declared: ProposedAttributes::new(vocabulary, unit),
            vendor: OnceCell::new(),
        }
    }

    /// The vendor that defines the meaning of this unit's vendor-specific attributes.
    pub fn vendor(&self) -> Vendor {
        *self.vendor.get_or_init(|| self.unit.vendor())
    }

    pub fn tag(&self, tag: DwTag) -> String {
        self.declared.vocabulary.names(Set::Tag).full_name(tag.0)
    }

    pub fn form(&self, form: gimli::DwForm) -> String {
        self.declared.vocabulary.names(Set::Form).full_name(form.0)
    }

    /// The names of several tags, joined with "or".
    pub fn tags(&self, codes: &[u16]) -> String {
        let names: Vec<String> = codes.iter().map(|&code| self.tag(DwTag(code))).collect();
        names.join(" or ")
    }

    /// Whether an attribute code has the vocabulary's meaning in this unit, and not another vendor's.
    pub fn is_in_force(&self, name: DwAt) -> bool {
        self.declared.has(name).unwrap_or(match name {
            DW_AT_VLIW_op_masks | DW_AT_VLIW_entry_op => self.unit.has_op_masks(),
            DW_AT_VIEW_masks => self.unit.has_view_masks(),
            _ => name < DW_AT_lo_user || self.vendor() != Vendor::TexasInstruments,
        })
    }

    pub fn attribute(&self, name: DwAt) -> String {
        if !self.is_in_force(name) {
            return format!("DW_AT_{:#x}", name.0);
        }
        let names = self.declared.vocabulary.names(Set::Attribute);
        names.full_name(name.0)
    }
}
