//! Turns the YAML tree into typed values. Unlike serde, it goes on after a mistake.

use crate::mistake::{Mistakes, Span};
use crate::tree::{Node, Value};
use crate::write::{self, Yaml};

/// The context for decoding one file.
pub struct Decoder<'t, 'm> {
    /// The whole text of the file, which spans refer to.
    pub text: &'t str,
    /// What the file is: a model or a proposal.
    pub subject: &'static str,
    /// The mistakes reported so far.
    pub mistakes: &'m mut Mistakes,
}

/// A type that can be decoded from YAML.
pub trait Decode: Sized {
    /// Decodes the value of `key`, or reports a mistake to the decoder and returns None.
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self>;
}

/// The value of one key of a mapping.
#[derive(Default)]
pub enum Field<T> {
    /// The mapping does not have the key.
    #[default]
    Absent,
    /// The value is wrong and has been reported, so later checks that need it are skipped.
    Invalid,
    /// A valid value, and the text to underline in a mistake about it.
    Given(T, Span),
}

impl<T> Field<T> {
    /// The value, if it is given and valid.
    pub fn get(&self) -> Option<&T> {
        self.spanned().map(|(value, _)| value)
    }

    /// The value and its span, if it is given and valid.
    pub fn spanned(&self) -> Option<(&T, Span)> {
        match self {
            Self::Given(value, span) => Some((value, *span)),
            Self::Absent | Self::Invalid => None,
        }
    }

    /// Whether the key is left out. This is false for an invalid value.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// The span of the value, if it is given and valid.
    pub fn span(&self) -> Option<Span> {
        self.spanned().map(|(_, span)| span)
    }

    /// A copy of the value, if it is given and valid.
    pub fn copied(&self) -> Option<T>
    where
        T: Copy,
    {
        self.get().copied()
    }
}

impl<T> Field<Vec<T>> {
    /// The list's valid items. There are none if the list is absent or invalid.
    pub fn items(&self) -> &[T] {
        self.get().map_or(&[], Vec::as_slice)
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        T::decode(node, key, decoder).map(Self::new)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let Value::List(items) = node.value else {
            return decoder.expected(&node, key, "a list");
        };
        let count = items.len();
        let mut decoded = Self::with_capacity(count);
        decoded.extend(
            items
                .into_iter()
                .filter_map(|item| T::decode(item, key, decoder)),
        );
        // A list of nothing but mistakes must not be reported again as empty.
        (count == 0 || !decoded.is_empty()).then_some(decoded)
    }
}

