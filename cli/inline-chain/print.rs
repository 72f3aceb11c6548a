//! Prints answers as text or JSON.

use std::io::{self, Write};

use opdwarf_reader::{Chain, Frame};
use serde::Serialize;

use crate::terminal::Escaped;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object a line for each slot or view
    Json,
}

pub struct Printer<W> {
    pub out: W,
    pub format: Format,
    pub no_inlines: bool,
    /// Queries come from a program that must get an answer to each, and see where it ends.
    pub is_stream: bool,
}

#[derive(Serialize)]
struct JsonChain<'c> {
    pc: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'c str>,
    op_index: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    slots: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    views: Option<usize>,
    exact: bool,
    frames: Vec<JsonFrame<'c>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alternatives: Option<Vec<Vec<JsonFrame<'c>>>>,
}

#[derive(Serialize)]
struct JsonFrame<'c> {
    function: Option<&'c str>,
    file: Option<&'c str>,
    line: u64,
    column: u64,
}

#[derive(Serialize)]
struct JsonFailure<'c> {
    query: &'c str,
    error: &'c str,
    exact: bool,
    frames: [(); 0],
}

impl<W: Write> Printer<W> {
    pub fn answer(&mut self, chains: &[Chain<'_>]) -> io::Result<()> {
        match self.format {
            Format::Json => chains
                .iter()
                .try_for_each(|chain| self.json(chain, chains.len())),
            Format::Text if self.is_stream => self.text(chains).and_then(|()| writeln!(self.out)),
            Format::Text if chains.iter().all(|chain| chain.frames().is_empty()) => Ok(()),
            Format::Text => self.text(chains),
        }
    }

    pub fn failure(&mut self, query: &str, error: &str) -> io::Result<()> {
        match self.format {
            _ if !self.is_stream => Ok(()),
            Format::Text => writeln!(self.out, "??\n"),
            Format::Json => self.json_line(&JsonFailure {
                query,
                error,
                exact: false,
                frames: [],
            }),
        }
    }

    fn shown<'c>(&self, frames: &'c [Frame]) -> &'c [Frame] {
        if self.no_inlines {
            &frames[..frames.len().min(1)]
        } else {
            frames
        }
    }

    fn json<'c>(&mut self, chain: &'c Chain<'_>, slots: usize) -> io::Result<()> {
        let frame = |frame: &'c Frame| JsonFrame {
            function: frame.function(),
            file: frame.file(),
            line: frame.line(),
            column: frame.column(),
        };
        let frames = |frames: &'c [Frame]| self.shown(frames).iter().map(frame).collect();
        let json = JsonChain {
            pc: format!("{:#x}", chain.address().value()),
            section: chain.address().section(),
            op_index: chain.op_index(),
            slots: (slots > 1 && chain.view().is_none()).then_some(slots),
            view: chain.view(),
            views: chain.view_count(),
            exact: chain.is_exact(),
            frames: frames(chain.frames()),
            alternatives: (!chain.is_exact()).then(|| chain.alternatives().map(frames).collect()),
        };
        self.json_line(&json)
    }

    fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, value)?;
        writeln!(self.out)
    }

    /// Slots or views go one under another, and neighbours with the same chain go together.
    fn text(&mut self, chains: &[Chain<'_>]) -> io::Result<()> {
        let noun = if chains[0].view().is_some() {
            "view"
        } else {
            "op"
        };
        let number = |chain: &Chain<'_>| chain.view().unwrap_or(chain.op_index().into());
        let slots: Vec<(usize, Vec<String>)> = chains
            .iter()
            .map(|chain| (number(chain), self.lines(chain)))
            .collect();
        let groups: Vec<(String, &[String])> = slots
            .chunk_by(|a, b| a.1 == b.1)
            .map(|group| match group {
                [(first, lines), .., (last, _)] => (format!("{noun} {first}-{last}  "), &lines[..]),
                _ if chains.len() == 1 => (String::new(), &group[0].1[..]),
                _ => (format!("{noun} {}  ", group[0].0), &group[0].1[..]),
            })
            .collect();
        let width = groups
            .iter()
            .map(|(heading, _)| heading.len())
            .max()
            .unwrap_or(0);
        for (mut heading, lines) in groups {
            for line in lines {
                writeln!(
                    self.out,
                    "{:width$}{}",
                    std::mem::take(&mut heading),
                    Escaped(line)
                )?;
            }
        }
        Ok(())
    }

    fn lines(&self, chain: &Chain<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        for frames in [chain.frames()].into_iter().chain(chain.alternatives()) {
            let lead = if lines.is_empty() { "" } else { "or " };
            match frames {
                [] => lines.push("??".to_owned()),
                [first, ..] if self.no_inlines => lines.push(format!(
                    "{lead}{}:{}",
                    first.file().unwrap_or("??"),
                    first.line()
                )),
                [first, callers @ ..] => {
                    lines.push(format!("{lead}{first}"));
                    let indent = lead.len();
                    lines.extend(
                        callers
                            .iter()
                            .map(|frame| format!("{:indent$}inlined @ {frame}", "")),
                    );
                }
            }
        }
        lines
    }
}
