//! Labels and symbols, and the numbers that are written with them.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use opdwarf_vocabulary::Language;
use opdwarf_yaml::{Field, Mistakes, Name, Node, Span, parse_integer};

use super::Interpreter;
use crate::assembly::{Label, Number};

/// What a name is looked up as. A function's name is both its code and its DIE.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// An address, or any other number.
    Address,
    Die,
    Type,
    /// One word where an expression could stand too, so it may be a mistyped operation.
    ListOrOperation,
    /// As `Address`, for a word that may also be a misspelt language name.
    LanguageOrLabel,
    /// A place in the same expression.
    Branch,
}

/// The program's names of one kind, each with the units that have it, in order.
pub struct Index<T>(BTreeMap<Rc<str>, Vec<(usize, T)>>);

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy> Index<T> {
    /// Adds a name to a unit. Returns false if the unit has the name already.
    pub fn insert(&mut self, name: &Rc<str>, unit: usize, value: T) -> bool {
        let all = self.0.entry(Rc::clone(name)).or_default();
        let is_new = all.last().is_none_or(|(last, _)| *last != unit);
        all.extend(is_new.then_some((unit, value)));
        is_new
    }

    /// How many units have the name.
    pub fn count(&self, name: &str) -> usize {
        self.0.get(name).map_or(0, Vec::len)
    }

    /// The unit's own value for the name, or else that of the only unit that has it, as after link-time optimisation.
    pub fn get(&self, name: &str, unit: Option<usize>) -> Option<T> {
        let all = self.0.get(name)?;
        let own = all
            .binary_search_by_key(&unit, |(unit, _)| Some(*unit))
            .ok();
        Some(all[own.or((all.len() == 1).then_some(0))?].1)
    }

    /// Reports a name that `get` does not find. `what` is the singular of the unit's key.
    pub fn find(
        &self,
        (name, span): (&str, Span),
        unit: Option<usize>,
        what: &str,
        mistakes: &mut Mistakes,
    ) -> Option<T> {
        let found = self.get(name, unit);
        match self.count(name) {
            _ if found.is_some() => {}
            0 => {
                _ = mistakes.unknown(span, what, name, self.names(), || {
                    format!("add it to the unit's `{what}s`")
                })
            }
            count => mistakes
                .add(span, format!("{count} other units have a {what} `{name}`"))
                .help(format!("add it to this unit's `{what}s`")),
        }
        found
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.keys().map(|name| &**name)
    }
}

struct Named {
    label: Label,
    /// The span of the label's first use. None once the label is defined.
    undefined_at: Option<Span>,
    may_be_operation: bool,
    may_be_language: bool,
}

#[derive(Default)]
pub struct Names {
    labels: HashMap<Rc<str>, Named>,
    /// The labels of the expression being read.
    local: Option<HashMap<Rc<str>, Named>>,
    pub symbols: HashMap<Rc<str>, Number>,
    /// The first of `Object::symbols` that has each name.
    pub symbol_positions: HashMap<Rc<str>, usize>,
    pub code: Index<Label>,
    pub functions: Index<Label>,
    pub types: Index<Label>,
    /// What `sibling: next` means in the DIE being read.
    pub next: Option<Label>,
}

/// `name+4` as the name and the number.
fn split_addend(text: &str) -> (&str, i128) {
    let split = text.rfind(['+', '-']).filter(|&at| at > 0).and_then(|at| {
        let digits = text[at + 1..].trim_start();
        let sign = if text[at..].starts_with('-') { -1 } else { 1 };
        Some((text[..at].trim_end(), sign * parse_integer(digits)?))
    });
    split.unwrap_or((text, 0))
}

/// `value:4` as the value and the size of its LEB128.
fn split_width(text: &str) -> (&str, u8) {
    let split = text
        .rsplit_once(':')
        .and_then(|(value, width)| Some((value, width.parse().ok()?)));
    split
        .filter(|(value, _)| !value.is_empty())
        .unwrap_or((text, 0))
}

