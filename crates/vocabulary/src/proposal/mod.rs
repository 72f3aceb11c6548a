//! Proposal files: new codes, declared in YAML.

mod claims;
mod declared;
mod declarer;
mod dies;
mod enumerations;
mod format;
mod forms;
mod instructions;
mod tables;

use std::borrow::Cow;
use std::sync::Arc;

use opdwarf_codes::Language;
use opdwarf_yaml::schemars::{JsonSchema, Schema, SchemaGenerator};
use opdwarf_yaml::write::Yaml;
use opdwarf_yaml::{Decode, Decoder, Mistakes, Node};

pub use self::claims::{DIE_KEYS, VALUE_KEYS};
pub use self::declared::*;
use self::declarer::Declarer;
use crate::Vocabulary;

/// A proposal that has been decoded, and not yet declared.
pub struct Proposal {
    keys: format::Proposal,
    written: Yaml,
}

impl Decode for Proposal {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let written = decoder.copy(&node);
        let keys = format::Proposal::decode(node, key, decoder)?;
        Some(Self { keys, written })
    }
}

impl JsonSchema for Proposal {
    fn schema_name() -> Cow<'static, str> {
        format::Proposal::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        format::Proposal::json_schema(generator)
    }
}

impl Vocabulary {
    /// Adds the codes of a proposal that is already decoded, such as one written inside a model.
    /// Clashes and other faults are added to `mistakes`, and the remaining codes are still declared.
    pub fn declare(&mut self, Proposal { keys, written }: &Proposal, mistakes: &mut Mistakes) {
        if self.declared().proposals.contains(written) {
            return;
        }
        let tables = Arc::make_mut(&mut self.0);
        tables.declared.proposals.push(written.clone());
        let mut declarer = Declarer {
            tables,
            proposal: keys.name.get().map_or("", |name| &name.0).into(),
            mistakes,
        };
        // Each of these may refer to those before it.
        for form in keys.forms.items() {
            declarer.form(form);
        }
        for enumeration in keys.enumerations.items() {
            declarer.enumeration(enumeration);
        }
        for section in keys.sections.items() {
            declarer.section(section);
        }
        declarer.tags_and_attributes(keys.tags.items(), keys.attributes.items());
        for unit_type in keys.unit_types.items() {
            declarer.unit_type(unit_type);
        }
        for content in keys.line_content_types.items() {
            declarer.line_content_type(content);
        }
        declarer.line_header_fields(&keys.line_header_fields);
        for operation in keys.operations.items() {
            declarer.operation(operation);
        }
        if keys.locations_on_stack.copied() == Some(true) {
            declarer.extensions().has_locations_on_stack = true;
        }
        for opcode in keys.line_opcodes.items() {
            declarer.line_opcode(opcode);
        }
        for (language, entries) in [
            (Language::Frame, &keys.frame_instructions),
            (Language::RangeList, &keys.range_list_entries),
            (Language::LocationList, &keys.location_list_entries),
        ] {
            for entry in entries.items() {
                declarer.entry(language, entry);
            }
        }
    }
}
