//! Reads opdwarf's YAML files into typed values, and reports every mistake with its line and column.
//!
//! [`read`] parses a file into a tree of [`Node`]s, and a [`Decoder`] turns the nodes into types that
//! implement [`Decode`]. The [`mapping!`] macro declares such a type together with its JSON Schema.
//! The [`write`](mod@write) module writes YAML. Users of the producer meet only [`Mistake`]:
//!
//! ```
//! let model = b"version: 1\ntarget: {machine: hexagn}\nunits: []";
//! let invalid = opdwarf_producer::build(model, &Default::default()).unwrap_err();
//! let mistake: &opdwarf_yaml::Mistake = &invalid.mistakes()[0];
//! assert_eq!((mistake.line(), mistake.column()), (2, 19));
//! ```
#![warn(missing_docs)]

mod decode;
mod macros;
mod merge;
mod mistake;
mod scalars;
mod tree;
pub mod write;

use std::io::{self, Read};

pub use decode::{Decode, Decoder, Field};
pub use mistake::{Mistake, Mistakes, PendingMistake, Span};
pub use scalars::{Bytes, Name, Number, Text, parse_hex, parse_integer};
pub use tree::{MAX_BYTES, Node, Value};
// The macros expand to code that names these crates.
pub use {schemars, serde_json};

/// The parser recurses, with large frames in a debug build. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 128 << 20;

/// Loads a file's bytes. It stops one byte past [`MAX_BYTES`], which is enough for [`read`] to refuse the file.
pub fn load(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Like [`load`], for a path that another file gives. Only a regular file is read.
pub fn load_file(path: &std::path::Path) -> io::Result<Vec<u8>> {
    // Asked before opening, which would wait for ever on a pipe with no writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    load(std::fs::File::open(path)?)
}

/// Parses UTF-8, or UTF-16 with a byte-order mark, and gives the tree to `job`.
///
/// Diagnostics call the file `name`, and `subject` says what kind of file it is, such as "model". The result
/// is an error if the parser or `job` reported any mistake.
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
pub fn json_schema<T: schemars::JsonSchema>() -> String {
    format!("{:#}\n", schemars::schema_for!(T).as_value())
}
