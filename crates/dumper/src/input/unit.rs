//! A unit's header in the terms of a model (§7.5.1).

use std::cell::OnceCell;
use std::rc::Rc;

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_dwarf::tables::abbreviations::Abbreviations;
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_dwarf::tables::unit_header::{UnitHeader, VERSIONS};

use super::die_tree::DieTree;

/// One unit. Offsets count from the start of its section.
pub struct Unit {
    /// Its index in `Input::units`.
    pub index: usize,
    /// Its section's index in `RawFile::debug`.
    pub section: usize,
    /// The offset of its header.
    pub start: usize,
    pub first_die: usize,
    pub end: usize,
    /// Before DWARF 5, the type that the unit's section implies.
    pub unit_type: DwUt,
    /// As [`UnitHeader::declared_type`].
    pub declared_type: Option<(DwUt, usize)>,
    /// The encoding by which its DIEs are read, which is always a possible one.
    pub encoding: Encoding,
    pub debug_abbrev_offset: usize,
    /// The `type_signature` or `dwo_id`.
    pub id: Option<u64>,
    /// The offset in the unit of the type that a type unit defines.
    pub type_offset: Option<usize>,
    /// The name and value of each header field that is impossible, and that the model must override.
    pub invalid_fields: Vec<(&'static str, u64)>,
    pub(super) abbreviations: OnceCell<Rc<Abbreviations>>,
    pub(super) tree: OnceCell<DieTree>,
    pub(super) root_attributes: OnceCell<Vec<EncodedValue>>,
}

impl Unit {
    /// `is_dwo` says that the section's name ends in `.dwo`. The file's address size stands in for an
    /// impossible one.
    pub fn new(
        header: UnitHeader,
        index: usize,
        section: usize,
        is_dwo: bool,
        file_address_size: u8,
    ) -> Self {
        let (stored, mut encoding) = (header.encoding, header.encoding);
        let mut invalid_fields = Vec::new();
        if header.is_cut_short() {
            invalid_fields.push(("unit_length", header.unit_length));
        }
        if !VERSIONS.contains(&stored.version) {
            encoding.version = stored.version.clamp(*VERSIONS.start(), *VERSIONS.end());
            invalid_fields.push(("version", stored.version.into()));
        }
        if !(1..=8).contains(&stored.address_size) {
            encoding.address_size = file_address_size;
            invalid_fields.push(("address_size", stored.address_size.into()));
        }
        let is_gnu_split = is_dwo && stored.version < 5;
        Self {
            index,
            section,
            start: header.start,
            first_die: header.first_die,
            end: header.end,
            unit_type: match header.unit_type {
                DW_UT_compile if is_gnu_split => DW_UT_split_compile,
                DW_UT_type if is_gnu_split => DW_UT_split_type,
                unit_type => unit_type,
            },
            declared_type: header.declared_type,
            encoding,
            debug_abbrev_offset: header.debug_abbrev_offset,
            id: header.id,
            type_offset: header.type_offset.map(|offset| offset.0),
            invalid_fields,
            abbreviations: OnceCell::new(),
            tree: OnceCell::new(),
            root_attributes: OnceCell::new(),
        }
    }

    /// Whether the unit and its tables lie in the sections whose names end in `.dwo` (§7.3.2).
    pub fn is_split(&self) -> bool {
        matches!(self.unit_type, DW_UT_split_compile | DW_UT_split_type)
    }
}
