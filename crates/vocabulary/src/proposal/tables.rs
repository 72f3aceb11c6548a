//! Declares what has a header: unit types, the additions to a line table's header, and sections.

use std::sync::Arc;

use gimli::SectionId::*;
use gimli::{DwForm, DwUt};
use opdwarf_codes::{Classes, HeaderField, Language, Opcode, Operation, Operations, UnitType};
use opdwarf_yaml::{Field, Name};

use super::claims::{Claim, is_word, not_a_word};
use super::declared::{DeclaredLineContent, DeclaredSection};
use super::declarer::{Declarer, intern, suits_table};
use super::format::{self, LineContentType, NewSection, SectionEntry};
use crate::names::Set;

/// Each value of a model's `header` is compared with each field.
const MAX_FIELDS: usize = 32;

/// The fields of a unit's header (§7.5.1).
#[rustfmt::skip]
const UNIT_FIELDS: [&str; 8] = [
    "unit_length", "version", "unit_type", "address_size", "debug_abbrev_offset", "dwo_id", "type_signature",
    "type_offset",
];

/// The fields of a line table's header (§6.2.4).
#[rustfmt::skip]
const LINE_FIELDS: [&str; 15] = [
    "unit_length", "version", "address_size", "segment_selector_size", "header_length",
    "minimum_instruction_length", "maximum_operations_per_instruction", "default_is_stmt", "line_base",
    "line_range", "opcode_base", "directory_entry_format_count", "directories_count",
    "file_name_entry_format_count", "file_names_count",
];

/// Whether DWARF 2 to 5 has a section of this name.
fn is_standard_section(name: &str) -> bool {
    #[rustfmt::skip]
    let sections = [
        DebugAbbrev, DebugAddr, DebugAranges, DebugCuIndex, DebugFrame, DebugInfo, DebugLine, DebugLineStr, DebugLoc,
        DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugPubNames, DebugPubTypes, DebugRanges,
        DebugRngLists, DebugStr, DebugStrOffsets, DebugTuIndex, DebugTypes,
    ];
    name == ".debug_sup" || sections.iter().any(|id| id.name() == name)
}

