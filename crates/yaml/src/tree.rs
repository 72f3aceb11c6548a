//! YAML text to a tree that knows where each scalar stands. Only this file uses serde-saphyr.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Location, MergeKeyPolicy, NonFiniteFloatPolicy, Spanned};

use crate::mistake::{Mistakes, Span};

/// The size in bytes of the largest file that is read.
pub const MAX_BYTES: usize = 256 << 20;
/// The deepest nesting of lists and mappings. Each level of a DIE tree takes two levels of YAML.
const MAX_DEPTH: usize = 1024;
const MAX_NODES: usize = 32_000_000;
/// How many parser events, a little more than one a node, all aliases together may repeat. The
/// allowance grows with the text, so a small file that explodes is refused quickly.
const MAX_REPEATED: usize = 1_000_000;
const MAX_REPEATED_A_BYTE: usize = 4;

/// A scalar, list or mapping, with its position in the text.
#[derive(Clone)]
pub struct Node {
    /// The node's contents.
    pub value: Value,
    /// The text of a scalar. A list or mapping has the span of its first scalar.
    pub span: Span,
}

/// The contents of a [`Node`].
#[derive(Clone)]
pub enum Value {
    /// A null, or a value that was left out.
    Null,
    /// An unquoted scalar. Its text is read from its span, so a name may look like a number or a boolean.
    Plain,
    /// A scalar with quotes, escapes or line breaks.
    Text(Box<str>),
    /// An integer that is not negative.
    Unsigned(u64),
    /// A sequence.
    List(Box<[Node]>),
    /// Keys and values in the order of the text, including any duplicate keys.
    Mapping(Box<[(Node, Node)]>),
}

/// A node before its span is known. Most text is never copied.
enum Parsed<'t> {
    Borrowed(&'t str),
    Owned(Value),
}

pub fn parse(text: &str, mistakes: &mut Mistakes) -> Option<Node> {
    let max_repeated = MAX_REPEATED + MAX_REPEATED_A_BYTE * text.len();
    let options = serde_saphyr::options! {
        strict_booleans: true,
        // Reported later, with the other mistakes.
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: max_repeated },
        // The defaults suit configuration files. Three limits bound all the others.
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            flow_nesting_limit: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_recorded_anchor_events: max_repeated,
            max_events: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            max_total_scalar_bytes: MAX_BYTES,
            max_recorded_anchor_bytes: MAX_BYTES,
            enforce_alias_anchor_ratio: false,
        },
    };
    let error = match serde_saphyr::from_str_with_options(text, options) {
        Ok(node) => return Some(node),
        Err(error) => error,
    };
    let start = error.location().map_or(0, |at| match span(at) {
        Span { start: 0, .. } => text
            .chars()
            .take(at.span().offset() as usize)
            .map(char::len_utf8)
            .sum(),
        span => span.range().start,
    });
    let mistake = mistakes.add(Span::new(start, 1), describe(&error, max_repeated));
    // Text pasted from a web page has these. They look like spaces, and the parser fails a line later.
    let before = text.get(..start).unwrap_or_default();
    if before
        .lines()
        .rev()
        .take(2)
        .any(|line| line.contains('\u{a0}'))
    {
        mistake.help("this line or the one before has a no-break space (U+00A0); type a plain one");
    }
    None
}

fn describe(error: &serde_saphyr::Error, max_repeated: usize) -> String {
    use serde_saphyr::{Error, MessageFormatter};
    let message = serde_saphyr::UserMessageFormatter.format_message(error.original_error());
    match (error.budget_breach(), error.original_error()) {
        // In brackets, the scanner's own limit comes first, and it has no variant of its own.
        (breach, _)
            if matches!(breach, Some(BudgetBreach::Depth { .. }))
                || message.starts_with("recursion limit") =>
        {
            format!("the file nests deeper than the limit of {MAX_DEPTH} levels")
        }
        (Some(BudgetBreach::Nodes { .. }), _) => {
            format!("the file has more than the limit of {MAX_NODES} YAML nodes")
        }
        (Some(_), _) | (_, Error::AliasReplayLimitExceeded { .. }) => format!(
            "aliases repeat more than the limit of {max_repeated} YAML events or {} MiB",
            MAX_BYTES >> 20
        ),
        _ => format!("invalid YAML: {message}"),
    }
}

fn span(location: Location) -> Span {
    let (start, length) = (location.span().byte_offset(), location.span().byte_len());
    Span::new(start.unwrap_or(0) as usize, length.unwrap_or(0) as usize)
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::<Parsed<'de>>::deserialize(deserializer)?;
        let value = match value {
            Parsed::Borrowed(text) if text.len() == span(defined).range().len() => Value::Plain,
            Parsed::Borrowed(text) => Value::Text(text.into()),
            Parsed::Owned(value) => value,
        };
        // A collection's own span is empty, so it borrows its first scalar's.
        let first = match &value {
            Value::List(items) => items.first(),
            Value::Mapping(entries) => entries.first().map(|(key, _)| key),
            _ => None,
        };
        let span = first.map_or(span(defined), |node| node.span);
        Ok(Self { value, span })
    }
}

impl<'de> Deserialize<'de> for Parsed<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! visit_others {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, _: $type) -> Result<Self::Value, E> {
            Ok(Parsed::Owned(Value::Plain))
        }
    )*};
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Parsed<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scalar, list or mapping")
    }

    visit_others!(visit_bool: bool, visit_f64: f64, visit_i128: i128, visit_u128: u128);

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Parsed::Owned(Value::Null))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Parsed::Owned(Value::Unsigned(number)))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Parsed::Owned(
            u64::try_from(number).map_or(Value::Plain, Value::Unsigned),
        ))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Parsed::Borrowed(text))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Parsed::Owned(Value::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items
            .collect::<Result<_, _>>()
            .map(Value::List)
            .map(Parsed::Owned)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| mapping.next_entry().transpose());
        entries
            .collect::<Result<_, _>>()
            .map(Value::Mapping)
            .map(Parsed::Owned)
    }
}
