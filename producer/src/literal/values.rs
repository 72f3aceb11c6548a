//! Reads an attribute's value. Its class comes from its form, else from the attribute and the YAML.

use gimli::constants::*;
use opdwarf_vocabulary::{
    Class, Classes, DW_FORM_LLVM_addrx_offset, Language, Set, VALUE_KEYS, names_a_file,
};
use opdwarf_yaml::{Node, Text, Value as Yaml};

use super::{Interpreter, Wanted};
use crate::assembly::Number;
use crate::dwarf::{Attribute, Instruction, Value};

/// Whether the text is several hexadecimal bytes, such as `01 ff`, which cannot be taken for a number.
fn is_hex_bytes(text: &str) -> bool {
    text.contains(' ') && opdwarf_yaml::parse_hex(text).is_some()
}

impl<'t> Interpreter<'_, 't, '_> {
    /// Reads an attribute that is written `VALUE`, or `{FORM: VALUE}` with options.
    pub fn attribute(&mut self, name: DwAt, key: &str, node: &Node) -> Option<Attribute> {
        let mut attribute = Attribute {
            span: node.span,
            ..Attribute::new(name, Value::Absent)
        };
        let (mut node, mut truncates, mut has_terminator) = (node, false, true);
        while matches!(node.value, Yaml::Mapping(_))
            && self.marked(node).is_none()
            && attribute.form.is_none()
        {
            let (outer, mut inner) = (node, None);
            let (mut is_indirect, mut form_size) = (false, None);
            for (word, key_node, value) in self.entries(outer, key) {
                match word {
                    "truncate" => truncates = self.decoder.flag(value, word)?,
                    "terminator" => has_terminator = self.decoder.flag(value, word)?,
                    "form_size" => {
                        form_size = Some((self.leb128_size(value, word)?, key_node.span))
                    }
                    "length_size" => attribute.length_size = self.leb128_size(value, word)?,
                    "length" => {
                        attribute.length = Some(self.number(value, word, Wanted::Address)?.into())
                    }
                    _ if inner.is_some() => {
                        let help = "write `{FORM: VALUE}`, with `truncate`, `length` or `terminator` beside it if need be";
                        self.mistake(key_node.span, format!("`{key}` has a value already"))
                            .help(help);
                        return None;
                    }
                    "value" => inner = Some(value),
                    _ => {
                        inner = Some(value);
                        match self.form(word, key_node)? {
                            DW_FORM_indirect => is_indirect = true,
                            form => attribute.form = Some(form),
                        }
                    }
                }
            }
            if is_indirect {
                let size = form_size.map_or(0, |(size, _)| size);
                attribute.indirections = [&attribute.indirections[..], &[size]].concat().into();
            } else {
                let key = ("form_size", form_size.map(|(_, span)| span));
                self.refuse(&[key], "stands only beside `indirect`");
            }
            node = inner.or_else(|| {
                self.decoder
                    .expected(outer, key, "a value, or `{FORM: VALUE}`")
            })?;
        }
        attribute.value = self.value(name, key, attribute.form, node)?;
        if node.span.length > 0 {
            attribute.span = node.span;
        }
        match &mut attribute.value {
            Value::List(language, entries) if has_terminator && name != DW_AT_GNU_locviews => {
                entries.push(Instruction::derived(
                    self.vocabulary,
                    *language,
                    "end_of_list",
                    [],
                ));
            }
            Value::Address(number)
            | Value::Constant(number)
            | Value::Flag(number)
            | Value::Offset(number)
            | Value::Reference(number)
            | Value::Raw(number) => {
                number.truncates = truncates;
            }
            _ => {}
        }
        let is_block = matches!(attribute.value, Value::Block(_) | Value::Expression(_));
        let unused = [
            (
                "length_size",
                (attribute.length_size > 0 && !is_block).then_some(attribute.span),
            ),
            (
                "length",
                match &attribute.length {
                    Some(length) if !is_block => Some(length.span),
                    _ => None,
                },
            ),
            (
                "terminator",
                (!has_terminator && !matches!(attribute.value, Value::List(..)))
                    .then_some(attribute.span),
            ),
        ];
        self.refuse(&unused, "means nothing for this kind of value");
        Some(attribute)
    }

