//! Interprets the DIE-level layer: what a model states literally, down to forms and opcodes.
//!
//! A value that is wrong is reported and left out, so that one run finds every mistake.
#![allow(non_upper_case_globals)]

mod declared;
mod dies;
mod frames;
mod instructions;
mod lines;
mod names;
mod registers;
mod sections;
mod symbols;
mod units;
mod values;

use opdwarf_vocabulary::Vocabulary;
use opdwarf_yaml::{Decoder, Field, Node, PendingMistake, Span};

pub use names::Wanted;

use crate::assembly::Object;
use crate::assumptions::Assumption;

pub struct Interpreter<'i, 't, 'm> {
    pub decoder: &'i mut Decoder<'t, 'm>,
    pub vocabulary: &'i Vocabulary,
    pub object: &'i mut Object,
    pub names: names::Names,
    /// The index of the unit being read, whose names come first.
    pub unit: Option<usize>,
    /// The entries of every `assumes` key read so far.
    pub assumed: Vec<Assumption>,
}

impl<'i, 't, 'm> Interpreter<'i, 't, 'm> {
    pub fn new(
        decoder: &'i mut Decoder<'t, 'm>,
        vocabulary: &'i Vocabulary,
        object: &'i mut Object,
    ) -> Self {
        Self {
            decoder,
            vocabulary,
            object,
            names: names::Names::default(),
            unit: None,
            assumed: Vec::new(),
        }
    }

    pub fn mistake(&mut self, span: Span, message: impl Into<String>) -> &mut PendingMistake {
        self.decoder.mistakes.add(span, message)
    }

    /// Reports each of these keys that is given, since it has no meaning here.
    pub fn refuse(&mut self, keys: &[(&str, Option<Span>)], why: &str) {
        for (key, span) in keys {
            if let Some(span) = span {
                self.mistake(*span, format!("`{key}` {why}"));
            }
        }
    }

    /// A mapping's keys as text, with their values.
    fn entries<'n>(&mut self, node: &'n Node, key: &str) -> Vec<(&'n str, &'n Node, &'n Node)>
    where
        't: 'n,
    {
        let opdwarf_yaml::Value::Mapping(entries) = &node.value else {
            return self
                .decoder
                .expected(node, key, "a mapping")
                .unwrap_or_default();
        };
        entries
            .iter()
            .map(|(key, value)| (self.decoder.scalar(key).unwrap_or_default(), key, value))
            .collect()
    }
}

/// Whether the model says false, of what is true by default.
pub fn is_off(field: &Field<bool>) -> bool {
    field.copied() == Some(false)
}

/// Whether the model says true, of what is false by default.
pub fn is_on(field: &Field<bool>) -> bool {
    field.copied() == Some(true)
}
