//! Writes an attribute's value, with its form unless the producer would choose that form itself.

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::indexed::IndexedTableKind;
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{
    Class, Classes, DW_AT_LLVM_stmt_sequence, DW_AT_str_offsets, DW_FORM_LLVM_addrx_offset, Kind,
    Set, names_a_file, required_by,
};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex_bytes};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{ListKind, Unit};
use crate::labels::with_size;
use crate::line_program::path_value;

/// The DIE whose attributes are written.
pub struct DieContext<'c> {
    pub unit: &'c Unit,
    pub values: &'c [EncodedValue],
    /// The offset of its next sibling, if `sibling: next` would mean that offset.
    pub next_sibling: Option<usize>,
}

/// A value as the model writes it.
struct WrittenValue {
    yaml: Yaml,
    /// The producer gives it the file's form, so the model need not name that form.
    has_default_form: bool,
}

impl WrittenValue {
    fn new(yaml: impl Into<Yaml>, has_default_form: bool) -> Self {
        Self {
            yaml: yaml.into(),
            has_default_form,
        }
    }

    /// A number that the producer stores as it is, without looking it up in any table.
    fn raw(number: String) -> Self {
        Self::new(Mapping::default().with("raw", yaml::number(number)), false)
    }
}

/// The classes that the form can hold. DWARF 3 has the most, since its blocks can be expressions and
/// its constants offsets.
fn classes_of_form(value: &EncodedValue) -> Classes {
    Classes::of_form(value.form, 3)
}