impl Interpreter<'_, '_, '_> {
    pub fn number(&mut self, node: &Node, key: &str, wanted: Wanted) -> Option<Number> {
        match (self.decoder.integer(node), self.decoder.scalar(node)) {
            (Some(value), _) => Some(Number::new(value).at(node.span)),
            (_, Some(text)) => self.parse_number(text, node.span, wanted),
            _ => self.decoder.expected(node, key, "a number or a label"),
        }
    }

    pub fn optional_number(&mut self, field: &Field<Node>, key: &str) -> Option<Number> {
        self.number(field.get()?, key, Wanted::Address)
    }

    /// `NUMBER`, `NAME`, `NAME+NUMBER` or `NAME - NAME`, and after any of them `:SIZE`.
    pub fn parse_number(&mut self, text: &str, span: Span, wanted: Wanted) -> Option<Number> {
        let text = text.trim();
        if let Some(known) = self.known(text, wanted) {
            return Some(known.at(span));
        }
        let (text, width) = split_width(text);
        let (mut number, minus) = match text.split_once(" - ") {
            Some((plus, minus)) => (
                self.term(plus, span, wanted)?,
                self.term(minus, span, wanted)?,
            ),
            None => (self.term(text, span, wanted)?, Number::default()),
        };
        if minus.plus.is_some()
            && (number.plus.is_none() || number.minus.is_some() || minus.minus.is_some())
        {
            self.mistake(span, "a label can be taken only from another label");
            return None;
        }
        (number.minus, number.width) = (number.minus.or(minus.plus), width);
        Some(number.add(-minus.addend()).at(span))
    }

    fn term(&mut self, text: &str, span: Span, wanted: Wanted) -> Option<Number> {
        let text = text.trim();
        if let Some(value) = parse_integer(text) {
            return Some(Number::new(value));
        }
        let (name, addend) = split_addend(text);
        let number = match self.known(name, wanted) {
            Some(known) => known,
            None if name.is_empty()
                || name
                    .trim_start_matches(['-', '+'])
                    .starts_with(|c: char| c.is_ascii_digit()) =>
            {
                self.mistake(
                    span,
                    format!("`{text}` is neither a label nor a decimal or 0x number of 64 bits"),
                );
                return None;
            }
            None => {
                let named = self.named(name, span, wanted == Wanted::Branch);
                named.may_be_operation |= wanted == Wanted::ListOrOperation;
                named.may_be_language |= wanted == Wanted::LanguageOrLabel;
                named.label.into()
            }
        };
        Some(number.add(addend))
    }

    /// Resolves the name of a function, type, symbol or section. None for a label.
    fn known(&mut self, name: &str, wanted: Wanted) -> Option<Number> {
        let (names, unit) = (&self.names, self.unit);
        let (function, r#type) = (
            || names.functions.get(name, unit),
            || names.types.get(name, unit),
        );
        let label = match wanted {
            Wanted::Branch => return None,
            Wanted::ListOrOperation => None,
            Wanted::Die if name == "next" && names.next.is_some() => names.next,
            Wanted::Die => function().or_else(r#type),
            Wanted::Type => r#type().or_else(function),
            Wanted::Address | Wanted::LanguageOrLabel if names.symbols.contains_key(name) => {
                return names.symbols.get(name).copied();
            }
            Wanted::Address | Wanted::LanguageOrLabel => names.code.get(name, unit).or_else(r#type),
        };
        let is_debug_section = name.strip_prefix(".debug_").is_some_and(|rest| {
            rest.chars()
                .all(|c| c.is_ascii_alphabetic() || "._".contains(c))
        });
        let is_section = label.is_none()
            && (is_debug_section
                || (self.object.find_section(name).is_some() && !names.labels.contains_key(name)));
        if is_section {
            let section = self.object.section(name);
            section.is_wanted = true;
            return Some(section.start.into());
        }
        label.map(Number::from)
    }

    fn named(&mut self, name: &str, span: Span, is_local: bool) -> &mut Named {
        let labels = match &mut self.names.local {
            Some(local) if is_local => local,
            _ => &mut self.names.labels,
        };
        let name: Rc<str> = name.into();
        labels.entry(Rc::clone(&name)).or_insert_with(|| Named {
            label: self.object.named_label(name),
            may_be_operation: false,
            may_be_language: false,
            undefined_at: Some(span),
        })
    }

    /// Defines a label. Inside an expression, the label is local to that expression.
    pub fn define(&mut self, name: &str, span: Span) -> Label {
        let is_local = self.names.local.is_some();
        let is_plain = split_width(name).0 == name
            && split_addend(name).0 == name
            && !name.contains(" - ")
            && name.trim() == name;
        let is_programs = self.names.functions.count(name) + self.names.types.count(name) > 0;
        let fault = if !is_plain
            || name.is_empty()
            || name.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            "would be read as a number, a sum or a section"
        } else if is_programs && !is_local {
            "is the name of one of the program's functions or types"
        } else {
            let named = self.named(name, span, is_local);
            match named.undefined_at.take() {
                Some(_) => return named.label,
                None => "is defined twice",
            }
        };
        self.mistake(span, format!("the label `{name}` {fault}"));
        self.object.label("unused")
    }

    /// Defines the label that the model gives in this field, or else makes an anonymous one.
    pub fn label(&mut self, field: &Field<Name>, kind: &'static str) -> Label {
        match field.spanned() {
            Some((name, span)) => self.define(&name.0, span),
            None => self.object.label(kind),
        }
    }

    pub(super) fn with_local_labels<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.names.local.replace(HashMap::new());
        let result = read(self);
        for (name, named) in std::mem::replace(&mut self.names.local, outer).unwrap_or_default() {
            if let Some(span) = named.undefined_at {
                self.mistake(span, format!("this expression has no `label {name}`"));
            }
        }
        result
    }

    pub fn check_labels(&mut self) {
        let names = &self.names;
        let mut undefined: Vec<_> = names
            .labels
            .iter()
            .filter_map(|(name, named)| Some((named.undefined_at?, name)))
            .collect();
        undefined.sort();
        let defined = names
            .labels
            .iter()
            .filter(|(_, named)| named.undefined_at.is_none() && !undefined.is_empty())
            .map(|(name, _)| &**name);
        let mut known: Vec<&str> = defined
            .chain(names.symbols.keys().map(|name| &**name))
            .collect();
        known.sort_unstable();
        let known = known
            .iter()
            .copied()
            .chain(names.functions.names())
            .chain(names.types.names());
        let operations = self
            .vocabulary
            .operations(Language::Expression)
            .all()
            .map(|operation| &*operation.name);
        for (span, name) in undefined {
            if names.labels[name].may_be_language
                && let Some(languages) = self.vocabulary.values(gimli::DW_AT_language_name.0)
                && languages.find(name, span, self.decoder.mistakes).is_none()
            {
                continue;
            }
            if names.labels[name].may_be_operation {
                let help = || "give an expression, a location list, or the label of one".to_owned();
                self.decoder.mistakes.unknown(
                    span,
                    "operation or label",
                    name,
                    operations.clone().chain(known.clone()),
                    help,
                );
                continue;
            }
            let help = || {
                match names.functions.count(name) {
                0 => "a `label` key defines one, and so do the names of functions, types, symbols and sections".to_owned(),
                1 => "that function has no code, and so no address".to_owned(),
                _ => "several units have a function of that name; give one a label with `die: {label: ...}`".to_owned(),
            }
            };
            self.decoder.mistakes.unknown(
                span,
                "label",
                name,
                known.clone().filter(|known| **known != **name),
                help,
            );
        }
    }
}
