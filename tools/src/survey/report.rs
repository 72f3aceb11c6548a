//! Prints the table, and the evidence for one cell.

use super::verdict::{as_shown, lines_at};
use super::{Cell, Reader, Reading, Row, Verdict};

const LEGEND: &str = "\
A reader is judged only on what it shows, so \"right\" says nothing of an `op_index` that it hides.
One that shows a line for an address may give the line of any slot of that bundle. \"drops\" means that
the rows at slot 0 are right and all others are missing.
";

/// Markdown, with a row for each case and a column for each reader.
pub fn table(readers: &[Reader], cells: &[Cell]) -> String {
    let mut text = table_row("Case", readers.iter().map(|reader| reader.heading.clone()));
    text += &format!("{}|\n", "|---".repeat(readers.len() + 1));
    text += &table_row(
        "*Shows*",
        readers.iter().map(|reader| shows(reader, cells).into()),
    );
    for row in cells.chunks(readers.len()) {
        let verdicts = row.iter().map(|cell| match &cell.verdict {
            verdict @ (Verdict::Wrong | Verdict::Failed(_)) => format!("**{verdict}**"),
            verdict => verdict.to_string(),
        });
        text += &table_row(&row[0].case.name, verdicts);
    }
    format!("{text}\n{LEGEND}")
}

fn table_row(first: &str, rest: impl Iterator<Item = String>) -> String {
    format!("| {first} | {} |\n", rest.collect::<Vec<_>>().join(" | "))
}

fn shows(reader: &Reader, cells: &[Cell]) -> &'static str {
    let mut column = cells.iter().filter(|cell| cell.reader.name == reader.name);
    match column.find_map(|cell| cell.reading.as_ref()) {
        Some(Reading::Rows(rows)) if rows.iter().any(|row| row.op_index.is_some()) => "*rows*",
        Some(Reading::Rows(_)) => "*rows, no `op_index`*",
        Some(Reading::Lookups(_)) => "*a line for an address*",
        None => "*nothing*",
    }
}

/// The expected beside the actual, with `!` on what the other side lacks.
pub fn detail(cell: &Cell, with_transcript: bool) -> String {
    let Cell {
        case,
        reader,
        verdict,
        ..
    } = cell;
    let mut text = format!(
        "{}, {} ({}): {verdict}\n",
        case.name, reader.heading, reader.name
    );
    if let Verdict::Failed(why) = verdict {
        text += &format!("  {why}\n");
    }
    if let Some(reading) = &cell.reading {
        let pairs = match reading {
            Reading::Rows(rows) => row_pairs(&case.expected, rows),
            Reading::Lookups(answers) => lookup_pairs(&case.expected, answers),
        };
        let headings = ("  expected".to_owned(), "  actual".to_owned());
        for (expected, actual) in [headings].into_iter().chain(pairs) {
            text += format!("{expected:<36}{actual}").trim_end();
            text.push('\n');
        }
    }
    if with_transcript {
        text += &format!("\n{}", cell.transcript);
    }
    text
}

fn marked(is_right: bool, text: impl std::fmt::Display) -> String {
    format!("{} {text}", if is_right { ' ' } else { '!' })
}

fn row_pairs(expected: &[Row], actual: &[Row]) -> Vec<(String, String)> {
    let shown: Vec<Row> = expected.iter().map(|row| as_shown(row, actual)).collect();
    (0..expected.len().max(actual.len()))
        .map(|i| {
            let left = expected
                .get(i)
                .map(|row| marked(actual.contains(&shown[i]), row));
            let right = actual.get(i).map(|row| marked(shown.contains(row), row));
            (left.unwrap_or_default(), right.unwrap_or_default())
        })
        .collect()
}

fn lookup_pairs(expected: &[Row], answers: &[(u64, Option<u64>)]) -> Vec<(String, String)> {
    let name = |line: &Option<u64>| line.map_or("no line".into(), |line| line.to_string());
    answers
        .iter()
        .map(|(address, line)| {
            let lines = lines_at(expected, *address);
            let names = lines.iter().map(name).collect::<Vec<_>>().join(" or ");
            (
                format!("  {address:#x}: {names}"),
                marked(lines.contains(line), name(line)),
            )
        })
        .collect()
}
