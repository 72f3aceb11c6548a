//! Writes what only a proposal can decode: values in its own forms, its header fields, and its sections.

use std::collections::BTreeSet;
use std::rc::Rc;

use opdwarf_dwarf::tables::declared_sections::{DeclaredTable, declared_tables};
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_vocabulary::{DeclaredSection, Form, HeaderField, Kind};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{Unit, fits_in_model};

impl<'d> Dumper<'d> {
    /// The operands of a value in a form that is like no standard one. If the model's syntax cannot hold
    /// them, it is a list of raw data.
    pub fn opaque_value(
        &self,
        form: &Form,
        place: std::ops::Range<usize>,
        context: Context<'_>,
    ) -> Yaml {
        if form.layout.operands.is_empty() {
            return true.into();
        }
        let mut cursor = self
            .input
            .cursor(context.section, place.clone(), context.encoding);
        let Ok(decoded) = cursor.decode(&form.layout, 0, &form.layout.operands) else {
            return self.data(context.section, place).into();
        };
        match self.operand_words(&decoded, context) {
            Some(words) => yaml::number(words.join(" ")),
            None => self.undecoded(&decoded, context).into(),
        }
    }

    /// Adds a proposal's fields to the overrides of a header.
    pub fn put_declared_fields(
        &self,
        section: usize,
        fields: &[HeaderField],
        values: &[Operand],
        header: &mut Mapping,
    ) {
        for (field, value) in fields.iter().zip(values) {
            let is_hex = matches!(field.kind, Kind::Address | Kind::Offset);
            header.put(
                field.name,
                yaml::number(self.number(section, value, is_hex)),
            );
        }
    }

    /// Adds the fields of a unit whose type a proposal declares.
    pub fn put_declared_unit_fields(&self, unit: &Unit, header: &mut Mapping) -> Option<()> {
        let (code, start) = unit.declared_type?;
        let fields = &self
            .options
            .vocabulary
            .extensions()
            .unit_types
            .get(&code.0)?
            .fields;
        let mut cursor = self
            .input
            .cursor(unit.section, start..unit.first_die, unit.encoding);
        self.put_declared_fields(unit.section, fields, &cursor.header_fields(fields)?, header);
        Some(())
    }

    /// What a proposal declares of this debug section, if one does.
    pub fn declared_section(&self, section: usize) -> Option<&'d DeclaredSection> {
        self.options
            .vocabulary
            .declared()
            .section(&self.input.file.debug[section].name)
    }

    /// Whether the value is an offset in a proposal's section. An excerpt leaves out both, and says so.
    pub fn leads_to_declared_section(&self, unit: &Unit, value: &EncodedValue) -> bool {
        let declared = self.options.vocabulary.declared();
        let attribute = declared.attributes.get(&value.name.0);
        let Some(section) = attribute.and_then(|attribute| attribute.section) else {
            return false;
        };
        let is_offset = unit.section_offset(value).is_some();
        if is_offset {
            let section = declared.sections[section].name;
            self.note(format!(
                "{section} is left out, with the attributes that lead to it"
            ));
        }
        is_offset
    }

    /// The section's tables, up to the first that a model cannot state or that padding precedes.
    fn stated_tables(
        &self,
        section: usize,
        declared: &'d DeclaredSection,
    ) -> impl Iterator<Item = DeclaredTable<'d>> {
        let tables = declared_tables(
            self.input.slice(section),
            declared.header.as_deref(),
            self.input.file.address_size,
        );
        let mut end = 0;
        tables.map_while(Result::ok).take_while(move |table| {
            std::mem::replace(&mut end, table.place.end) == table.place.start
                && table
                    .fields
                    .as_ref()
                    .is_some_and(|fields| fields.iter().all(fits_in_model))
        })
    }

    /// The offsets in a declared section at which the model can put a label.
    fn label_places(&self, section: usize, declared: &'d DeclaredSection) -> Rc<BTreeSet<usize>> {
        let find = || {
            let (kinds, mut places) = (
                self.options.vocabulary.operations(declared.language),
                BTreeSet::new(),
            );
            for table in self.stated_tables(section, declared) {
                places.insert(table.place.start);
                places.extend(
                    table
                        .entries(kinds)
                        .flatten()
                        .map(|entry| entry.place.start),
                );
            }
            Rc::new(places)
        };
        Rc::clone(
            self.declared_places
                .borrow_mut()
                .entry(section)
                .or_insert_with(find),
        )
    }

    /// The label of the table or entry that an attribute's offset leads to, in a declared section.
    pub fn declared_label(&self, unit: &Unit, value: &EncodedValue) -> Option<String> {
        let all = self.options.vocabulary.declared();
        let declared = &all.sections[all.attributes.get(&value.name.0)?.section?];
        let section = self
            .input
            .section_named(declared.name)
            .filter(|_| !self.is_excerpt())?;
        let offset = unit.section_offset(value)?;
        // In an object, an offset without a relocation has to stay a number.
        let is_relocated = self.input.address(unit.section, &value.operand).0.is_some();
        let has_label = self.label_places(section, declared).contains(&offset)
            && is_relocated == self.is_relocatable;
        has_label.then(|| self.label((section, offset), stem(declared)))
    }

    /// The items of a declared section's `tables`. The units must have been written, since only what
    /// they refer to gets a label.
    pub fn declared_tables(&self, section: usize, declared: &'d DeclaredSection) -> Vec<Mapping> {
        let kinds = self.options.vocabulary.operations(declared.language);
        let label_at = |offset: usize| {
            self.names
                .borrow()
                .tables
                .get(&((section, offset), stem(declared)))
                .cloned()
        };
        let mut tables = Vec::new();
        self.decoded_up_to((section, 0));
        for table in self.stated_tables(section, declared) {
            let (mut keys, mut header, mut items) =
                (Mapping::default(), Mapping::default(), Vec::new());
            if let Some(label) = label_at(table.place.start) {
                keys.put("label", label);
            }
            keys.put_if(
                table.encoding.format == gimli::Format::Dwarf64,
                "dwarf64",
                true,
            );
            let fields = declared.header.as_deref().unwrap_or_default();
            self.put_declared_fields(
                section,
                fields,
                table.fields.as_deref().unwrap_or_default(),
                &mut header,
            );
            keys.put_some("header", header);
            let context = Context::outside_units(section, table.encoding);
            for entry in table.entries(kinds) {
                match entry {
                    Ok(entry) => {
                        let label = label_at(entry.place.start)
                            .filter(|_| entry.place.start != table.place.start);
                        items.extend(label.map(|label| format!("label {label}")));
                        items.extend(self.instruction(&entry, context));
                    }
                    Err((offset, _)) => {
                        self.warn_of_bytes(
                            (section, offset),
                            "the rest of the table does not decode",
                        );
                        self.assume_anything();
                        items.extend(self.data(section, offset..table.place.end));
                    }
                }
            }
            tables.push(keys.with("entries", items));
            self.decoded_up_to((section, table.place.end));
        }
        tables
    }

    /// Undecoded bytes of a proposal's section may refer to any DIE or string.
    fn assume_anything(&self) {
        self.assume(opdwarf_producer::round_trip::Aspect::Dies);
        self.assume(opdwarf_producer::round_trip::Aspect::Strings);
    }
}

/// The word with which the labels in a section start.
fn stem(section: &DeclaredSection) -> &'static str {
    &section.name[".debug_".len()..]
}
