//! Macros that give a type its decoding and its JSON Schema together.

/// Declares the struct for a YAML mapping, with its [`Decode`](crate::Decode) and JSON Schema implementations.
///
/// Each key is written `required NAME: TYPE` or `optional NAME: TYPE`, and becomes a [`Field`](crate::Field).
/// The doc comments become the schema's descriptions.
#[macro_export]
macro_rules! mapping {
    (@is required) => { true };
    (@is optional) => { false };
    (@key $field:ident) => { stringify!($field).trim_start_matches("r#") };
    (
        $(#[doc = $doc:literal])+
        $name:ident { $( $(#[doc = $field_doc:literal])+ $need:ident $field:ident: $type:ty, )+ }
    ) => {
        $(#[doc = $doc])+
        #[derive(Default)]
        pub struct $name {
            $( $(#[doc = $field_doc])+ pub $field: $crate::Field<$type>, )+
        }

        impl $crate::Decode for $name {
            fn decode(node: $crate::Node, key: &str, decoder: &mut $crate::Decoder<'_, '_>) -> Option<Self> {
                let keys = [$( ($crate::mapping!(@key $field), $crate::mapping!(@is $need)) ),+];
                let [$($field),+] = decoder.fields(node, key, keys)?;
                Some(Self { $( $field: decoder.field($field, $crate::mapping!(@key $field)) ),+ })
            }
        }

        impl $crate::schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut $crate::schemars::SchemaGenerator) -> $crate::schemars::Schema {
                let mut properties = $crate::serde_json::Map::new();
                let mut required = Vec::new();
                $(
                    let key = $crate::mapping!(@key $field);
                    let mut schema = generator.subschema_for::<$type>();
                    schema.insert("description".into(), concat!($($field_doc),+).trim().into());
                    properties.insert(key.into(), schema.to_value());
                    required.extend($crate::mapping!(@is $need).then_some(key));
                )+
                $crate::schemars::json_schema!({
                    "description": concat!($($doc),+).trim(),
                    "type": "object",
                    "properties": properties,
                    "required": required,
                    "additionalProperties": false,
                })
            }
        }
    };
}

/// Gives a type a JSON Schema that is written in place.
#[macro_export]
macro_rules! schema {
    ($(const $parameter:ident),* ; $type:ty, $schema:tt) => {
        impl<$(const $parameter: u64),*> $crate::schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut $crate::schemars::SchemaGenerator) -> $crate::schemars::Schema {
                $crate::schemars::json_schema!($schema)
            }
        }
    };
}

/// Implements decoding and the JSON Schema for a type that is written as one of a few words, in upper or lower case.
#[macro_export]
macro_rules! words {
    ($type:ty { $($word:literal => $value:expr),+ $(,)? }) => {
        $crate::schema!(; $type, {"enum": [$($word),+]});

        impl $crate::Decode for $type {
            fn decode(node: $crate::Node, key: &str, decoder: &mut $crate::Decoder<'_, '_>) -> Option<Self> {
                Some([$($value),+][decoder.word(&node, key, &[$($word),+])?])
            }
        }
    };
}
