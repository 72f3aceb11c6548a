//! Reads what a case expects from its model's comments, so that the model still builds as it is.
//!
//! ```text
//! # The first paragraph says what the case is for.
//! #
//! # dwlint: RULE                                  the one rule that finds something in the file
//! # ask 0x1000[1-3] f[f.h:11] @ main[main.c:3]    slots, and their chain or `nothing`
//! # ask 0x1000[0] ambiguous CHAIN or CHAIN        or `inexact`, `any` or `exact`; see `Expect`
//! # ask 0x1000[4] error                           a slot that the bundle does not have
//! # ask 0x1000[0] main[??:0]                      `??` is an unknown function or file
//! - special 0 1    # => 0x1000[0] line 2, REASON  a row of the line table, or `0x1004[0] end`
//! ```

use opdwarf_text::parse_hex;
use schemars::JsonSchema;
use serde::Serialize;

use crate::chain::{Chain, Frame};
use crate::query::{Expect, Query, hexadecimal};

/// The one function and the one source file of each case that states rows.
const ROWS_FUNCTION: &str = "f";
const ROWS_FILE: &str = "a.c";

/// A row of a line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Row {
    /// The bundle's address, in hexadecimal with `0x`.
    #[serde(serialize_with = "hexadecimal")]
    #[schemars(with = "String")]
    pub address: u64,
    /// The slot in the bundle.
    pub op_index: u8,
    /// Null at the end of a sequence.
    pub line: Option<u64>,
}

pub(crate) fn summary(model: &str) -> String {
    let lines = model.lines().map_while(|line| line.strip_prefix("# "));
    lines.collect::<Vec<_>>().join(" ")
}

pub(crate) fn dwlint_rule(model: &str) -> Option<&str> {
    model
        .lines()
        .find_map(|line| line.strip_prefix("# dwlint: "))
}

pub(crate) fn rows(model: &str) -> Result<Vec<Row>, String> {
    let comments = model.lines().filter_map(|line| line.split_once("# => "));
    comments
        .map(|(_, text)| row(text).ok_or_else(|| format!("`{text}` is not a row")))
        .collect()
}

fn row(text: &str) -> Option<Row> {
    let words: Vec<&str> = text.split(',').next()?.split_whitespace().collect();
    let (pointer, line) = match words[..] {
        [pointer, "line", line] => (pointer, Some(line.parse().ok()?)),
        [pointer, "end"] => (pointer, None),
        _ => return None,
    };
    let (address, op_index) = bracketed(pointer)?;
    Some(Row {
        address: parse_hex(address)?,
        op_index: op_index.parse().ok()?,
        line,
    })
}

/// The queries that show whether a reader has these rows: the first operation of each row, and the
/// slot before it in its bundle, which belongs to the row before.
pub(crate) fn queries_of_rows(rows: &[Row], expect: Expect) -> Vec<Query> {
    let query = |pc, op_index, line| Query {
        pc,
        op_index,
        expect,
        chains: vec![Chain(vec![Frame {
            function: Some(ROWS_FUNCTION.to_owned()),
            file: Some(ROWS_FILE.to_owned()),
            line,
        }])],
    };
    let mut queries = Vec::new();
    for sequence in rows.split_inclusive(|row| row.line.is_none()) {
        let end = sequence.last().map_or(0, |row| row.address);
        let mut previous: Option<&Row> = None;
        for row in sequence.iter().filter(|row| row.address < end) {
            if let Some((previous, slot)) = previous.zip(row.op_index.checked_sub(1))
                && (previous.address, previous.op_index) != (row.address, slot)
            {
                queries.push(query(row.address, slot, previous.line));
            }
            queries.push(query(row.address, row.op_index, row.line));
            previous = Some(row);
        }
    }
    queries
}

/// The queries of the `ask` comments. `default` applies where a comment states only a chain.
pub(crate) fn queries(model: &str, default: Expect) -> Result<Vec<Query>, String> {
    let mut queries = Vec::new();
    for text in model.lines().filter_map(|line| line.strip_prefix("# ask ")) {
        queries.extend(asked(text, default).ok_or_else(|| format!("`{text}` is not a query"))?);
    }
    Ok(queries)
}

fn asked(text: &str, default: Expect) -> Option<Vec<Query>> {
    let (pointer, rest) = text.split_once(' ')?;
    let (address, slots) = bracketed(pointer)?;
    let (first, last) = slots.split_once('-').unwrap_or((slots, slots));
    let (pc, slots) = (
        parse_hex(address)?,
        first.parse().ok()?..=last.parse().ok()?,
    );
    let (expect, chains) = match rest.trim().split_once(' ') {
        Some(("ambiguous", rest)) => (Expect::Ambiguous, chains(rest)?),
        Some(("inexact", rest)) => (Expect::Inexact, chains(rest)?),
        Some(("any", rest)) => (Expect::Any, chains(rest)?),
        Some(("exact", rest)) => (Expect::Exact, vec![chain(rest)?]),
        None if rest.trim() == "error" => (Expect::Error, vec![Chain::default()]),
        None if rest.trim() == "nothing" => (Expect::Tolerant, vec![Chain::default()]),
        _ => (default, vec![chain(rest.trim())?]),
    };
    let query = |op_index| Query {
        pc,
        op_index,
        expect,
        chains: chains.clone(),
    };
    Some(slots.map(query).collect())
}

fn chains(text: &str) -> Option<Vec<Chain>> {
    text.split(" or ").map(chain).collect()
}

fn chain(text: &str) -> Option<Chain> {
    if text == "nothing" {
        return Some(Chain::default());
    }
    let frames: Option<Vec<Frame>> = text.split(" @ ").map(frame).collect();
    frames.map(Chain)
}

fn frame(text: &str) -> Option<Frame> {
    let (function, position) = bracketed(text)?;
    let (file, line) = position.split_once(':')?;
    let known = |name: &str| (name != "??").then(|| name.to_owned());
    let line: u64 = line.parse().ok()?;
    Some(Frame {
        function: known(function),
        file: known(file),
        line: (line != 0).then_some(line),
    })
}

/// Splits `OUTSIDE[INSIDE]`.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(']')?.split_once('[')
}
