//! Collects a file's mistakes, and shows each at its place in the text.

use std::fmt;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

/// How many bytes of a long line are shown on each side of a mistake, and of the mistake itself.
const CONTEXT: usize = 120;
/// Suggestions stop after comparing this many pairs of characters, so that a model with thousands
/// of wrong names is still refused quickly.
const SUGGESTION_WORK: usize = 50_000_000;

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The number of bytes.
    pub length: u32,
}

impl Span {
    /// The span of `length` bytes from the offset `start`.
    pub fn new(start: usize, length: usize) -> Self {
        // `MAX_BYTES` keeps both small.
        Self {
            start: start as u32,
            length: length as u32,
        }
    }

    /// The span as a range for indexing the text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// A mistake that has been reported, but does not yet have its line and excerpt.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PendingMistake {
    span: Span,
    message: String,
    help: Option<String>,
}

impl PendingMistake {
    /// Adds advice on how to correct the mistake.
    pub fn help(&mut self, help: impl Into<String>) {
        self.help = Some(help.into());
    }

    /// Returns None, so that a function can report a mistake and fail in one expression.
    pub fn none<T>(&mut self) -> Option<T> {
        None
    }
}

/// Collects the mistakes of one file while it is decoded and checked.
#[derive(Default)]
pub struct Mistakes {
    found: Vec<PendingMistake>,
    /// The mistakes in other files that this file names.
    elsewhere: Vec<Mistake>,
    suggestion_work: usize,
}

impl Mistakes {
    /// Reports a mistake in the text at `span`.
    pub fn add(&mut self, span: Span, message: impl Into<String>) -> &mut PendingMistake {
        let index = self.found.len();
        self.found.push(PendingMistake {
            span,
            message: message.into(),
            help: None,
        });
        &mut self.found[index]
    }

    /// The number of mistakes so far, including those of other files.
    pub fn count(&self) -> usize {
        self.found.len() + self.elsewhere.len()
    }

    /// Whether no mistake has been reported.
    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// Adds the mistakes of another file that this file names, such as a proposal.
    pub fn include(&mut self, elsewhere: Vec<Mistake>) {
        self.elsewhere.extend(elsewhere);
    }

    /// Reports a name that is none of `known`, and returns the one that was probably meant.
    /// If no known name is near, `otherwise` gives the advice.
    pub fn unknown<'k>(
        &mut self,
        span: Span,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'k str> + Clone,
        otherwise: impl FnOnce() -> String,
    ) -> Option<&'k str> {
        let lower = name.to_lowercase();
        let affordable = known.take_while(|candidate| {
            let work = (name.len() + 8).saturating_mul(candidate.len() + 8);
            self.suggestion_work = self.suggestion_work.saturating_add(work);
            self.suggestion_work < SUGGESTION_WORK
        });
        let nearest = affordable
            .map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known))
            .filter(|&(distance, _)| distance <= name.len().div_ceil(3))
            .min()
            .map(|(_, known)| known);
        let help = nearest.map_or_else(otherwise, |known| format!("did you mean `{known}`?"));
        self.add(span, format!("unknown {what} `{name}`"))
            .help(help);
        nearest
    }

    pub(crate) fn locate(mut self, name: &str, text: &str) -> Vec<Mistake> {
        // An anchor's mistake is met again at each of its aliases.
        self.found.sort();
        self.found.dedup();
        let name = printable(name);
        let (mut scanned, mut line, mut column) = (0, 0, 0);
        let mistakes = self.found.into_iter().map(|found| {
            let start = boundary(text, found.span.range().start);
            for (i, c) in text[scanned..start].char_indices() {
                match c {
                    '\r' if text[scanned + i..].starts_with("\r\n") => {}
                    '\n' | '\r' => (line, column) = (line + 1, 0),
                    _ => column += 1,
                }
            }
            scanned = start;
            Mistake {
                message: printable(&found.message),
                help: found.help.as_deref().map(printable),
                excerpt: Excerpt::new(&name, text, start..found.span.range().end, line, column),
            }
        });
        self.elsewhere.extend(mistakes);
        self.elsewhere
    }
}

/// One mistake in a model or proposal. It is a miette diagnostic, and safe to print on a terminal.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    message: String,
    help: Option<String>,
    excerpt: Excerpt,
}

impl Mistake {
    /// The offending scalar's line, counted from 1.
    pub fn line(&self) -> usize {
        self.excerpt.line + 1
    }

    /// The offending scalar's column in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.excerpt.column + 1
    }
}

impl miette::Diagnostic for Mistake {
    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::new_primary_with_span(None, self.excerpt.marked);
        Some(Box::new(std::iter::once(label)))
    }
}

/// The line around a mistake. Given the whole model, miette would scan it once a mistake, and
/// print a line of any length with its control characters.
#[derive(Debug)]
struct Excerpt {
    name: String,
    text: String,
    marked: SourceSpan,
    line: usize,
    column: usize,
}

impl Excerpt {
    fn new(
        name: &str,
        text: &str,
        span: std::ops::Range<usize>,
        line: usize,
        column: usize,
    ) -> Self {
        const BREAKS: [char; 2] = ['\n', '\r'];
        let before = &text[boundary(text, span.start.saturating_sub(CONTEXT))..span.start];
        let before = printable(before.rsplit(BREAKS).next().unwrap_or_default());
        let rest = &text[span.start..boundary(text, span.start + 2 * CONTEXT)];
        let rest = rest.split(BREAKS).next().unwrap_or_default();
        let (marked, after) = rest.split_at(boundary(rest, span.len().min(CONTEXT)));
        let (marked, after) = (printable(marked), printable(after));
        Self {
            name: name.to_owned(),
            marked: (before.len(), marked.len()).into(),
            // The space gives a mistake at the line's end something to point at.
            text: format!("{before}{marked}{after} "),
            line,
            column,
        }
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, bytes) = (self.name.clone(), self.text.as_bytes());
        let whole = (0, bytes.len()).into();
        let contents = MietteSpanContents::new_named(name, bytes, whole, self.line, self.column, 1);
        Ok(Box::new(contents))
    }
}

/// The character boundary at or before `index`.
fn boundary(text: &str, index: usize) -> usize {
    (0..=index.min(text.len()))
        .rfind(|&i| text.is_char_boundary(i))
        .unwrap_or(0)
}

fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\\' | '\'' | '"' => c.to_string(),
        '\t' => " ".to_owned(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(shown).collect()
}
