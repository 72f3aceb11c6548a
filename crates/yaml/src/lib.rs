//! Reads opdwarf's YAML files, and reports each mistake at its place.
//!
//! Only [`Mistake`] is API, through the crates that export it. All else changes freely.
//!
//! ```
//! let model = b"version: 1\ntarget: {machine: hexagn}\nunits: []";
//! let invalid = opdwarf_producer::build(model, &Default::default()).unwrap_err();
//! let mistake: &opdwarf_yaml::Mistake = &invalid.mistakes()[0];
//! assert_eq!((mistake.line(), mistake.column()), (2, 19));
//! ```

mod decode;
mod macros;
mod merge;
mod mistake;
mod scalars;
mod tree;
#[doc(hidden)]
pub mod write;

use std::io::{self, Read};

pub use mistake::Mistake;
#[doc(hidden)]
pub use {
    decode::{Decode, Decoder, Field},
    mistake::{Found, Mistakes, Span},
    scalars::{Bytes, Name, Number, Text, parse_hex, parse_integer},
    schemars, serde_json,
    tree::{Node, Value},
};

/// The largest file, in bytes.
pub const MAX_BYTES: usize = 256 << 20;
/// The parser recurses, with large frames in a debug build. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 128 << 20;

/// Reads one byte past the limit at most, which is enough for [`read`] to refuse it.
#[doc(hidden)]
pub fn load(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Parses UTF-8, or UTF-16 with a byte-order mark, and gives the tree to `job`.
#[doc(hidden)]
pub fn read<T: Send>(
    bytes: &[u8],
    name: &str,
    subject: &'static str,
    job: impl FnOnce(Node, &mut Decoder<'_, '_>) -> Option<T> + Send,
) -> Result<T, Vec<Mistake>> {
    let mut mistakes = Mistakes::default();
    if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        mistakes.add(
            Span::default(),
            format!("the {subject} is larger than the limit of {limit} MiB"),
        );
        return Err(mistakes.locate(name, ""));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = format!("the {subject} is not valid {}", encoding.name());
        mistakes
            .add(Span::new(start, 3), message)
            .help("save it as UTF-8");
        return Err(mistakes.locate(name, &text));
    }
    let run = || {
        let (text, mistakes) = (&*text, &mut mistakes);
        let mut root = tree::parse(text, mistakes)?;
        let mut decoder = Decoder {
            text,
            subject,
            mistakes,
        };
        decoder.expand_merges(&mut root);
        job(root, &mut decoder)
    };
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, run)?;
        io::Result::Ok(
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    match result {
        Ok(Some(value)) if mistakes.is_empty() => return Ok(value),
        Ok(_) => {}
        Err(error) => _ = mistakes.add(Span::default(), format!("cannot start a thread: {error}")),
    }
    Err(mistakes.locate(name, &text))
}

/// The JSON Schema of a type that `mapping!` declared.
#[doc(hidden)]
pub fn json_schema<T: schemars::JsonSchema>() -> String {
    format!("{:#}\n", schemars::schema_for!(T).as_value())
}
