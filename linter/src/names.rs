//! What messages and excerpts call tags and attributes.

use gimli::{DwAt, DwTag};
use opdwarf_reader::internal::{
    DW_AT_PART_outlined, DW_AT_VIEW_masks, DW_AT_VIEW_version, DW_AT_VLIW_entry_op,
    DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Unit,
};
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::Set;

use crate::proposals::in_force::InForce;

pub struct Names<'u, 'a> {
    unit: &'u Unit<'a>,
    /// None unless proposals are given.
    declared: Option<InForce<'u, 'a>>,
}

impl<'u, 'a> Names<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, vocabulary: Option<&'u Vocabulary>) -> Self {
        let declared = vocabulary.map(|vocabulary| InForce::new(vocabulary, unit));
        Self { unit, declared }
    }

    pub fn tag(&self, tag: DwTag) -> String {
        match &self.declared {
            Some(declared) => declared.vocabulary.names(Set::Tag).full_name(tag.0),
            None => tag.to_string(),
        }
    }

    /// As alternatives in a sentence.
    pub fn tags(&self, codes: &[u16]) -> String {
        let names: Vec<String> = codes.iter().map(|&code| self.tag(DwTag(code))).collect();
        names.join(" or ")
    }

    #[allow(non_upper_case_globals)]
    pub fn attribute(&self, name: DwAt) -> String {
        let Self { unit, declared } = self;
        if let Some(declared) = declared
            && declared.has(name) == Some(true)
        {
            return declared.vocabulary.names(Set::Attribute).full_name(name.0);
        }
        // Ours are named without a proposal too, and then no vocabulary is built.
        let known = match name {
            DW_AT_VLIW_version => Some("DW_AT_VLIW_version"),
            DW_AT_VLIW_op_masks if unit.has_op_masks() => Some("DW_AT_VLIW_op_masks"),
            DW_AT_VLIW_entry_op if unit.has_op_masks() => Some("DW_AT_VLIW_entry_op"),
            DW_AT_VIEW_version => Some("DW_AT_VIEW_version"),
            DW_AT_VIEW_masks if unit.has_view_masks() => Some("DW_AT_VIEW_masks"),
            DW_AT_PART_outlined => Some("DW_AT_PART_outlined"),
            _ => name.static_string(),
        };
        known.map_or_else(|| format!("DW_AT_{:#x}", name.0), str::to_owned)
    }
}
