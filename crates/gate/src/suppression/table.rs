//! A `[[suppress]]` table of the configuration, as it is written.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use opdwarf_linter::{Finding, Selector};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

/// The keys of a table whose values are patterns.
#[derive(Clone, Copy)]
pub enum PatternKey {
    Function,
    Source,
    Producer,
    Unit,
    Subject,
    File,
}

/// In the order of their discriminants, which index arrays.
pub const KEYS: [PatternKey; 6] = [
    PatternKey::Function,
    PatternKey::Source,
    PatternKey::Producer,
    PatternKey::Unit,
    PatternKey::Subject,
    PatternKey::File,
];

/// Leaves out the findings that match all its keys. `*` is any text, even `/`, and `?` any character.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    /// A rule, a group, `warnings`, `notes`, `all`, or a pattern for the names of rules.
    rule: Option<AnyOf<Rules>>,
    /// A pattern for the function, as findings name it or as `--function` takes it.
    function: Option<AnyOf<String>>,
    /// A pattern for the source path, as findings give it, or for the unit's name where they give none.
    source: Option<AnyOf<String>>,
    /// A pattern for the unit's `DW_AT_producer`.
    producer: Option<AnyOf<String>>,
    /// A pattern for the unit's `DW_AT_name`.
    unit: Option<AnyOf<String>>,
    /// A pattern for the name of the variable, type or other thing concerned.
    subject: Option<AnyOf<String>>,
    /// A pattern for the checked file's path, or for its name as a baseline has it.
    file: Option<AnyOf<String>>,
    /// Why, for whoever reads this file.
    #[allow(dead_code, reason = "it is for people")]
    reason: Option<String>,
}

impl Suppression {
    pub fn is_empty(&self) -> bool {
        self.rule.is_none() && KEYS.into_iter().all(|key| self.patterns(key).is_none())
    }

    pub(super) fn patterns(&self, key: PatternKey) -> Option<&[String]> {
        let value = match key {
            PatternKey::Function => &self.function,
            PatternKey::Source => &self.source,
            PatternKey::Producer => &self.producer,
            PatternKey::Unit => &self.unit,
            PatternKey::Subject => &self.subject,
            PatternKey::File => &self.file,
        };
        value.as_ref().map(|AnyOf(patterns)| &patterns[..])
    }

    pub(super) fn is_for_rule(&self, finding: &Finding) -> bool {
        self.rule.as_ref().is_none_or(|AnyOf(rules)| {
            let mut selectors = rules.iter().flat_map(|Rules(selectors)| selectors);
            selectors.any(|selector| selector.matches(finding.rule, finding.severity))
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Rules(Vec<Selector>);

impl TryFrom<String> for Rules {
    type Error = opdwarf_linter::UnknownName;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let pattern = WildMatch::new(&text);
        let is_match = |selector: &Selector| {
            matches!(selector, Selector::Rule(_)) && pattern.matches(selector.name())
        };
        match Selector::all().filter(is_match).collect::<Vec<_>>() {
            rules if rules.is_empty() => Ok(Self(vec![text.parse()?])),
            rules => Ok(Self(rules)),
        }
    }
}

/// One string or a list of them. An untagged enum would lose the message and place of a mistake.
struct AnyOf<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyOf<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of strings")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::new(text))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(Items(PhantomData)).map(Self)
    }
}

impl<T> JsonSchema for AnyOf<T> {
    fn schema_name() -> Cow<'static, str> {
        "OneOrMore".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
    }
}
