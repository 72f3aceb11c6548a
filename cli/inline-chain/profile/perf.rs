//! The lines that `perf script` prints.

use super::samples::hex;

/// perf prints an address in this many columns, after a space or, in a call graph, a tab.
const WIDTH: usize = 16;

/// `IP [SYMBOL] [(DSO)]`
pub struct Ip<'t> {
    pub value: u64,
    pub dso: Option<&'t str>,
    /// perf's own frame for an inlined call, which repeats the address of the frame after it.
    pub is_inlined: bool,
}

impl<'t> Ip<'t> {
    /// A frame of a call graph.
    pub fn frame(line: &'t str) -> Option<Self> {
        Self::column(line.strip_prefix('\t')?)
    }

    /// A sample without a call graph, alone or after fields that end in a colon, as an event does.
    pub fn sample(line: &'t str) -> Option<Self> {
        let after_colons = line.match_indices(":  ").map(|(at, _)| &line[at + 2..]);
        let mut starts = [line].into_iter().chain(after_colons);
        starts.find_map(|rest| Self::column(rest.strip_prefix(' ')?))
    }

    fn column(text: &'t str) -> Option<Self> {
        let (digits, rest) = text.split_at_checked(WIDTH)?;
        // A slot or a count may follow an address that only happens to be as wide.
        let is_a_number = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit() || c == '-') && !word.contains('_')
        };
        let is_followed = rest.split_whitespace().next().is_some_and(is_a_number);
        if is_followed || !(rest.is_empty() || rest.starts_with(' ')) {
            return None;
        }
        let start = rest.rfind(" (/").max(rest.rfind(" (["));
        Some(Self {
            value: hex(digits.trim_start()).filter(|_| !digits.contains(['x', 'X']))?,
            dso: start.and_then(|start| rest[start + 2..].strip_suffix(')')),
            is_inlined: rest.ends_with(" (inlined)"),
        })
    }
}

/// `PERF_RECORD_MMAP2 PID/TID: [START(SIZE) @ OFFSET ...]: PROTECTION PATH`
pub struct Mmap<'t> {
    pub start: u64,
    pub size: u64,
    pub offset: u64,
    /// With `perf record --buildid-mmap`.
    pub build_id: Option<&'t str>,
    pub is_code: bool,
    pub path: &'t str,
}

impl<'t> Mmap<'t> {
    pub fn parse(event: &'t str) -> Option<Self> {
        let (place, rest) = event.split_once(": [")?.1.split_once("]: ")?;
        let (start, place) = place.split_once('(')?;
        let (size, place) = place.split_once(") @ ")?;
        let (offset, identity) = place.split_once(' ').unwrap_or((place, ""));
        let (protection, path) = rest.split_once(' ')?;
        Some(Self {
            start: hex(start)?,
            size: hex(size)?,
            offset: hex(offset)?,
            build_id: (identity.strip_prefix('<')).and_then(|id| id.strip_suffix('>')),
            is_code: protection.contains('x'),
            path,
        })
    }
}