impl Declarer<'_> {
    /// `standard` are the names of the fields that the header has already.
    fn fields(
        &mut self,
        stated: &Field<Vec<format::HeaderField>>,
        standard: &[&str],
    ) -> Option<Vec<HeaderField>> {
        if stated.items().len() > MAX_FIELDS {
            return self.refuse(
                stated.span()?,
                format!("a header has at most {MAX_FIELDS} new fields"),
            );
        }
        let mut fields: Vec<HeaderField> = Vec::new();
        for field in stated.items() {
            let ((Name(name), span), (&kind, kind_span)) =
                (field.name.spanned()?, field.kind.spanned()?);
            if !is_word(name) {
                return self.refuse(span, not_a_word(name));
            } else if standard.contains(&&**name)
                || fields.iter().any(|other| *other.name == **name)
            {
                return self.refuse(span, format!("the header has a field `{name}` already"));
            } else if !kind.is_plain_number() {
                return self.refuse(
                    kind_span,
                    "a header's field is an integer, an address or an offset",
                );
            }
            fields.push(HeaderField {
                name: intern(name),
                kind,
                value: field.value.get().map(|value| value.0),
            });
        }
        Some(fields)
    }

    pub fn unit_type(&mut self, stated: &format::UnitType) -> Option<()> {
        let claim = Claim::new(&stated.name, &stated.code, &stated.replaces)?;
        let (code, tags) = (claim.code as u8, self.find_all(Set::Tag, &stated.tags));
        let declared = UnitType {
            like: match stated.like.get() {
                Some(name) => DwUt(self.find_standard(Set::UnitType, name)? as u8),
                None => gimli::DW_UT_compile,
            },
            fields: self.fields(&stated.fields, &UNIT_FIELDS)?,
        };
        let is_alike =
            (self.tables.extensions.unit_types.get(&code)).is_none_or(|known| *known == declared);
        self.claim_code(Set::UnitType, &claim, is_alike)?;
        self.extensions().unit_types.insert(code, declared);
        self.tables.declared.unit_tags.insert(code, tags);
        Some(())
    }

    pub fn line_content_type(&mut self, stated: &LineContentType) -> Option<()> {
        let claim = Claim::new(&stated.name, &stated.code, &stated.replaces)?;
        let (names, span) = stated.forms.spanned()?;
        let forms = Vec::from_iter(
            self.find_all(Set::Form, &stated.forms)
                .into_iter()
                .map(DwForm),
        );
        let can_hold = |form: &DwForm| {
            self.tables.extensions.forms.contains_key(&form.0)
                || (*form != gimli::DW_FORM_implicit_const
                    && Classes::of_form(*form, 5) != Classes::default())
        };
        if names.is_empty() {
            return self.refuse(span, "`forms` is empty");
        } else if let Some(form) = forms.iter().find(|form| !can_hold(form)) {
            let name = self.tables.names[&Set::Form].full_name(form.0);
            return self.refuse(span, format!("a line table cannot hold {name}"));
        } else if forms.is_empty() {
            return None;
        }
        let known = self.tables.declared.line_content_types.get(&claim.code);
        let is_alike = known.is_none_or(|known| known.forms == forms);
        self.claim_code(Set::LineContent, &claim, is_alike)?;
        let proposal = Arc::clone(&self.proposal);
        self.tables
            .declared
            .line_content_types
            .insert(claim.code, DeclaredLineContent { proposal, forms });
        Some(())
    }

    pub fn line_header_fields(&mut self, stated: &Field<Vec<format::HeaderField>>) -> Option<()> {
        let fields = self
            .fields(stated, &LINE_FIELDS)
            .filter(|fields| !fields.is_empty())?;
        if let Some((known, other)) = &self.tables.declared.line_header_fields
            && *known != fields
        {
            let message = format!(
                "the proposal `{other}` puts other fields at the end of a line table's header"
            );
            return self.refuse(stated.span()?, message);
        }
        self.tables.declared.line_header_fields = Some((fields, Arc::clone(&self.proposal)));
        Some(())
    }

    pub fn section(&mut self, stated: &NewSection) -> Option<()> {
        let (Name(name), span) = stated.name.spanned()?;
        let is_stem = |stem: &str| {
            stem.starts_with(|c: char| c != '_')
                && stem.chars().all(|c| c.is_ascii_lowercase() || c == '_')
        };
        if !name.strip_prefix(".debug_").is_some_and(is_stem) {
            return self.refuse(
                span,
                "a new section's name is `.debug_`, then lower-case letters and `_`",
            );
        } else if is_standard_section(name) || self.tables.declared.section(name).is_some() {
            return self.refuse(span, format!("the section {name} is known already"));
        }
        let header = match stated.header.get() {
            Some(_) => self.fields(&stated.header, &["unit_length"]),
            None => None,
        };
        let language = Language::Section(self.tables.declared.sections.len());
        self.tables
            .operations
            .insert(language, Operations::default());
        self.tables.declared.sections.push(DeclaredSection {
            proposal: Arc::clone(&self.proposal),
            name: intern(name),
            header,
            language,
        });
        let (entries, span) = stated.entries.spanned()?;
        if entries.is_empty() {
            return self.refuse(span, "`entries` is empty");
        }
        for entry in entries {
            self.section_entry(language, entry, entries.len() == 1);
        }
        Some(())
    }

    fn section_entry(
        &mut self,
        language: Language,
        stated: &SectionEntry,
        is_only_kind: bool,
    ) -> Option<()> {
        let (Name(name), span) = stated.name.spanned()?;
        let operands = self.operands(&stated.operands, "a section's entry", suits_table)?;
        if !stated.code.is_absent() {
            let claim = Claim::new(&stated.name, &stated.code, &Field::Absent)?;
            let operation = Operation::new("", name, Opcode::Byte(claim.code as u8), operands);
            return self.claim_opcode(language, &claim, &operation);
        }
        if !is_only_kind || operands.is_empty() {
            return self.refuse(
                span,
                "an entry needs a `code`, unless it has operands and is the section's only kind",
            );
        } else if !is_word(name) {
            return self.refuse(span, not_a_word(name));
        } else if self.tables.operations[&Language::Data]
            .named(name)
            .is_some()
        {
            return self.refuse(span, format!("the name `{name}` is taken"));
        }
        self.tables
            .operations
            .get_mut(&language)?
            .insert(Operation::new("", name, Opcode::None, operands));
        Some(())
    }
}
