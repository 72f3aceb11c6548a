//! A value that a model may write in two ways.

use opdwarf_yaml::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use opdwarf_yaml::{Decode, Decoder, Node, Value};

/// A value that is either a scalar or a mapping.
pub enum Either<S, M> {
    Scalar(S, opdwarf_yaml::Span),
    Mapping(Box<M>),
}

impl<S: Decode, M: Decode> Decode for Either<S, M> {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let span = node.span;
        match node.value {
            Value::Mapping(_) => Box::decode(node, key, decoder).map(Self::Mapping),
            _ => Some(Self::Scalar(S::decode(node, key, decoder)?, span)),
        }
    }
}

impl<S, M: JsonSchema> JsonSchema for Either<S, M> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("{}OrText", M::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<M>()]})
    }
}
