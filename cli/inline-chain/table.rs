//! Prints the operations that `--list` and `--line` find, one to a line.

use std::collections::HashSet;
use std::io::{self, BufWriter, StdoutLock, Write};

use opdwarf::terminal::{column_width, complain};
use opdwarf_reader::{Chain, Frame};
use opdwarf_text::Escaped;

use crate::print::{Answer, Printer};
use crate::settings::{Format, Settings};

/// The widest column of operations' texts, so that one long text does not push every chain off the
/// screen.
const MAX_TEXT_WIDTH: usize = 40;

/// Standard output, as a series of tables.
pub struct Tables {
    printer: Printer<BufWriter<StdoutLock<'static>>>,
    /// The warnings that were already printed.
    warned: HashSet<String>,
    /// Whether no operation has been printed yet.
    pub is_empty: bool,
}

impl Tables {
    pub fn new(settings: &Settings) -> Self {
        Self {
            printer: Printer {
                out: BufWriter::new(io::stdout().lock()),
                format: settings.format,
                no_inlines: settings.no_inlines,
                is_stream: false,
            },
            warned: HashSet::new(),
            is_empty: true,
        }
    }

    /// Prints one table. In text, `cells` gives the columns before an operation's text, and a column
    /// that is empty throughout is left out.
    pub fn print<const N: usize>(
        &mut self,
        heading: Option<&str>,
        answers: &[Answer<'_>],
        cells: impl Fn(&Answer<'_>) -> [String; N],
    ) -> io::Result<()> {
        if answers.is_empty() {
            return Ok(());
        }
        answers.iter().for_each(|answer| self.warn(answer));
        let is_first = std::mem::replace(&mut self.is_empty, false);
        if self.printer.format == Format::Json {
            return (answers.iter()).try_for_each(|answer| self.printer.json(answer, 1));
        }
        if let Some(heading) = heading {
            let gap = if is_first { "" } else { "\n" };
            writeln!(self.printer.out, "{gap}{}:", Escaped(heading))?;
        }
        let row = |answer: &Answer<'_>| {
            let text = answer.code.as_ref().and_then(|code| code.text.clone());
            let cells = cells(answer).into_iter().chain([text.unwrap_or_default()]);
            Vec::from_iter(cells.map(|cell| Escaped(cell).to_string()))
        };
        let rows = Vec::from_iter(answers.iter().map(row));
        let widths = Vec::from_iter((0..=N).map(|column| {
            let limit = if column == N {
                MAX_TEXT_WIDTH
            } else {
                usize::MAX
            };
            column_width(
                rows.iter()
                    .map(|row| row[column].chars().count().min(limit)),
            )
        }));
        for (answer, row) in answers.iter().zip(&rows) {
            for (cell, &width) in row.iter().zip(&widths) {
                if width > 0 || !cell.is_empty() {
                    write!(self.printer.out, "{cell:width$}  ")?;
                }
            }
            let chain = one_line(&answer.chain, self.printer.no_inlines);
            writeln!(self.printer.out, "{}", Escaped(chain))?;
            for line in answer.access.iter().flat_map(|access| &access.lines) {
                writeln!(self.printer.out, "    {}", Escaped(line))?;
            }
            if !answer.variables.is_empty() {
                for line in self.printer.lines(answer) {
                    writeln!(self.printer.out, "    {}", Escaped(line))?;
                }
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.printer.out.flush()
    }

    fn warn(&mut self, answer: &Answer<'_>) {
        let doubts = answer.chain.doubts().iter().map(ToString::to_string);
        let frames = answer.variables.iter().flatten();
        for warning in doubts.chain(frames.flat_map(|frame| frame.warnings.iter().cloned())) {
            if self.warned.insert(warning.clone()) {
                complain(format_args!(
                    "warning: at {}, {warning}",
                    answer.chain.address()
                ));
            }
        }
    }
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
