//! What proposals say of their codes, apart from the names and the encodings.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use gimli::DwForm;
use opdwarf_codes::{HeaderField, Language, Opcode};
use opdwarf_yaml::write::Yaml;

use crate::names::Set;

/// The codes that proposals have declared. Each comes with the name of its proposal.
#[derive(Clone, Default)]
pub struct Declared {
    /// Each proposal as it was written, in order, so that a dump can include it.
    pub proposals: Vec<Yaml>,
    /// The tags, by code.
    pub tags: BTreeMap<u16, DeclaredTag>,
    /// The attributes, by code.
    pub attributes: BTreeMap<u16, DeclaredAttribute>,
    /// The content types of line tables, by code.
    pub line_content_types: BTreeMap<u16, DeclaredLineContent>,
    /// The fields that a line table's header may have after its file names, and their proposal.
    pub line_header_fields: Option<(Vec<HeaderField>, Arc<str>)>,
    /// By line opcode, the index of the header field from which its `strp_udata` operands count.
    pub line_string_bases: HashMap<Opcode, usize>,
    /// By unit type, the tags that the unit's own DIE may have, where the proposal lists them.
    pub unit_tags: BTreeMap<u8, Vec<u16>>,
    /// The sections, each at the index that its [`Language::Section`] has.
    pub sections: Vec<DeclaredSection>,
    /// For each [`Set::Enumeration`], the values that are left to vendors.
    pub vendor_values: Vec<Option<RangeInclusive<u64>>>,
    /// Whether some operand is the offset of a string, so that any section may hold such offsets.
    pub has_string_operands: bool,
    pub(super) codes: HashMap<(Set, u16), Arc<str>>,
    pub(super) opcodes: HashMap<(Language, Opcode), Arc<str>>,
}

impl Declared {
    /// The name of the proposal that declares this tag, form, value or other named code.
    pub fn proposal_of_code(&self, set: Set, code: u16) -> Option<&str> {
        self.codes.get(&(set, code)).map(|name| &**name)
    }

    /// The name of the proposal that declares this operation, instruction or kind of entry.
    pub fn proposal_of_opcode(&self, language: Language, opcode: Opcode) -> Option<&str> {
        self.opcodes.get(&(language, opcode)).map(|name| &**name)
    }

    /// Whether any opcode of this language is declared.
    pub fn has_opcodes(&self, language: Language) -> bool {
        self.opcodes.keys().any(|(own, _)| *own == language)
    }

    /// The section of this name.
    pub fn section(&self, name: &str) -> Option<&DeclaredSection> {
        self.sections.iter().find(|section| section.name == name)
    }
}

/// A tag that a proposal declares.
#[derive(Clone)]
pub struct DeclaredTag {
    /// The name of the proposal.
    pub proposal: Arc<str>,
    /// Whether the code is built in as another tag, whose meaning it no longer has.
    pub takes_over: bool,
    /// The tags that its parent may have. Empty allows all.
    pub parents: Vec<u16>,
    /// The attributes that such a DIE must have or inherit.
    pub needs: Vec<u16>,
}

/// An attribute that a proposal declares.
#[derive(Clone)]
pub struct DeclaredAttribute {
    /// The name of the proposal.
    pub proposal: Arc<str>,
    /// Whether the code is built in as another attribute, whose meaning it no longer has.
    pub takes_over: bool,
    /// The tags that may have it. Empty allows all.
    pub tags: Vec<u16>,
    /// The attribute that the unit's root DIE must have for the code to have this meaning.
    pub requires: Option<u16>,
    /// The attributes that a DIE with this one must have or inherit.
    pub needs: Vec<u16>,
    /// The attributes that such a DIE must not have.
    pub excludes: Vec<u16>,
    /// The tags that its reference may lead to. Empty allows all.
    pub targets: Vec<u16>,
    /// The set that names its constants.
    pub enumeration: Option<Set>,
    /// The index in [`Declared::sections`] of the section that its offset is in.
    pub section: Option<usize>,
}

/// A content type for directories and files that a proposal declares (§6.2.4.1).
#[derive(Clone)]
pub struct DeclaredLineContent {
    /// The name of the proposal.
    pub proposal: Arc<str>,
    /// The forms that it may have. There is at least one.
    pub forms: Vec<DwForm>,
}

/// A section that a proposal declares.
#[derive(Clone)]
pub struct DeclaredSection {
    /// The name of the proposal.
    pub proposal: Arc<str>,
    /// The section's name, which starts with `.debug_`.
    pub name: &'static str,
    /// The fields after each table's length. None if the section is one table, with no length.
    pub header: Option<Vec<HeaderField>>,
    /// The key of its kinds of entry in the vocabulary.
    pub language: Language,
}
