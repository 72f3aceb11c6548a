//! A unit's header and its DIEs (§7.5.1, §7.5.2).

use std::borrow::Cow;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_vocabulary::Set;

use super::abbreviations::Abbreviation;
use super::header::Fields;
use super::{Context, Encoder};
use crate::assembly::{Fragment, Number, Shape};
use crate::dwarf::{Attribute, Die, InfoEntry, Unit, Value};

/// The unit's section, and whether it is the `.dwo` variant. Before DWARF 5, type units have a section of their own.
pub fn section_of(unit: &Unit) -> (SectionId, bool) {
    if unit.is_type() && unit.encoding.version < 5 {
        (SectionId::DebugTypes, unit.is_split())
    } else {
        (SectionId::DebugInfo, unit.is_split())
    }
}

impl Encoder<'_> {
    pub(super) fn unit(&mut self, index: usize, context: &Context) {
        let unit = &self.units[index];
        let Some(entries) = &unit.entries else {
            return;
        };
        let gimli::Encoding {
            version,
            address_size,
            format,
        } = unit.encoding;
        let mut out = self.object.fragment();
        out.label(unit.label);
        let mut fields = Fields::new(&unit.header, out, Some("unit_length"), format, self.object);
        fields.version(version);
        if version >= 5 {
            fields.byte("unit_type", unit.declared_kind.unwrap_or(unit.kind).0);
            fields.byte("address_size", address_size);
        }
        fields.write(
            "debug_abbrev_offset",
            self.abbreviations.label(index),
            context.offset(),
        );
        if version < 5 {
            fields.byte("address_size", address_size);
        }
        let id = unit.id.unwrap_or_default();
        if unit.is_type() {
            fields.write("type_signature", id, Shape::Data(8));
            let type_die = self.in_unit(unit.type_die.unwrap_or_default(), context);
            fields.write("type_offset", type_die, context.offset());
        } else if version >= 5 && matches!(unit.kind, DW_UT_skeleton | DW_UT_split_compile) {
            fields.write("dwo_id", id, Shape::Data(8));
        }
        if let Some(kind) = unit.declared_kind {
            fields.declared(
                &self.vocabulary.extensions().unit_types[&kind.0].fields,
                context,
            );
        }
        for entry in entries {
            match entry {
                InfoEntry::Label(label) => fields.out.label(*label),
                InfoEntry::Die(die) => self.die(&mut fields.out, index, die, context),
                InfoEntry::End => fields.out.comment("end of the children").u8(0),
                InfoEntry::Raw(data) => self.instructions(&mut fields.out, data, context),
            }
        }
        if let Some(landmarks) = &mut self.landmarks {
            landmarks.units.extend([unit.label, fields.end]);
        }
        let out = fields.finish(self.mistakes);
        self.add_to(context.section(section_of(unit).0), out);
    }

    fn die(&mut self, out: &mut Fragment, unit: usize, die: &Die, context: &Context) {
        let present = die
            .attributes
            .iter()
            .filter(|attribute| !matches!(attribute.value, Value::Absent));
        let attributes: Vec<(Cow<'_, Attribute>, DwForm)> = present
            .map(|attribute| {
                let attribute = self.prepared(attribute, context);
                let form = attribute
                    .form
                    .unwrap_or_else(|| self.default_form(&attribute, context));
                (attribute, form)
            })
            .collect();
        let abbreviation = Abbreviation {
            tag: die.tag,
            has_children: die.has_children,
            attributes: attributes
                .iter()
                .map(|(attribute, form)| self.specification(attribute, *form))
                .collect(),
        };
        if let Some(landmarks) = &mut self.landmarks {
            let label = self.object.label("die");
            out.label(label);
            landmarks.add_die(label, die, &abbreviation.attributes);
        }
        let code = self.abbreviation_code(unit, abbreviation, die.abbrev);
        let name = |set: Set, code: u16| self.vocabulary.names(set).full_name(code);
        out.comment_with(|| name(Set::Tag, die.tag.0))
            .uleb128(die.code.unwrap_or(code.into()));
        for (attribute, form) in &attributes {
            for (index, &size) in attribute.indirections.iter().enumerate() {
                let form = if index + 1 < attribute.indirections.len() {
                    DW_FORM_indirect
                } else {
                    *form
                };
                let mut code = Number::from(form.0).at(attribute.span);
                code.width = size;
                out.comment_with(|| name(Set::Form, form.0)).uleb128(code);
            }
            out.comment_with(|| match &attribute.value {
                Value::String(text) if *form != DW_FORM_string => format!(
                    "{} \"{}\"",
                    name(Set::Attribute, attribute.name.0),
                    String::from_utf8_lossy(text)
                ),
                _ => name(Set::Attribute, attribute.name.0),
            });
            self.value(out, attribute, *form, context);
        }
    }

    /// Replaces a path by its file index, and writes a list of views. Both must precede the DIE's other values.
    fn prepared<'a>(&mut self, attribute: &'a Attribute, context: &Context) -> Cow<'a, Attribute> {
        let value = match (&attribute.value, context.unit) {
            (Value::File(path), Some((_, owners))) => Value::Constant(
                Number::from(self.tables[owners.lines].files.index(path)).at(attribute.span),
            ),
            // Readers expect a list's views just before the list.
            (Value::List(language, views), _) if attribute.name == DW_AT_GNU_locviews => {
                Value::Offset(self.list(*language, views, context).into())
            }
            _ => return Cow::Borrowed(attribute),
        };
        Cow::Owned(Attribute {
            value,
            length: None,
            indirections: attribute.indirections.clone(),
            ..*attribute
        })
    }

    fn specification(
        &mut self,
        attribute: &Attribute,
        form: DwForm,
    ) -> (DwAt, DwForm, Option<i64>) {
        if !attribute.indirections.is_empty() {
            return (attribute.name, DW_FORM_indirect, None);
        }
        let constant = match &attribute.value {
            Value::Constant(number) | Value::Raw(number) if form == DW_FORM_implicit_const => {
                let constant = number
                    .constant()
                    .filter(|value| number.truncates || Shape::Sleb128.range().contains(value));
                if constant.is_none() {
                    self.mistakes.add(
                        number.span,
                        "DW_FORM_implicit_const holds a signed number of 64 bits, with no label",
                    );
                }
                Some(constant.unwrap_or(0) as i64)
            }
            _ => None,
        };
        (attribute.name, form, constant)
    }
}
