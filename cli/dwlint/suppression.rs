//! A `[[suppress]]` table of the configuration, and the findings that it matches.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use opdwarf_linter::{Finding, Selector};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

use crate::key::{file_name, lasting_name};
use crate::names;

/// Leaves out the findings that match all its keys. `*` is any text, even `/`, and `?` any character.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    /// A rule, a group, `warnings`, `notes`, `all`, or a pattern for the names of rules.
    rule: Option<AnyOf<Rules>>,
    /// A pattern for the function, as findings name it or as `--function` takes it.
    function: Option<AnyOf<FunctionPattern>>,
    /// A pattern for the source path, as findings give it, or for the unit's name where they give none.
    source: Option<AnyOf<Pattern>>,
    /// A pattern for the unit's `DW_AT_producer`.
    producer: Option<AnyOf<Pattern>>,
    /// A pattern for the unit's `DW_AT_name`.
    unit: Option<AnyOf<Pattern>>,
    /// A pattern for the name of the variable, type or other thing concerned.
    subject: Option<AnyOf<Pattern>>,
    /// A pattern for the checked file's path, or for its name as a baseline has it.
    file: Option<AnyOf<Pattern>>,
    /// Why, for whoever reads this file.
    #[allow(dead_code, reason = "it is for people")]
    reason: Option<String>,
}

impl Suppression {
    pub fn is_empty(&self) -> bool {
        let patterns = [
            &self.source,
            &self.producer,
            &self.unit,
            &self.subject,
            &self.file,
        ];
        self.rule.is_none() && self.function.is_none() && patterns.iter().all(|it| it.is_none())
    }

    pub fn is_for(&self, file: &str) -> bool {
        let names = [file, &file_name(file), &lasting_name(file)];
        names.iter().any(|name| matches(&self.file, Some(name)))
    }

    /// For a finding in a file that it is for.
    pub fn matches(&self, finding: &Finding) -> bool {
        let is_selected = |AnyOf(rules): &AnyOf<Rules>| {
            let mut selectors = rules.iter().flat_map(|it| &it.0);
            selectors.any(|it| it.matches(finding.rule, finding.severity))
        };
        let is_in_function = |AnyOf(patterns): &AnyOf<FunctionPattern>| {
            finding.function.as_deref().is_some_and(|function| {
                let bare = names::bare(function);
                patterns.iter().any(|it| {
                    it.whole.matches(function) || it.whole.matches(&bare) || it.end.matches(&bare)
                })
            })
        };
        let source = finding.source.as_ref().map(|source| &*source.file);
        self.rule.as_ref().is_none_or(is_selected)
            && matches(&self.subject, finding.subject.as_deref())
            && matches(&self.source, source.or(finding.unit.as_deref()))
            && matches(&self.unit, finding.unit.as_deref())
            && matches(&self.producer, finding.producer.as_deref())
            && self.function.as_ref().is_none_or(is_in_function)
    }
}

fn matches(patterns: &Option<AnyOf<Pattern>>, text: Option<&str>) -> bool {
    patterns.as_ref().is_none_or(|AnyOf(patterns)| {
        text.is_some_and(|text| patterns.iter().any(|it| it.0.matches(text)))
    })
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Pattern(WildMatch);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(WildMatch::new(&text))
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct FunctionPattern {
    whole: WildMatch,
    /// From after any `::`.
    end: WildMatch,
}

impl From<String> for FunctionPattern {
    fn from(text: String) -> Self {
        Self {
            whole: WildMatch::new(&text),
            end: WildMatch::new(&format!("*::{text}")),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Rules(Vec<Selector>);

impl TryFrom<String> for Rules {
    type Error = opdwarf_linter::UnknownName;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let pattern = WildMatch::new(&text);
        let is_match =
            |it: &Selector| matches!(it, Selector::Rule(_)) && pattern.matches(it.name());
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
