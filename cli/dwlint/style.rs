//! Colours, widths and numbers in text.

use std::io;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use opdwarf_linter::Severity;

pub const WIDTH: usize = 100;

/// For standard output. anstream obeys `NO_COLOR`.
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

/// Starts with `lead`, and indents the other lines as far.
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

/// Ends it with `...` if it has more characters than this.
pub fn clip(mut text: String, width: usize) -> String {
    if text.chars().nth(width).is_some() {
        text = text.chars().take(width.saturating_sub(3)).collect();
        text += "...";
    }
    text
}

/// `1 file`, `2 files`
pub fn counted(count: impl TryInto<u64>, noun: impl std::fmt::Display) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
