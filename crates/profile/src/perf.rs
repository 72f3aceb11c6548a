//! The lines that `perf script` prints.

use opdwarf_text::parse_hex;

/// perf prints an address in this many columns, after a space or, in a call graph, a tab.
const WIDTH: usize = 16;

/// `IP [SYMBOL[+OFFSET]] [(DSO)]`
pub struct PerfAddress<'t> {
    /// The fields before the address.
    pub header: &'t str,
    pub value: u64,
    pub symbol: Option<&'t str>,
    pub offset: Option<u64>,
    pub dso: Option<&'t str>,
    /// perf's own frame for an inlined call. It has the address of its function's frame, and no file.
    pub is_inlined: bool,
}

/// The text without its last `+0x2d`, and that number.
fn split_offset(text: &str) -> (&str, Option<u64>) {
    let split = text.rsplit_once("+0x");
    let split = split.and_then(|(rest, digits)| Some((rest, Some(parse_hex(digits)?))));
    split.unwrap_or((text, None))
}

/// The line without the fields that perf prints after a sample's place: registers, branches, the
/// instruction, and physical addresses.
fn without_later_fields(line: &str) -> &str {
    let labels = [" ABI:", " ilen:", " insn:"];
    let first = labels.iter().filter_map(|label| line.find(label)).min();
    let line = line[..first.unwrap_or(line.len())].trim_end();
    let dso = line.rfind(" (/").max(line.rfind(" (["));
    match dso.and_then(|start| Some(start + line[start..].rfind(") ")?)) {
        Some(close) if !line.ends_with(')') => &line[..=close],
        _ => line,
    }
}

/// The text without the file in parentheses that it ends in, and that file.
fn split_dso(text: &str) -> (&str, Option<&str>) {
    let Some(open) = text.strip_suffix(')') else {
        return (text, None);
    };
    // A C++ name may end in parentheses too, which then hold no path.
    let relative = || {
        open.rfind(" (")
            .filter(|&at| !open[at + 2..].contains([' ', '*', '&', ')']))
    };
    let Some(start) = open.rfind(" (/").max(open.rfind(" ([")).or_else(relative) else {
        return (text, None);
    };
    (&open[..start], Some(split_offset(&open[start + 2..]).0))
}

/// The address that fills perf's column at the start of the text, and what follows it.
fn column(text: &str) -> Option<(u64, &str)> {
    let (padded, rest) = text.split_at_checked(WIDTH)?;
    let digits = padded.trim_start_matches(' ');
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    // A slot or a count may follow an address that only happens to be as wide.
    let is_a_number = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
            && !word.contains('_')
    };
    let is_followed = rest.split_whitespace().next().is_some_and(is_a_number);
    if is_followed || !(rest.is_empty() || rest.starts_with(' ')) {
        return None;
    }
    Some((parse_hex(digits)?, rest))
}

impl<'t> PerfAddress<'t> {
    /// A frame of a call graph.
    pub fn frame(line: &'t str) -> Option<Self> {
        let (value, rest) = column(line.strip_prefix('\t')?)?;
        Some(Self::new("", value, rest))
    }

    /// A sample without a call graph. Other fields may come first, if one ends in a colon, as an event
    /// does, or if the line ends in a file. Among those may be the address of the data.
    pub fn sample(line: &'t str) -> Option<Self> {
        // A tracepoint's own text comes before the address, and may look like a later field.
        Self::last_in(without_later_fields(line)).or_else(|| Self::last_in(line))
    }

    fn last_in(line: &'t str) -> Option<Self> {
        let (fields, dso) = split_dso(line);
        let first_start = if dso.is_some() {
            Some(0)
        } else {
            fields.find(": ")
        };
        let starts = fields.rmatch_indices(' ').map(|(at, _)| at);
        let mut starts =
            starts.filter(|&at| at == 0 || first_start.is_some_and(|first| at > first));
        starts.find_map(|at| {
            let (value, rest) = column(&line[at + 1..])?;
            Some(Self::new(&line[..at], value, rest))
        })
    }

    fn new(header: &'t str, value: u64, rest: &'t str) -> Self {
        let inlined = rest.strip_suffix(" (inlined)");
        let (symbol, dso) = inlined.map_or_else(|| split_dso(rest), |symbol| (symbol, None));
        let (symbol, offset) = split_offset(symbol.trim());
        // perf has `[unknown]` or `[0x1234]` where it knows no symbol.
        let is_named = !symbol.is_empty() && !symbol.starts_with('[');
        Self {
            header,
            value,
            symbol: is_named.then_some(symbol),
            offset,
            dso,
            is_inlined: inlined.is_some(),
        }
    }
}

/// `COMMAND [PID/]TID [[CPU]] TIME: [PERIOD] EVENT:`, of which any field may be missing.
#[derive(Default)]
pub struct SampleHeader<'t> {
    /// The process or, where perf prints only that, the thread.
    pub task: Option<u32>,
    /// Without modifiers, and without the kind of core that a hybrid processor adds.
    pub event: Option<&'t str>,
}

impl<'t> SampleHeader<'t> {
    pub fn parse(text: &'t str) -> Self {
        let words: Vec<&str> = text.split_whitespace().collect();
        let is_time = |word: &&str| {
            let seconds = word.strip_suffix(':');
            seconds.is_some_and(|seconds| seconds.contains('.') && seconds.parse::<f64>().is_ok())
        };
        let time = words.iter().position(is_time);
        let ids = match time {
            Some(time) => words[..time].iter().rfind(|word| !word.starts_with('[')),
            None => words.iter().find(|word| word.contains('/')),
        };
        let after_time = &words[time.map_or(0, |time| time + 1)..];
        Self {
            task: ids.and_then(|ids| ids.split('/').next()?.parse().ok()),
            event: after_time
                .iter()
                .find_map(|word| word.strip_suffix(':'))
                .map(event_name),
        }
    }
}

/// `cycles` for `cycles:ppp` or `cpu_atom/cycles/P`.
pub fn event_name(event: &str) -> &str {
    let is_modifier = |text: &str| text.chars().all(|letter| "ukhIGHpPSDWeb".contains(letter));
    let hybrid = event
        .strip_prefix("cpu_core/")
        .or(event.strip_prefix("cpu_atom/"));
    let event = hybrid.map_or(event, |rest| rest.split('/').next().unwrap_or(rest));
    match event.rsplit_once(':') {
        Some((name, modifiers)) if is_modifier(modifiers) => name,
        _ => event,
    }
}

/// `PERF_RECORD_MMAP2 PID/TID: [START(SIZE) @ OFFSET ...]: PROTECTION PATH`
pub struct Mmap<'t> {
    /// None for the kernel and its modules.
    pub process: Option<u32>,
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
        let (ids, rest) = event.split_once(": [")?;
        let (place, rest) = rest.split_once("]: ")?;
        let (start, place) = place.split_once('(')?;
        let (size, place) = place.split_once(") @ ")?;
        let (offset, identity) = place.split_once(' ').unwrap_or((place, ""));
        let (protection, path) = rest.split_once(' ')?;
        Some(Self {
            process: ids.rsplit(' ').next()?.split('/').next()?.parse().ok(),
            start: parse_hex(start)?,
            size: parse_hex(size)?,
            offset: parse_hex(offset)?,
            build_id: (identity.strip_prefix('<')).and_then(|id| id.strip_suffix('>')),
            is_code: protection.contains('x'),
            path,
        })
    }
}
