//! Prints answers as text or JSON.

use std::fmt;
use std::io::{self, Write};

use opdwarf_reader::{Chain, Frame};
use opdwarf_text::Escaped;
use opdwarf_variables::FrameVariables;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use crate::settings::Format;
use crate::{access, vars};

/// All that is printed for one slot or view.
pub struct Answer<'a> {
    pub chain: Chain<'a>,
    /// The variables of the chain's frames, and then those of each alternative's. Empty without
    /// `--vars`.
    pub variables: Vec<Vec<FrameVariables>>,
    pub access: Option<access::Answer>,
    /// Only for `--list` and `--line`.
    pub code: Option<Code>,
}

/// What `--list` and `--line` say of an operation, besides its chain.
#[derive(Serialize, JsonSchema)]
pub struct Code {
    /// The archive's member, as `lib.a(x.o)`. Only where a whole archive is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// The bundle's size in bytes, or else the distance to the next row or scope. Only with `--list` and `--line`.
    pub size: u64,
    /// The operation's assembly text, if the file has it. Only with `--list` and `--line`.
    pub text: Option<String>,
    /// Whether the line table recommends the place for a breakpoint. Only with `--line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_stmt: Option<bool>,
    /// Which inlined copy or out-of-line function has the place, from 1. Only with `--line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<usize>,
}

impl<'a> Answer<'a> {
    /// An answer that has only the chain.
    pub fn new(chain: Chain<'a>) -> Self {
        Self {
            chain,
            variables: Vec::new(),
            access: None,
            code: None,
        }
    }

    /// Gives `emit` each line of the answer's text.
    fn each_line(&self, no_inlines: bool, mut emit: impl FnMut(fmt::Arguments<'_>)) {
        each_frame_line(self.candidates(), no_inlines, &mut emit);
        for doubt in self.chain.doubts() {
            emit(format_args!("inexact: {doubt}"));
        }
        for line in self.access.iter().flat_map(|access| &access.lines) {
            emit(format_args!("{line}"));
        }
    }

    /// The chain's frames, and then each alternative's.
    fn candidates(&self) -> impl Iterator<Item = (&[Frame], &[FrameVariables])> {
        let variables = self.variables.iter().map(Vec::as_slice);
        let frames = std::iter::once(self.chain.frames()).chain(self.chain.alternatives());
        frames.zip(variables.chain(std::iter::repeat(&[][..])))
    }
}

pub struct Printer<W> {
    pub out: W,
    pub format: Format,
    pub no_inlines: bool,
    /// Queries come from a program that must get an answer to each, and see where it ends.
    pub is_stream: bool,
}

/// One operation or location view, with its chain of inlined calls.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "inline-chain answer")]
struct JsonChain<'c> {
    /// The address, or the offset in `section`, in hexadecimal.
    pc: String,
    /// Only in an object or module.
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'c str>,
    /// The slot in the bundle.
    op_index: u8,
    /// How many lines answer this query, if that is more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    slots: Option<usize>,
    /// The location view.
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<usize>,
    /// How many views the address has.
    #[serde(skip_serializing_if = "Option::is_none")]
    views: Option<usize>,
    /// False if the chain may be wrong or ambiguous.
    exact: bool,
    /// Innermost first.
    frames: Vec<JsonFrame<'c>>,
    /// The other chains that the DWARF allows. Only where `exact` is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    alternatives: Option<Vec<Vec<JsonFrame<'c>>>>,
    /// Why the chain is inexact, as sentences for people.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<String>,
    #[serde(flatten)]
    code: Option<&'c Code>,
    #[serde(flatten)]
    #[schemars(skip)]
    access: Option<&'c access::Json>,
}

/// A function, with the operation's position in the innermost frame and the call's in the others.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Frame")]
pub struct JsonFrame<'c> {
    function: Option<&'c str>,
    file: Option<&'c str>,
    line: u64,
    column: u64,
    #[serde(flatten)]
    variables: Option<vars::Json<'c>>,
}

impl<'c> From<&'c Frame> for JsonFrame<'c> {
    fn from(frame: &'c Frame) -> Self {
        Self {
            function: frame.function(),
            file: frame.file(),
            line: frame.line(),
            column: frame.column(),
            variables: None,
        }
    }
}

#[derive(Serialize)]
struct JsonFailure<'c> {
    query: &'c str,
    error: &'c str,
    exact: bool,
    frames: [(); 0],
}

/// Prints the JSON Schema of an answer.
pub fn schema() -> io::Result<()> {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let schema = generator.into_root_schema_for::<JsonChain<'_>>();
    writeln!(io::stdout(), "{:#}", schema.as_value())
}

/// Why the chain is inexact, for people.
pub fn doubts(chain: &Chain<'_>) -> Vec<String> {
    chain.doubts().iter().map(ToString::to_string).collect()
}