impl Dumper<'_> {
    /// An attribute's key. A proposal's code is named only in a unit that has the attribute which the
    /// proposal requires, since elsewhere it may be another vendor's.
    pub fn attribute_name(&self, unit: &Unit, name: DwAt) -> String {
        let required = match self.options.vocabulary.declared().attributes.get(&name.0) {
            Some(declared) => declared.requires.map(DwAt),
            None => required_by(name),
        };
        let applies =
            required.is_none_or(|required| self.input.root_attribute(unit, required).is_some());
        match self.code_name(Set::Attribute, name.0) {
            Some(known) if applies => yaml::quoted(known),
            _ => yaml::hex(name.0),
        }
    }

    /// An attribute's value, inside the keys that state its form and its padding.
    pub fn attribute(&self, die: &DieContext<'_>, value: &EncodedValue) -> Yaml {
        let WrittenValue {
            mut yaml,
            has_default_form,
        } = self.value(die, value);
        let keeps_length = value.operand.kind == Kind::Block && !self.is_excerpt();
        let length_size = if keeps_length {
            value.operand.padded_size()
        } else {
            None
        };
        let is_declared = value.stored_form != value.form;
        if !has_default_form || is_declared || !value.form_codes.is_empty() || length_size.is_some()
        {
            let form = self
                .code_name(Set::Form, value.stored_form.0)
                .unwrap_or_default();
            let mut keys = Mapping::default().with(form, yaml);
            if let Some(size) = length_size {
                keys.put("length_size", size);
            }
            yaml = keys.into();
        }
        for code in value.form_codes.iter().rev() {
            let mut keys = Mapping::default().with("indirect", yaml);
            if let Some(size) = code.padded_size() {
                keys.put("form_size", size);
            }
            yaml = keys.into();
        }
        if value.name == DW_AT_LLVM_stmt_sequence {
            self.assume(Aspect::Lines);
        }
        yaml
    }

    /// The classes that the standard or a proposal allows for the attribute.
    fn allowed_classes(&self, value: &EncodedValue) -> Classes {
        self.options
            .vocabulary
            .classes(value.name.0)
            .unwrap_or_default()
    }

    /// The producer can choose a form only where the attribute's class is not in doubt.
    fn allows_only(&self, value: &EncodedValue, class: Class) -> bool {
        self.allowed_classes(value) == Classes::of(&[class])
    }

    fn stored_number(&self, unit: &Unit, value: &EncodedValue) -> String {
        self.number(unit.section, &value.operand, true)
    }

    /// An index or a reference with its padding. An excerpt has a new layout, and so drops that.
    fn with_padding(&self, text: String, value: &EncodedValue) -> String {
        if self.is_excerpt() {
            text
        } else {
            with_size(text, &value.operand)
        }
    }

    fn value(&self, die: &DieContext<'_>, value: &EncodedValue) -> WrittenValue {
        let (unit, classes) = (die.unit, classes_of_form(value));
        if value.form == DW_FORM_null
            && let Some(form) = self.options.vocabulary.declared_form(value.stored_form)
        {
            let context = Context::of(unit, unit.section);
            WrittenValue::new(
                self.opaque_value(form, value.operand.place.clone(), context),
                false,
            )
        } else if let Some(label) = self.declared_label(unit, value) {
            let is_default = self.allows_only(value, Class::Offset)
                && value.form == DW_FORM_sec_offset
                && unit.encoding.version >= 4;
            WrittenValue::new(label, is_default)
        } else if let Some(written) = self
            .list_value(die, value)
            .or_else(|| self.table_value(unit, value))
        {
            written
        } else if classes.has(Class::String) {
            self.string_value(unit, value)
        } else if classes.has(Class::Address) {
            self.address_value(unit, value)
        } else if classes.has(Class::Reference) {
            self.reference_value(die, value)
        } else if classes.has(Class::Flag) {
            self.flag_value(unit, value)
        } else if value.form == DW_FORM_exprloc
            || (classes.has(Class::Block) && self.allowed_classes(value).has(Class::Exprloc))
        {
            self.expression_value(unit, value)
        } else if classes.has(Class::Block) || value.form == DW_FORM_data16 {
            let bytes = &self.input.bytes(unit.section)[value.operand.place.clone()];
            let is_default = self.allows_only(value, Class::Block) && value.form == DW_FORM_block;
            WrittenValue::new(hex_bytes(bytes), is_default)
        } else if classes.has(Class::Constant) {
            self.constant_value(unit, value)
        } else if value.form == DW_FORM_sec_offset {
            let is_default = self.allows_only(value, Class::Offset) && unit.encoding.version >= 4;
            WrittenValue::new(yaml::number(self.stored_number(unit, value)), is_default)
        } else {
            WrittenValue::raw(self.stored_number(unit, value))
        }
    }

    fn string_value(&self, unit: &Unit, value: &EncodedValue) -> WrittenValue {
        let is_indexed = !matches!(
            value.form,
            DW_FORM_string | DW_FORM_strp | DW_FORM_line_strp
        );
        let text_gives_same_index = || {
            (self.is_excerpt() || value.operand.padded_size().is_none())
                && self.keeps_index(unit, SectionId::DebugStrOffsets, value.operand.value)
        };
        if (!is_indexed || text_gives_same_index())
            && let Some(offset) = self.input.string_offset(unit, value)
            && let Some(text) = self.string(offset)
        {
            let default_form = match unit.encoding.version {
                _ if !unit.is_split() => DW_FORM_strp,
                ..5 => DW_FORM_GNU_str_index,
                _ => DW_FORM_strx,
            };
            let is_default = self.allows_only(value, Class::String)
                && (self.is_excerpt() || value.form == default_form);
            return WrittenValue::new(yaml::text(text), is_default);
        }
        if !matches!(value.form, DW_FORM_strp_sup | DW_FORM_GNU_strp_alt) {
            self.assume(Aspect::Strings);
        }
        WrittenValue::raw(self.stored_number(unit, value))
    }

    fn address_value(&self, unit: &Unit, value: &EncodedValue) -> WrittenValue {
        let is_only_class = self.allows_only(value, Class::Address);
        if value.form == DW_FORM_addr {
            let is_default = (is_only_class || value.name == DW_AT_entry_pc) && !unit.is_split();
            return WrittenValue::new(yaml::number(self.stored_number(unit, value)), is_default);
        }
        if value.form == DW_FORM_LLVM_addrx_offset {
            // An excerpt gets a new address table, in which the stored index would mean nothing.
            if self.is_excerpt()
                && let Some(address) = self.input.address_of(unit, value)
            {
                return WrittenValue::new(yaml::number(self.address(&address)), true);
            }
            let bytes = &self.input.bytes(unit.section)[value.operand.place.clone()];
            return WrittenValue::new(hex_bytes(bytes), false);
        }
        let Some(address) = self.indexed_address(unit, value.operand.value) else {
            return WrittenValue::raw(self.stored_number(unit, value));
        };
        let address = yaml::number(self.with_padding(address, value));
        WrittenValue::new(address, self.is_excerpt() && is_only_class)
    }

    fn reference_value(&self, die: &DieContext<'_>, value: &EncodedValue) -> WrittenValue {
        let unit = die.unit;
        if let Some(target) = self.input.target(unit, value) {
            let is_next_sibling = value.name == DW_AT_sibling
                && value.form != DW_FORM_ref_addr
                && Some(target.1) == die.next_sibling;
            let label = if is_next_sibling {
                Some("next".to_owned())
            } else {
                self.die_label(target)
            };
            if let Some(label) = label {
                let is_default = self.allows_only(value, Class::Reference)
                    && (self.is_excerpt() || value.form == DW_FORM_ref4);
                return WrittenValue::new(self.with_padding(label, value), is_default);
            }
            self.assume(Aspect::Dies);
        }
        let number = self.stored_number(unit, value);
        if self.input.address(unit.section, &value.operand).0.is_some() {
            return WrittenValue::raw(number);
        }
        WrittenValue::new(yaml::number(number), false)
    }

    fn flag_value(&self, unit: &Unit, value: &EncodedValue) -> WrittenValue {
        let is_set = match value.operand.value {
            0 => false,
            1 => true,
            other => return WrittenValue::new(other, false),
        };
        let defaults_to_present = is_set && unit.encoding.version >= 4;
        let is_default = (value.form == DW_FORM_flag_present) == defaults_to_present;
        WrittenValue::new(is_set, is_default && self.allows_only(value, Class::Flag))
    }

    fn expression_value(&self, unit: &Unit, value: &EncodedValue) -> WrittenValue {
        let items = self.expression(value.operand.place.clone(), Context::of(unit, unit.section));
        let allowed = self.allowed_classes(value);
        let is_default = allowed.has(Class::Exprloc)
            && !allowed.has(Class::String)
            && value.form == DW_FORM_exprloc
            && unit.encoding.version >= 4;
        match &items[..] {
            [only] if !only.starts_with("bytes ") => WrittenValue::new(only.as_str(), is_default),
            _ => WrittenValue::new(items, is_default),
        }
    }

    fn constant_value(&self, unit: &Unit, value: &EncodedValue) -> WrittenValue {
        let (number, version) = (value.operand.value, unit.encoding.version);
        let text = self.number(unit.section, &value.operand, value.name == DW_AT_high_pc);
        // The producer would read a section's name as the name of a value or a file.
        let takes_names =
            self.options.vocabulary.values(value.name.0).is_some() || names_a_file(value.name);
        if takes_names && self.input.address(unit.section, &value.operand).0.is_some() {
            return WrittenValue::raw(text);
        }
        let is_padded_or_relocated = opdwarf_yaml::parse_integer(&text).is_none();
        if is_padded_or_relocated {
            return WrittenValue::new(yaml::number(text), false);
        }
        let name = self.constant_name(unit, value);
        let default_form = match number {
            ..0 => DW_FORM_sdata,
            0..=0xff => DW_FORM_data1,
            0x100..=0xffff => DW_FORM_data2,
            _ if version < 4 => DW_FORM_null,
            0x1_0000..=0xffff_ffff => DW_FORM_data4,
            _ => DW_FORM_data8,
        };
        // In an excerpt, files get new indexes, and DIEs share other abbreviations.
        let is_in_abbreviation =
            value.form == DW_FORM_implicit_const && (0..0x80).contains(&number);
        let is_file = names_a_file(value.name) && name.is_some();
        let gets_new_form = self.is_excerpt() && (is_in_abbreviation || is_file);
        let defaults_to_address =
            value.name == DW_AT_entry_pc || (value.name == DW_AT_high_pc && version < 4);
        let is_default = self.allowed_classes(value).has(Class::Constant)
            && !defaults_to_address
            && (gets_new_form || value.form == default_form);
        WrittenValue::new(name.unwrap_or_else(|| yaml::number(text)), is_default)
    }

    /// The name of a code, such as a language, or the path of the file that the constant indexes.
    fn constant_name(&self, unit: &Unit, value: &EncodedValue) -> Option<Yaml> {
        let number = u64::try_from(value.operand.value).ok()?;
        if let Some(names) = self.options.vocabulary.values(value.name.0) {
            return names.name(number.try_into().ok()?).map(Yaml::from);
        }
        if !names_a_file(value.name) {
            return None;
        }
        let table = self.line_table_of(unit)?;
        if self.is_excerpt() {
            Some(path_value(&table.file_path(number)?))
        } else {
            Some(path_value(table.unambiguous_file_name(number)?))
        }
    }

    /// A list's entries or its label. None if the value refers to no list that the model has.
    fn list_value(&self, die: &DieContext<'_>, value: &EncodedValue) -> Option<WrittenValue> {
        let (unit, allowed) = (die.unit, self.allowed_classes(value));
        let (kind, list) = self.list_of(unit, value)?;
        let is_usual_form =
            value.form == DW_FORM_sec_offset && unit.encoding.version >= 4 && !unit.is_split();
        let is_default = (self.is_excerpt() || is_usual_form)
            && (kind == ListKind::Views || allowed.meets(classes_of_form(value)))
            && !allowed.has(Class::Reference);
        if self.is_excerpt() || self.lists.borrow().inline.contains(&list) {
            let items = self.inline_list(kind, list, unit, die.values)?;
            // The producer tells a list from an expression by its first word.
            let reads_as_list = items
                .first()
                .is_some_and(|first| !first.starts_with("bytes "));
            return Some(WrittenValue::new(items, is_default && reads_as_list));
        }
        let layout = self.lists.borrow();
        if matches!(value.form, DW_FORM_rnglistx | DW_FORM_loclistx) {
            // The producer gives a label the first index that leads to it.
            let first_indexes = layout
                .indexes
                .get(&self.input.base(unit, kind.section(5))?)?;
            if first_indexes.get(&list.1) != Some(&value.operand.value) {
                return None;
            }
        }
        let label = self.label(list, layout.labelled.get(&list)?.label_stem());
        Some(WrittenValue::new(
            with_size(label, &value.operand),
            is_default,
        ))
    }

    /// The label of one of the unit's tables, for an attribute such as `DW_AT_stmt_list` that gives its base.
    fn table_value(&self, unit: &Unit, value: &EncodedValue) -> Option<WrittenValue> {
        let id = match value.name {
            DW_AT_stmt_list => SectionId::DebugLine,
            _ if unit.is_split() => return None,
            DW_AT_addr_base | DW_AT_GNU_addr_base => SectionId::DebugAddr,
            DW_AT_str_offsets_base => SectionId::DebugStrOffsets,
            DW_AT_str_offsets if self.options.vocabulary.has_draft_str_offsets() => {
                SectionId::DebugStrOffsets
            }
            DW_AT_rnglists_base => SectionId::DebugRngLists,
            DW_AT_loclists_base => SectionId::DebugLocLists,
            _ => return None,
        };
        let base = self.input.base(unit, id)?;
        let header_size = match value.name {
            DW_AT_str_offsets => IndexedTableKind::StringOffsets.header_size(unit.encoding.format),
            _ => 0,
        };
        if unit.section_offset(value) != Some(base.1.checked_sub(header_size)?) {
            return None;
        }
        let label = match id {
            SectionId::DebugLine => self
                .line_table_of(unit)
                .map(|_| self.label(base, "lines"))?,
            SectionId::DebugAddr | SectionId::DebugStrOffsets => self.index_label(unit, id)?,
            _ if self.lists.borrow().indexes.contains_key(&base) => self.label(base, "lists"),
            _ => return None,
        };
        let has_class = self.options.vocabulary.classes(value.name.0).is_some();
        let is_default =
            has_class && value.form == DW_FORM_sec_offset && unit.encoding.version >= 4;
        Some(WrittenValue::new(label, is_default))
    }
}
