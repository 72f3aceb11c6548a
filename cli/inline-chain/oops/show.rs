//! Prints a log's lines with their frames' chains, or the frames alone as JSON.

use std::collections::HashSet;
use std::io::{self, Write};

use opdwarf_oops::{Answer, Candidate, DecodedLine, LogFrame, Outcome};
use opdwarf_text::Escaped;
use serde::Serialize;

use crate::access;
use crate::print::{self, JsonFrame, Printer};
use crate::settings::Format;

const INDENT: &str = "        ";

#[derive(Serialize)]
struct JsonAnswer<'c> {
    log_line: usize,
    text: &'c str,
    symbol: &'c str,
    offset: u64,
    size: Option<u64>,
    module: Option<&'c str>,
    return_address: bool,
    reliable: bool,
    status: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'c str>,
    #[serde(flatten)]
    address: Option<JsonAddress<'c>>,
    exact: bool,
    frames: Vec<JsonFrame<'c>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alternatives: Option<Vec<Vec<JsonFrame<'c>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<Vec<JsonAddress<'c>>>,
    #[serde(flatten)]
    access: Option<&'c access::Json>,
}

#[derive(Serialize)]
struct JsonAddress<'c> {
    object: String,
    pc: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'c str>,
}

fn json_address<'c>(candidate: &'c Candidate<'_>) -> JsonAddress<'c> {
    let address = candidate.chain.address();
    JsonAddress {
        object: candidate.path.display().to_string(),
        pc: format!("{:#x}", address.value()),
        section: address.section(),
    }
}

/// A line of the log. Its tabs stay tabs.
pub fn line(printer: &mut Printer<impl Write>, line: &str) -> io::Result<()> {
    if printer.format == Format::Json {
        return Ok(());
    }
    let mut separator = "";
    for part in line.split('\t') {
        write!(printer.out, "{separator}{}", Escaped(part))?;
        separator = "\t";
    }
    writeln!(printer.out)
}

/// Prints a line of the log, and then the answers for its frames. `details` has an item for each
/// frame, which is what `--access` and `--vars` say of it.
pub fn decoded_line<'a>(
    printer: &mut Printer<impl Write>,
    decoded: &DecodedLine<'_>,
    details: impl Iterator<Item = Option<print::Answer<'a>>>,
) -> io::Result<()> {
    for text in decoded.text.split('\n') {
        line(printer, text)?;
    }
    let (log_line, answers) = (decoded.number, &decoded.answers);
    for ((frame, answer), details) in answers.iter().zip(details) {
        if printer.format == Format::Json {
            json(printer, log_line, frame, answer, details.as_ref())?;
            continue;
        }
        let heading = (answers.len() > 1).then(|| format!("{}:", frame.text));
        let note = answer.note.as_ref().map(|note| format!("({note})"));
        // Text has no columns, so chains that differ only in those are shown once.
        let mut seen = HashSet::new();
        let mut chains = answer.chains();
        chains.retain(|&chain| seen.insert(printer.candidates([chain].into_iter())));
        let chains = match &details {
            Some(details) => printer.lines(details),
            None => printer.candidates(chains.into_iter()),
        };
        for line in heading.into_iter().chain(note).chain(chains) {
            writeln!(printer.out, "{INDENT}{}", Escaped(line))?;
        }
    }
    Ok(())
}

fn json(
    printer: &mut Printer<impl Write>,
    log_line: usize,
    frame: &LogFrame,
    answer: &Answer<'_>,
    details: Option<&print::Answer<'_>>,
) -> io::Result<()> {
    let chains = match details {
        Some(details) => printer.json_chains(details),
        None => (answer.chains().into_iter())
            .map(|frames| printer.shown(frames).iter().map(JsonFrame::from).collect())
            .collect(),
    };
    let mut chains = chains.into_iter();
    let (at, exact, candidates) = (&frame.location, answer.is_exact(), &answer.candidates);
    let covered = candidates
        .iter()
        .find(|candidate| !candidate.chain.frames().is_empty());
    let json = JsonAnswer {
        access: details.and_then(|details| Some(&details.access.as_ref()?.json)),
        log_line,
        text: &frame.text,
        symbol: &at.symbol,
        offset: at.offset,
        size: at.size,
        module: at.module.as_deref(),
        return_address: answer.is_return,
        reliable: frame.is_reliable,
        status: answer.outcome,
        note: answer.note.as_deref(),
        address: covered.or(candidates.first()).map(json_address),
        exact,
        frames: chains.next().unwrap_or_default(),
        alternatives: (!exact).then(|| chains.collect()),
        candidates: (candidates.len() > 1).then(|| candidates.iter().map(json_address).collect()),
    };
    printer.json_line(&json)
}