    fn leb128_size(&mut self, node: &Node, key: &str) -> Option<u8> {
        let size = self
            .decoder
            .integer(node)
            .and_then(|size| u8::try_from(size).ok());
        size.or_else(|| self.decoder.expected(node, key, "a number up to 255"))
    }

    pub(super) fn form(&mut self, word: &str, node: &Node) -> Option<DwForm> {
        let forms = self.vocabulary.names(Set::Form);
        let number = || u16::try_from(self.decoder.integer(node)?).ok();
        let code = forms.code(word).or_else(number).map(DwForm);
        let is_known = |form: &DwForm| {
            *form == DW_FORM_indirect
                || self.vocabulary.classes_of_form(*form, 5) != Classes::default()
        };
        if !code.as_ref().is_some_and(is_known) {
            let help = || {
                "write `{FORM: VALUE}`, such as `{udata: 3}`; a proposal can declare new forms"
                    .to_owned()
            };
            self.decoder.mistakes.unknown(
                node.span,
                "form",
                forms.without_prefix(word),
                forms.all().chain(VALUE_KEYS).filter(|known| *known != word),
                help,
            );
            return None;
        }
        code
    }

    /// Recognises `{raw: NUMBER}` and `{bytes: BYTES}`. Returns whether the key is `raw`, and the inner value.
    fn marked<'n>(&self, node: &'n Node) -> Option<(bool, &'n Node)> {
        match &node.value {
            Yaml::Mapping(entries) if entries.len() == 1 => {
                match self.decoder.scalar(&entries[0].0)? {
                    word @ ("raw" | "bytes") => Some((word == "raw", &entries[0].1)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn value(
        &mut self,
        name: DwAt,
        key: &str,
        form: Option<DwForm>,
        node: &Node,
    ) -> Option<Value> {
        let (vocabulary, allowed) = (self.vocabulary, self.vocabulary.classes(name.0));
        if let Some(declared) = form.and_then(|form| vocabulary.declared_form(form))
            && declared.standard_form() == DW_FORM_null
        {
            return self.opaque_value(declared, key, node);
        }
        let form = form.map(|form| vocabulary.standard_form(form));
        let class = match (form, self.marked(node)) {
            (None, _)
                if matches!(node.value, Yaml::Null)
                    && (self.decoder.scalar(node).is_none()
                        || allowed != Some(Classes::of(&[Class::String]))) =>
            {
                return Some(Value::Absent);
            }
            (None, _) if self.is_ambiguous_scalar(allowed, node) => {
                return self.decoder.expected(
                    node,
                    key,
                    "an integer of 64 bits, bytes such as `01 ff`, or text in quotes",
                );
            }
            // A model gives this form's index and offset as the bytes that are stored.
            (Some(form), _) if form == DW_FORM_LLVM_addrx_offset => Class::Block,
            (Some(DW_FORM_string | DW_FORM_data16 | DW_FORM_flag_present), Some((true, _))) => {
                return self.mistake(node.span, "this form holds no number").none();
            }
            (_, Some((true, raw))) => {
                return self.number(raw, "raw", Wanted::Address).map(Value::Raw);
            }
            (Some(DW_FORM_strp_sup | DW_FORM_GNU_strp_alt), _) => {
                return self.number(node, key, Wanted::Address).map(Value::Raw);
            }
            (Some(form), _) => self.class_in(form, name, allowed.unwrap_or_default(), node),
            (None, _) => self.class_of(name, allowed, node),
        };
        Some(match class {
            Class::Address => Value::Address(self.number(node, key, Wanted::Address)?),
            Class::Block => {
                let bytes = self
                    .decoder
                    .bytes(self.marked(node).map_or(node, |(_, bytes)| bytes), key)?;
                if form == Some(DW_FORM_data16) && bytes.len() != 16 {
                    return self
                        .mistake(
                            node.span,
                            format!("DW_FORM_data16 holds 16 bytes, not {}", bytes.len()),
                        )
                        .none();
                }
                Value::Block(bytes)
            }
            Class::Constant => self.constant(name, key, node)?,
            Class::Exprloc => Value::Expression(self.instructions(node, key, Language::Expression)),
            Class::Flag => {
                let flag = self
                    .decoder
                    .boolean(node)
                    .map(i128::from)
                    .or(self.decoder.integer(node));
                match flag.or_else(|| self.decoder.expected(node, key, "true or false"))? {
                    flag if flag != 1 && form == Some(DW_FORM_flag_present) => {
                        return self
                            .mistake(node.span, "DW_FORM_flag_present holds only true")
                            .none();
                    }
                    flag => Value::Flag(Number::new(flag).at(node.span)),
                }
            }
            Class::Loclist => Value::List(
                Language::LocationList,
                self.instructions(node, key, Language::LocationList),
            ),
            Class::Rnglist => Value::List(
                Language::RangeList,
                self.instructions(node, key, Language::RangeList),
            ),
            Class::Offset
                if form.is_none() && allowed.is_some_and(|allowed| allowed.has(Class::Exprloc)) =>
            {
                Value::Offset(self.number(node, key, Wanted::ListOrOperation)?)
            }
            Class::Offset => Value::Offset(self.number(node, key, Wanted::Address)?),
            Class::Reference => Value::Reference(self.number(
                node,
                key,
                if name == DW_AT_type {
                    Wanted::Type
                } else {
                    Wanted::Die
                },
            )?),
            Class::String => Value::String(Text::read(node, key, self.decoder)?.0),
        })
    }

    /// Whether an unquoted scalar looks like an invalid number or a boolean, in an attribute that takes both constants and strings.
    fn is_ambiguous_scalar(&self, allowed: Option<Classes>, node: &Node) -> bool {
        if !matches!(node.value, Yaml::Plain) || self.decoder.integer(node).is_some() {
            return false;
        }
        let text = self.decoder.scalar(node);
        let is_either = allowed
            .is_none_or(|allowed| allowed.has(Class::String) && allowed.has(Class::Constant));
        let is_flag = self.decoder.boolean(node).is_some()
            && allowed.is_some_and(|allowed| !allowed.has(Class::Flag));
        is_either
            && text.is_some_and(|text| {
                is_flag
                    || (text
                        .trim_start_matches(['-', '+', '.'])
                        .starts_with(|c: char| c.is_ascii_digit())
                        && !is_hex_bytes(text))
            })
    }

    fn constant(&mut self, name: DwAt, key: &str, node: &Node) -> Option<Value> {
        let text = match self.decoder.integer(node) {
            Some(_) => None,
            None => self.decoder.scalar(node),
        };
        let is_padded = |text: &str| {
            text.split_once(':')
                .is_some_and(|(value, _)| opdwarf_yaml::parse_integer(value).is_some())
        };
        match (
            text.filter(|text| !is_padded(text)),
            self.vocabulary.values(name.0),
        ) {
            (text, _) if names_a_file(name) && (text.is_some() || self.marked(node).is_some()) => {
                Some(Value::File(Text::read(node, key, self.decoder)?.0))
            }
            // Stored models may give `language_name` a label, from before its values had names.
            (Some(text), Some(values))
                if name == DW_AT_language_name && values.code(text).is_none() =>
            {
                self.number(node, key, Wanted::LanguageOrLabel)
                    .map(Value::Constant)
            }
            (Some(text), Some(values)) => Some(Value::Constant(
                Number::from(values.find(text, node.span, self.decoder.mistakes)?).at(node.span),
            )),
            _ => self.number(node, key, Wanted::Address).map(Value::Constant),
        }
    }

    /// The class of a list that stands in place, if the value is one.
    fn list_class(
        &self,
        name: DwAt,
        allowed: Classes,
        node: &Node,
        is_certain: bool,
    ) -> Option<Class> {
        let is_list = is_certain && matches!(node.value, Yaml::List(_));
        let is = |language: Language| is_list || self.starts_with(node, language);
        // Where both are allowed, only a location list has expressions.
        let has_expression = |item: &Node| {
            self.decoder
                .scalar(item)
                .is_some_and(|text| text.contains('('))
        };
        let has_expressions = || {
            matches!(&node.value, Yaml::List(items) if items.iter().any(has_expression))
                || has_expression(node)
        };
        if allowed.has(Class::Rnglist) && !(allowed.has(Class::Loclist) && has_expressions()) {
            is(Language::RangeList).then_some(Class::Rnglist)
        } else {
            ((allowed.has(Class::Loclist) || name == DW_AT_GNU_locviews)
                && is(Language::LocationList))
            .then_some(Class::Loclist)
        }
    }

    fn class_in(&self, form: DwForm, name: DwAt, allowed: Classes, node: &Node) -> Class {
        let holds = Classes::of_form(form, 3);
        let lists = match form {
            DW_FORM_loclistx | DW_FORM_rnglistx => holds,
            _ => allowed,
        };
        if form == DW_FORM_data16 || (holds.has(Class::Exprloc) && self.marked(node).is_some()) {
            Class::Block
        } else if holds.has(Class::Block) {
            if allowed.has(Class::Exprloc) || self.starts_with(node, Language::Expression) {
                Class::Exprloc
            } else {
                Class::Block
            }
        } else if holds.has(Class::Constant) {
            self.list_class(name, lists, node, true)
                .unwrap_or(Class::Constant)
        } else {
            let others = [
                Class::Address,
                Class::Exprloc,
                Class::Flag,
                Class::Reference,
                Class::String,
            ];
            let class = others.into_iter().find(|&class| holds.has(class));
            class
                .or_else(|| self.list_class(name, lists, node, true))
                .unwrap_or(Class::Offset)
        }
    }

    fn class_of(&self, name: DwAt, allowed: Option<Classes>, node: &Node) -> Class {
        use Class::*;
        let allowed = allowed.unwrap_or(Classes::of(&[Block, Constant, Flag, String]));
        if let Some(list) = self.list_class(name, allowed, node, !allowed.has(Exprloc)) {
            return list;
        }
        let text = self.decoder.scalar(node).unwrap_or_default();
        let is_quoted = matches!(node.value, Yaml::Text(_));
        let is_expression = || {
            self.starts_with(node, Language::Expression)
                || (self.starts_with(node, Language::Data) && text.contains(' '))
        };
        // `Loclist` and `Rnglist` stand here for the label or the offset of a list.
        let order: &[Class] = match node.value {
            Yaml::Mapping(_) if allowed.has(String) && !allowed.has(Block) => return String,
            Yaml::Mapping(_) if names_a_file(name) => return Constant,
            Yaml::Mapping(_) => return Block,
            Yaml::List(_) => &[Exprloc, Block],
            _ if is_quoted && allowed.has(String) => return String,
            _ if self.decoder.boolean(node).is_some() && allowed.has(Flag) => return Flag,
            _ if name == DW_AT_entry_pc => return Address,
            _ if allowed.has(Block) && is_hex_bytes(text) => return Block,
            _ if self.decoder.integer(node).is_some() => {
                &[Constant, Address, Reference, Offset, Loclist, Rnglist]
            }
            _ if allowed.has(Exprloc)
                && (is_expression()
                    || (!allowed.has(Reference) && text.contains([' ', ',', '(']))) =>
            {
                return Exprloc;
            }
            _ if text.contains(" - ") && allowed.has(Constant) && !allowed.has(String) => {
                return Constant;
            }
            _ => &[String, Reference, Address, Offset, Loclist, Rnglist],
        };
        let rest = [String, Constant, Exprloc, Block, Flag, Reference, Address];
        match order.iter().chain(&rest).find(|&&class| allowed.has(class)) {
            None | Some(Loclist | Rnglist) => Offset,
            Some(&class) => class,
        }
    }
}
