//! Finds the frames in a message: `symbol+0x2d/0x5c [module]`, and its older forms.

use std::ops::Range;

use crate::identity::known_id;
use crate::patterns::patterns;

patterns! {
    /// `__sprint_symbol` in Linux. Hexagon has spaces around the plus, and x86-64 printed
    /// `{symbol+45}` up to Linux 2.6.17.
    FRAME = r"([A-Za-z_.$][\w.$]*)(?:(?:\+| \+ )0x([0-9a-f]{1,16})\b(?:/0x([0-9a-f]{1,16})\b)?|\+(\d{1,9})\})",
        r"(?:\s+\[([\w-]+)(?: ([0-9a-f]{40}))?\])?";
    /// A module's name that a mail program wrapped to a line of its own.
    WRAPPED_MODULE = r"^[>|\s]*\[([A-Za-z0-9][\w-]*)(?: ([0-9a-f]{40}))?\]$";
}

/// An address as the kernel prints it: `symbol+0x2d/0x5c [module]`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SymbolOffset {
    /// The name of the symbol that contains the address.
    pub symbol: String,
    /// The address's distance in bytes from the symbol.
    pub offset: u64,
    /// The symbol's size in the running kernel, if it is printed.
    pub size: Option<u64>,
    /// The module that has the symbol, or None for the kernel itself.
    pub module: Option<String>,
}

/// The text of one frame in a message.
pub struct FrameMatch {
    /// The frame's byte range in the message.
    pub span: Range<usize>,
    pub location: SymbolOffset,
    /// The module's build id.
    pub build_id: Option<String>,
}

fn hex(digits: regex_lite::Match<'_>) -> Option<u64> {
    u64::from_str_radix(digits.as_str(), 16).ok()
}

/// Whether the word is an address as `%p` prints one.
fn is_address(word: &str) -> bool {
    matches!(word.len(), 8 | 16) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The module in `:module:symbol`, which x86-64 printed up to Linux 2.6.26.
fn module_before(before: &str) -> Option<&str> {
    let before = before.strip_suffix(':')?;
    let rest = before.trim_end_matches(is_in_name);
    let module = &before[rest.len()..];
    (!module.is_empty() && (rest.ends_with(" :") || rest.ends_with("{:"))).then_some(module)
}

/// Finds a message's frames, from left to right.
pub fn find(message: &str) -> Vec<FrameMatch> {
    let mut frames = Vec::new();
    if !message.contains('+') {
        return frames;
    }
    for found in FRAME.captures_iter(message) {
        let (Some(whole), Some(name)) = (found.get(0), found.get(1)) else {
            continue;
        };
        let (mut span, mut symbol) = (whole.range(), name.as_str());
        let mut before = &message[..span.start];
        let mut module = found.get(5).map(|name| name.as_str());
        if let Some(bracketed) = found.get(5).filter(|name| is_address(name.as_str())) {
            span.end = message[..bracketed.start() - 1].trim_end().len();
            module = None;
        }
        if let Some(name) = module_before(before) {
            span.start -= name.len() + "::".len();
            before = &message[..span.start];
            module = Some(name);
        }
        let is_decimal = found.get(4).is_some();
        let is_spaced = message[name.end()..].starts_with(' ');
        if (is_decimal && !before.ends_with('{')) || (is_spaced && !before.ends_with(": ")) {
            continue;
        }
        // glibc's `backtrace_symbols` prints `libc.so.6(abort+0xd3)[0x7f12]`, and a journal has that too.
        let after = &message[whole.end()..];
        let is_from_program = found.get(3).is_none()
            && before.ends_with('(')
            && (after.starts_with(")[0x") || after.starts_with(") [0x"));
        if is_from_program {
            continue;
        }
        // kernel/async.c joins a number to the name: `calling  12_symbol`.
        if before.ends_with(|last: char| last.is_ascii_digit())
            && (before.starts_with("calling ") || before.starts_with("initcall "))
            && let Some(rest) = symbol.strip_prefix('_')
        {
            (symbol, span.start) = (rest, span.start + 1);
        }
        let decimal = found.get(4).and_then(|digits| digits.as_str().parse().ok());
        span.end -= usize::from(message[..span.end].ends_with('}'));
        frames.push(FrameMatch {
            span,
            location: SymbolOffset {
                symbol: symbol.to_owned(),
                offset: found.get(2).and_then(hex).or(decimal).unwrap_or(0),
                size: found.get(3).and_then(hex),
                module: module.map(str::to_owned),
            },
            build_id: found.get(6).and_then(|id| known_id(id.as_str())),
        });
    }
    frames
}

/// The address in the running kernel that the text before a frame ends in.
pub fn address_before(before: &str) -> Option<u64> {
    let before = before.trim_end_matches([' ', '?', '(', '{', ']', '>']);
    let digits = &before[before.trim_end_matches(is_in_name).len()..];
    let digits = digits.strip_prefix("0x").unwrap_or(digits);
    is_address(digits).then(|| u64::from_str_radix(digits, 16).ok())?
}

/// A module's name and build id, if they are all that the line has.
pub fn wrapped_module(line: &str) -> Option<(String, Option<String>)> {
    let found = WRAPPED_MODULE.captures(line)?;
    let build_id = found.get(2).and_then(|id| known_id(id.as_str()));
    Some((found[1].to_owned(), build_id))
}
