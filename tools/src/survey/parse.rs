//! Takes rows from each reader's output. Nothing here decodes an opcode.

use super::row::{Row, hex, operation_pointer};

/// The last word of the first line that ends in a version number.
pub fn version(out: &str) -> Option<String> {
    out.lines().find_map(|line| {
        let word = line.split_whitespace().last()?.trim_matches('"');
        word.starts_with(|c: char| c.is_ascii_digit())
            .then(|| word.into())
    })
}

fn rows(out: &str, mut row: impl FnMut(&[&str]) -> Option<Row>) -> Vec<Row> {
    out.lines()
        .filter_map(|line| row(&line.split_whitespace().collect::<Vec<_>>()))
        .collect()
}

/// `ADDRESS LINE COLUMN FILE ISA DISCRIMINATOR [OP_INDEX] FLAGS`
pub fn llvm(out: &str) -> Vec<Row> {
    let has_op_index = out.contains(" OpIndex ");
    rows(out, |words| {
        let [address, line, _, _, _, _, rest @ ..] = words else {
            return None;
        };
        Some(Row {
            address: hex(address)?,
            op_index: if has_op_index {
                Some(rest.first()?.parse().ok()?)
            } else {
                None
            },
            line: line_unless_end(line, rest.contains(&"end_sequence")),
        })
    })
}

/// A row's line. The line at the end of a sequence is not compared, since not every reader shows it.
fn line_unless_end(line: &str, is_end: bool) -> Option<u64> {
    if is_end { None } else { line.parse().ok() }
}

/// `LINE:COLUMN FLAGS DISCRIMINATOR ISA OP_INDEX ADDRESS`
pub fn elfutils(out: &str) -> Vec<Row> {
    rows(out, |words| {
        let [position, flags @ .., _, _, op_index, address] = words else {
            return None;
        };
        let is_end = flags.iter().any(|flag| flag.contains('*'));
        Some(Row {
            // It shows an end as the sequence's last byte, as the control case confirms.
            address: hex(address)?.wrapping_add(is_end.into()),
            op_index: Some(op_index.parse().ok()?),
            line: line_unless_end(position.split_once(':')?.0, is_end),
        })
    })
}

/// `FILE LINE ADDRESS[OP_INDEX]`, with `-` for the line at an end.
pub fn readelf_decoded(out: &str) -> Vec<Row> {
    rows(out, |words| {
        let [_, line, pointer, ..] = words else {
            return None;
        };
        let (address, op_index) = operation_pointer(pointer)?;
        let line = if *line == "-" {
            None
        } else {
            Some(line.parse().ok()?)
        };
        Some(Row {
            address,
            op_index: Some(op_index),
            line,
        })
    })
}

/// A trace, where each opcode shows the registers that it changed. A row has the last values shown.
pub fn readelf_raw(out: &str) -> Vec<Row> {
    const INITIAL: ((u64, u64), u64) = ((0, 0), 1);
    let (mut pointer, mut line) = INITIAL;
    let (_, trace) = out
        .split_once("Line Number Statements:")
        .unwrap_or_default();
    rows(trace, |words| {
        let mut values = words
            .windows(2)
            .filter(|pair| pair[0] == "to")
            .map(|pair| pair[1]);
        if words.contains(&"Address") || words.contains(&"PC") {
            pointer = operation_pointer(values.next()?)?;
        }
        if words.contains(&"Line") {
            line = values.next()?.parse().ok()?;
        }
        let row = Row {
            address: pointer.0,
            op_index: Some(pointer.1),
            line: Some(line),
        };
        match words {
            [_, "Special" | "Copy", ..] => Some(row),
            [.., "End", "of", "Sequence"] => {
                (pointer, line) = INITIAL;
                Some(Row { line: None, ..row })
            }
            _ => None,
        }
    })
}

/// `INDEX LINE ADDRESS`, with `END` for the line at an end.
pub fn gdb(out: &str) -> Vec<Row> {
    rows(out, |words| {
        let [index, line, address, ..] = words else {
            return None;
        };
        index.parse::<u64>().ok()?;
        let line = if *line == "END" {
            None
        } else {
            Some(line.parse().ok()?)
        };
        Some(Row {
            address: hex(address)?,
            op_index: None,
            line,
        })
    })
}

/// `ADDRESS [LINE, COLUMN] FLAGS`, with the flag `ET` at an end.
pub fn libdwarf(out: &str) -> Vec<Row> {
    rows(&out.replace(['[', ','], " "), |words| {
        let [address, line, rest @ ..] = words else {
            return None;
        };
        Some(Row {
            address: hex(address)?,
            op_index: None,
            line: line_unless_end(line, rest.contains(&"ET")),
        })
    })
}

/// `FILE:LINE` for each address, with `?` or 0 for no line.
pub fn addr2line(out: &str) -> Option<Vec<Option<u64>>> {
    out.lines()
        .map(|answer| match answer.rsplit_once(':')?.1 {
            "?" | "0" => Some(None),
            line => line.parse().ok().map(Some),
        })
        .collect()
}
