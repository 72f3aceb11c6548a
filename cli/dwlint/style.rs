//! The colours and the line width of text output.

use std::io;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use opdwarf_linter::Severity;

pub const WIDTH: usize = 100;

/// The style, or no style if standard output takes no colour. anstream obeys `NO_COLOR`.
fn styled(style: Style) -> Style {
    static IS_COLOURED: LazyLock<bool> = LazyLock::new(|| {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    });
    if *IS_COLOURED { style } else { Style::new() }
}

pub fn bold() -> Style {
    styled(Style::new().bold())
}

pub fn frame() -> Style {
    styled(AnsiColor::Blue.on_default().bold())
}

pub fn of(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    styled(colour.on_default().bold())
}

/// Wraps text at `WIDTH`. The first line starts with `lead`, and the others are indented as far.
pub fn wrap(text: &str, lead: &str) -> String {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}