impl<'t> Decoder<'t, '_> {
    /// A scalar as it was written, so that a function may be named `true` or `1e3`.
    pub fn scalar<'n>(&self, node: &'n Node) -> Option<&'n str>
    where
        't: 'n,
    {
        match &node.value {
            Value::Text(text) => Some(text),
            Value::Unsigned(_) | Value::Plain => self.text.get(node.span.range()),
            // YAML takes this for null, and a C programmer for a name.
            Value::Null => self
                .text
                .get(node.span.range())
                .filter(|text| ["NULL", "Null"].contains(text)),
            Value::List(_) | Value::Mapping(_) => None,
        }
    }

    /// A copy of a node that can be written into another file. Keys without a value are left out.
    pub fn copy(&self, node: &Node) -> Yaml {
        let text = |node| self.scalar(node).unwrap_or_default();
        match &node.value {
            Value::List(items) => Yaml::List(items.iter().map(|item| self.copy(item)).collect()),
            Value::Mapping(entries) => {
                let given = entries.iter().filter(|(_, value)| {
                    self.scalar(value).is_some() || !matches!(value.value, Value::Null)
                });
                let copies = given.map(|(key, value)| (write::quoted(text(key)), self.copy(value)));
                Yaml::Mapping(write::Mapping(copies.collect()))
            }
            _ if self.boolean(node).is_some() => Yaml::Scalar(text(node).to_owned()),
            _ => write::number(text(node).to_owned()),
        }
    }

    /// Reports that `key` needs the kind of value that `wanted` describes, and returns None.
    pub fn expected<T>(&mut self, node: &Node, key: &str, wanted: &str) -> Option<T> {
        let found = match &node.value {
            Value::Null => "nothing".to_owned(),
            Value::List(_) => "a list".to_owned(),
            Value::Mapping(_) => "a mapping".to_owned(),
            _ => format!("`{}`", self.scalar(node).unwrap_or_default()),
        };
        let place = if key.is_empty() {
            format!("a {}", self.subject)
        } else {
            format!("`{key}`")
        };
        self.mistakes.add(
            node.span,
            format!("{place} needs {wanted}, but here is {found}"),
        );
        None
    }

    /// Returns a mapping's values in the order of `keys`, and reports unknown, repeated and missing keys.
    /// Each of `keys` is a name and whether it is required.
    pub fn fields<const N: usize>(
        &mut self,
        node: Node,
        key: &str,
        keys: [(&'static str, bool); N],
    ) -> Option<[Field<Node>; N]> {
        let names = keys.map(|(name, _)| name);
        let index = |name: &str| names.iter().position(|known| *known == name);
        let all = || names.map(|name| format!("`{name}`")).join(", ");
        let Value::Mapping(entries) = node.value else {
            return self.expected(&node, key, &format!("a mapping with the keys {}", all()));
        };
        let mut fields = [const { Field::Absent }; N];
        let mut seen = [false; N];
        let mut misspelt = Vec::new();
        for (key, mut value) in entries {
            if value.span.length == 0 {
                value.span = key.span;
            }
            let name = self.scalar(&key).unwrap_or_default();
            match index(name) {
                Some(i) if seen[i] => {
                    _ = self
                        .mistakes
                        .add(key.span, format!("`{}` is given twice", names[i]))
                }
                Some(i) => {
                    seen[i] = true;
                    // Generators write null for what they leave out.
                    if keys[i].1 || !matches!(value.value, Value::Null) {
                        fields[i] = Field::Given(value, key.span);
                    }
                }
                None => misspelt.push((name.to_owned(), key.span, value)),
            }
        }

        for (name, span, value) in misspelt {
            // A misspelt key stands in for the nearest known one, so it is not also reported as missing,
            // and the mistakes in its value are still found.
            let (meant, field) = match name.split_once(':').and_then(|(key, _)| index(key)) {
                Some(i) => {
                    let help = format!("put a space after `{}:`", names[i]);
                    self.mistakes
                        .add(span, format!("unknown key `{name}`"))
                        .help(help);
                    (Some(i), Field::Invalid)
                }
                None => {
                    let help = || format!("the keys here are {}", all());
                    let meant = self
                        .mistakes
                        .unknown(span, "key", &name, names.into_iter(), help);
                    (meant.and_then(index), Field::Given(value, span))
                }
            };
            if let Some(i) = meant.filter(|&i| fields[i].is_absent()) {
                fields[i] = field;
            }
        }
        for (field, (name, is_required)) in fields.iter_mut().zip(keys) {
            if is_required && field.is_absent() {
                self.mistakes
                    .add(node.span, format!("the key `{name}` is missing here"));
                *field = Field::Invalid;
            }
        }
        Some(fields)
    }

    /// Decodes one of the values that [`fields`](Self::fields) returned.
    pub fn field<T: Decode>(&mut self, field: Field<Node>, key: &str) -> Field<T> {
        match field {
            Field::Absent => Field::Absent,
            Field::Invalid => Field::Invalid,
            Field::Given(node, key_span) => {
                let span = if matches!(node.value, Value::List(_)) {
                    key_span
                } else {
                    node.span
                };
                T::decode(node, key, self).map_or(Field::Invalid, |value| Field::Given(value, span))
            }
        }
    }
}