impl<W: Write> Printer<W> {
    pub fn answer(&mut self, answers: &[Answer<'_>]) -> io::Result<()> {
        let is_empty = |answer: &Answer<'_>| answer.chain.frames().is_empty();
        match self.format {
            Format::Json => answers
                .iter()
                .try_for_each(|answer| self.json(answer, answers.len())),
            Format::Text if self.is_stream => self.text(answers).and_then(|()| writeln!(self.out)),
            Format::Text if answers.iter().all(is_empty) => Ok(()),
            Format::Text => self.text(answers),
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

    /// The frames to print, which with `--no-inlines` is only the innermost.
    pub fn shown<'c>(&self, frames: &'c [Frame]) -> &'c [Frame] {
        if self.no_inlines {
            &frames[..frames.len().min(1)]
        } else {
            frames
        }
    }

    /// The frames of an answer's chain and then of each alternative, with their variables.
    pub fn json_chains<'c>(&self, answer: &'c Answer<'_>) -> Vec<Vec<JsonFrame<'c>>> {
        let frames = |(frames, variables): (&'c [Frame], &'c [FrameVariables])| {
            let frame = |(depth, frame): (usize, &'c Frame)| JsonFrame {
                variables: variables.get(depth).map(vars::json),
                ..frame.into()
            };
            self.shown(frames).iter().enumerate().map(frame).collect()
        };
        answer.candidates().map(frames).collect()
    }

    /// Prints one of the `slots` objects that answer a query.
    pub fn json(&mut self, answer: &Answer<'_>, slots: usize) -> io::Result<()> {
        let (chain, mut candidates) = (&answer.chain, self.json_chains(answer).into_iter());
        let json = JsonChain {
            pc: format!("{:#x}", chain.address().value()),
            section: chain.address().section(),
            op_index: chain.op_index(),
            slots: (slots > 1 && chain.view().is_none()).then_some(slots),
            view: chain.view(),
            views: chain.view_count(),
            exact: chain.is_exact(),
            frames: candidates.next().unwrap_or_default(),
            alternatives: (!chain.is_exact()).then(|| candidates.collect()),
            doubts: doubts(chain),
            code: answer.code.as_ref(),
            access: answer.access.as_ref().map(|access| &access.json),
        };
        self.json_line(&json)
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, value)?;
        writeln!(self.out)
    }

    /// Slots or views go one under another, and neighbours with the same chain go together.
    fn text(&mut self, answers: &[Answer<'_>]) -> io::Result<()> {
        if let [answer] = answers {
            let mut written = Ok(());
            answer.each_line(self.no_inlines, |line| {
                if written.is_ok() {
                    written = writeln!(self.out, "{}", Escaped(line));
                }
            });
            return written;
        }
        let noun = if answers[0].chain.view().is_some() {
            "view"
        } else {
            "op"
        };
        let number = |chain: &Chain<'_>| chain.view().unwrap_or(chain.op_index().into());
        let slots: Vec<(usize, Vec<String>)> = answers
            .iter()
            .map(|answer| (number(&answer.chain), self.lines(answer)))
            .collect();
        let groups: Vec<(String, &[String])> = slots
            .chunk_by(|a, b| a.1 == b.1)
            .map(|group| match group {
                [(first, lines), .., (last, _)] => (format!("{noun} {first}-{last}  "), &lines[..]),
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

    /// The lines of an answer's text.
    pub fn lines(&self, answer: &Answer<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        answer.each_line(self.no_inlines, |line| lines.push(line.to_string()));
        lines
    }

    /// The lines of text for a chain and then its alternatives.
    pub fn candidates<'c>(&self, all: impl Iterator<Item = &'c [Frame]>) -> Vec<String> {
        let (all, mut lines) = (all.map(|frames| (frames, &[][..])), Vec::new());
        each_frame_line(all, self.no_inlines, |line| lines.push(line.to_string()));
        lines
    }
}

/// Gives `emit` the line of each frame of a chain and of its alternatives, and those of its variables.
fn each_frame_line<'c>(
    all: impl Iterator<Item = (&'c [Frame], &'c [FrameVariables])>,
    no_inlines: bool,
    mut emit: impl FnMut(fmt::Arguments<'_>),
) {
    for (index, (frames, variables)) in all.enumerate() {
        let (lead, indent) = if index == 0 { ("", "") } else { ("or ", "   ") };
        if frames.is_empty() {
            emit(format_args!("??"));
        }
        for (depth, frame) in frames.iter().enumerate() {
            match (depth, no_inlines) {
                (0, true) => emit(format_args!(
                    "{lead}{}:{}",
                    frame.file().unwrap_or("??"),
                    frame.line()
                )),
                (0, false) => emit(format_args!("{lead}{frame}")),
                (_, true) => break,
                (_, false) => emit(format_args!("{indent}inlined @ {frame}")),
            }
            for row in variables.get(depth).map(vars::lines).into_iter().flatten() {
                emit(format_args!("{indent}    {row}"));
            }
        }
    }
}
