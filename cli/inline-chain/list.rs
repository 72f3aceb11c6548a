//! `inline-chain --list`: prints a function's operations with their chains.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};

use opdwarf::terminal::{Status, column_width, complain};
use opdwarf_reader::{Chain, Frame, Image, Listed};
use opdwarf_text::Escaped;
use serde::Serialize;

use crate::print::{JsonFrame, doubts};
use crate::settings::{Format, Settings};

/// The widest column of operations' texts, so that one long text does not push every chain off the
/// screen.
const MAX_TEXT_WIDTH: usize = 40;

#[derive(Serialize)]
struct JsonOperation<'c> {
    pc: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'c str>,
    size: u64,
    op_index: u8,
    text: Option<&'c str>,
    exact: bool,
    frames: Vec<JsonFrame<'c>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alternatives: Option<Vec<Vec<JsonFrame<'c>>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<String>,
}

pub fn run(name: &str, settings: &Settings, status: &mut Status) -> io::Result<()> {
    let Some(file) = settings.open(status) else {
        return Ok(());
    };
    let image = Image::new(&file);
    let bundles = match image
        .find_function(name)
        .and_then(|address| image.list(&address))
    {
        Ok(bundles) => bundles,
        Err(error) => {
            status.fail(error);
            return Ok(());
        }
    };
    let mut operations = bundles.iter().flat_map(|bundle| &bundle.operations);
    if operations.all(|(chain, _)| chain.frames().is_empty()) {
        complain(format_args!(
            "`{name}` is not covered by any function or line in the DWARF"
        ));
        *status = Status::Negative;
    }
    let mut warned = HashSet::new();
    for (chain, _) in bundles.iter().flat_map(|bundle| &bundle.operations) {
        for doubt in chain
            .doubts()
            .iter()
            .filter(|doubt| warned.insert(doubt.to_string()))
        {
            complain(format_args!("warning: at {}, {doubt}", chain.address()));
        }
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match settings.format {
        Format::Text => text(&mut out, &bundles, settings.no_inlines)?,
        Format::Json => json(&mut out, &bundles, settings.no_inlines)?,
    }
    out.flush()
}

fn json(out: &mut impl Write, bundles: &[Listed<'_>], no_inlines: bool) -> io::Result<()> {
    let depth = if no_inlines { 1 } else { usize::MAX };
    for bundle in bundles {
        for (chain, text) in &bundle.operations {
            let frames = |frames| {
                <[Frame]>::iter(frames)
                    .take(depth)
                    .map(JsonFrame::from)
                    .collect()
            };
            let operation = JsonOperation {
                pc: format!("{:#x}", bundle.address.value()),
                section: bundle.address.section(),
                size: bundle.size,
                op_index: chain.op_index(),
                text: text.as_deref(),
                exact: chain.is_exact(),
                frames: frames(chain.frames()),
                alternatives: (!chain.is_exact())
                    .then(|| chain.alternatives().map(frames).collect()),
                doubts: doubts(chain),
            };
            serde_json::to_writer(&mut *out, &operation)?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn text(out: &mut impl Write, bundles: &[Listed<'_>], no_inlines: bool) -> io::Result<()> {
    let operations = || bundles.iter().flat_map(|bundle| &bundle.operations);
    let addresses = bundles.iter().map(|bundle| escaped(&bundle.address));
    let address_width = column_width(addresses.map(|address| address.chars().count()));
    let texts = operations().filter_map(|(_, text)| text.as_ref().map(escaped));
    let text_width = column_width(texts.map(|text| text.chars().count().min(MAX_TEXT_WIDTH)));
    let slots = operations().filter_map(|(chain, _)| chain.op_index().checked_ilog10());
    let slot_width = column_width(slots.map(|log| log as usize + 1));
    for bundle in bundles {
        let mut address = escaped(&bundle.address);
        for (chain, text) in &bundle.operations {
            write!(out, "{:address_width$}  ", std::mem::take(&mut address))?;
            if slot_width > 0 {
                write!(out, "{:slot_width$}  ", chain.op_index())?;
            }
            if text_width > 0 {
                write!(
                    out,
                    "{:text_width$}  ",
                    escaped(text.as_deref().unwrap_or_default())
                )?;
            }
            writeln!(out, "{}", Escaped(one_line(chain, no_inlines)))?;
        }
    }
    Ok(())
}

fn escaped(text: impl std::fmt::Display) -> String {
    Escaped(text).to_string()
}

fn one_line(chain: &Chain<'_>, no_inlines: bool) -> String {
    let candidate = |frames: &[Frame]| match frames {
        [] => "??".to_owned(),
        [first, ..] if no_inlines => format!("{}:{}", first.file().unwrap_or("??"), first.line()),
        _ => Vec::from_iter(frames.iter().map(Frame::to_string)).join(" @ "),
    };
    let all = std::iter::once(chain.frames()).chain(chain.alternatives());
    let mark = if chain.is_exact() { "" } else { "  (inexact)" };
    Vec::from_iter(all.map(candidate)).join(" or ") + mark
}
