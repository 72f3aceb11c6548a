//! Finds the frames in a kernel's log, whatever dmesg, a journal or a mail put before each line.

use std::sync::LazyLock;

use regex_lite::Regex;

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $($part:expr),+;)*) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!($($part),+)).expect("the pattern is valid"));
    )*};
}

patterns! {
    /// `__sprint_symbol` in Linux.
    FRAME = r"([A-Za-z_.$][\w.$]*)\+0x([0-9a-f]{1,16})\b(?:/0x([0-9a-f]{1,16})\b)?",
        r"(?:\s+\[([\w-]+)(?: ([0-9a-f]{40}))?\])?";
    /// A module's name that a mail program wrapped to a line of its own.
    WRAPPED_MODULE = r"^[>|\s]*\[([A-Za-z0-9][\w-]*)(?: ([0-9a-f]{40}))?\]$";
    /// What stands before the address of the instruction itself.
    EXACT = r"(?:\b(?:[RE]?IP|NIP|e?pc|PSW) ?[: ]|\b0010:|\bPC is at|--- interrupt: \w+ at|\bidling at",
        r"|\bWARNING: (?:CPU: .* at(?: \S+:\d+)?|\S+:\d+ at|at \S+:\d+))",
        r"(?:[\s:(\[<>\]]|\b[0-9a-f]{4,16}\b)*$";
    LINK_REGISTER = r"\b(?:lr ?:|ra :|LR is at|LR:? \[\w+\]:?)\s*$";
    /// ppc64 and s390x print the address too.
    ADDRESS = r"\b([0-9a-f]{8}|[0-9a-f]{16})(?:>?\]| \()\s*$";
    /// ppc64's trace has the stack pointer and then a saved link register.
    SAVED_LINK = r"\[[0-9a-f]{8,16}\] \[[0-9a-f]{8,16}\]\s*$";
    /// In a trace, the frame after one of these is the instruction that was interrupted.
    ENTRY = r"^(?:asm_(?:exc_|sysvec_|common_interrupt|spurious_interrupt).*",
        r"|el1[ht]_64_(?:sync|irq|fiq|error)|el1_(?:sync|irq|error)",
        r"|(?:pgm_check|ext_int|io_int|mcck_int)_handler)$";
    /// arm64's marks for where its unwinder took an address from: P is an exception's pc.
    SOURCE = r"^ \(([CTPLU])F?K?\)";
    /// The end of the line that names the kernel, with `CONFIG_STACKTRACE_BUILD_ID`.
    BUILD_ID = r"\bComm: .* ([0-9a-f]{40})$";
    /// An s390x program check that leaves the PSW after its instruction. Faults in translation do
    /// not, and the kernel rewinds it for protection (0004).
    PASSED_CHECK = r": 00(?:0[1-35-9a-f]|40) ilc:\d";
    COLOUR = "\x1b\\[[0-9;]*m";
}

/// How much of the text before a frame can be its label.
const LABEL_BYTES: usize = 256;

#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    pub symbol: String,
    pub offset: u64,
    pub size: Option<u64>,
    pub module: Option<String>,
}

pub struct Logged {
    /// As the log has it.
    pub text: String,
    pub location: Location,
    /// Of its module or its kernel, where the log has that.
    pub build_id: Option<String>,
    /// In the running kernel, where the log has that.
    pub address: Option<u64>,
    /// It is the address after the instruction that is meant, as a return address is.
    pub is_return: bool,
    /// False where the kernel found it on the stack, and did not unwind to it.
    pub is_reliable: bool,
    pub ends_line: bool,
}

/// What earlier lines say about the next.
#[derive(Default)]
pub struct Log {
    /// The end of the line before, if that had no frame. A mail may have wrapped a label.
    label: String,
    /// The last instruction that was named as such. A trace may name it again.
    stopped_at: Option<Location>,
    /// Only registers have been named since.
    is_trace_due: bool,
    is_in_trace: bool,
    is_after_entry: bool,
    is_psw_past: bool,
    build_id: Option<String>,
}

/// The line without what a terminal or a mail program added.
pub fn clean(line: &str) -> String {
    let line = line.replace('\u{a0}', " ");
    match line.contains('\x1b') {
        true => COLOUR.replace_all(&line, "").trim_end().to_owned(),
        false => line.trim_end().to_owned(),
    }
}

fn tail(text: &str) -> &str {
    let mut starts = text.len().saturating_sub(LABEL_BYTES)..;
    starts.find_map(|start| text.get(start..)).unwrap_or("")
}

fn hex(digits: regex_lite::Match<'_>) -> Option<u64> {
    u64::from_str_radix(digits.as_str(), 16).ok()
}

impl Logged {
    /// Takes its module from the next line, if that is all that the line has.
    pub fn take_wrapped_module(&mut self, next: &str) -> bool {
        let Some(found) = WRAPPED_MODULE.captures(next) else {
            return false;
        };
        self.location.module = Some(found[1].to_owned());
        self.build_id = found.get(2).map(|id| id.as_str().to_owned());
        true
    }
}

impl Log {
    pub fn frames(&mut self, line: &str) -> Vec<Logged> {
        let mut frames = Vec::new();
        let mut from = 0;
        let all = line.contains("+0x").then(|| FRAME.captures_iter(line));
        for found in all.into_iter().flatten() {
            let Some(whole) = found.get(0) else { continue };
            let mut before = tail(&line[from..whole.start()]).to_owned();
            if from == 0 && before.chars().all(|c| "> \t|".contains(c)) {
                before = format!("{} ", self.label);
            }
            from = whole.end();
            let location = Location {
                symbol: found[1].to_owned(),
                offset: found.get(2).and_then(hex).unwrap_or(0),
                size: found.get(3).and_then(hex),
                module: found.get(4).map(|name| name.as_str().to_owned()),
            };
            let after = &line[from..];
            let is_reliable = !(before.trim_end().ends_with('?')
                || after.starts_with(" (unreliable)")
                || (after.starts_with(')') && before.contains("([<")));
            let build_id = match location.module {
                Some(_) => found.get(5).map(|id| id.as_str().to_owned()),
                None => self.build_id.clone(),
            };
            frames.push(Logged {
                text: whole.as_str().to_owned(),
                address: (ADDRESS.captures(&before)).and_then(|found| hex(found.get(1)?)),
                is_return: self.is_return(&location, &before, after, is_reliable),
                location,
                build_id,
                is_reliable,
                ends_line: after.is_empty(),
            });
        }
        self.label.clear();
        if frames.is_empty() {
            self.other_line(line);
        }
        frames
    }

    fn is_return(&mut self, at: &Location, before: &str, after: &str, is_reliable: bool) -> bool {
        let is_entry = is_reliable && ENTRY.is_match(&at.symbol);
        let is_after_entry = std::mem::replace(&mut self.is_after_entry, is_entry);
        let source = SOURCE.captures(after);
        let source = source.as_ref().map(|found| &found[1]);
        if LINK_REGISTER.is_match(before) || source == Some("L") {
            return true;
        } else if self.label.contains("Last Breaking-Event-Address:") {
            return false;
        } else if before.contains(" PSW ") && self.is_past(at) {
            self.stopped_at = None;
            return true;
        } else if EXACT.is_match(before) {
            (self.stopped_at, self.is_trace_due) = (Some(at.clone()), true);
            return false;
        }
        let is_first = std::mem::take(&mut self.is_trace_due);
        if SAVED_LINK.is_match(before) {
            return true;
        }
        // arm64 and s390x start a trace with the instruction. x86-64 finds it on the stack.
        let is_repeat = (is_first || !is_reliable) && self.stopped_at.as_ref() == Some(at);
        // Outside a trace, as in `calling f+0x0/0x40`, offset 0 is a pointer to the function.
        let is_traced = self.is_in_trace && !before.trim_end().ends_with(char::is_alphabetic);
        let is_pointer = at.offset == 0 && !(is_traced && is_reliable);
        self.is_in_trace |= !is_pointer;
        !(is_after_entry || source == Some("P") || is_repeat || is_pointer)
    }

    /// Whether s390x's PSW has passed the instruction: one that a check or a warning has just named.
    fn is_past(&mut self, psw: &Location) -> bool {
        let is_just_before = |at: &Location| {
            at.symbol == psw.symbol && matches!(psw.offset.wrapping_sub(at.offset), 2 | 4 | 6)
        };
        let warned = self.stopped_at.as_ref().filter(|_| self.is_trace_due);
        std::mem::take(&mut self.is_psw_past) || warned.is_some_and(is_just_before)
    }

    fn other_line(&mut self, line: &str) {
        // Serial consoles and mail programs add empty lines.
        if line.chars().all(|c| "> \t|".contains(c)) {
            return;
        }
        self.label.push_str(tail(line));
        self.is_after_entry = false;
        self.is_in_trace = line.ends_with("Call trace:") || line.ends_with("Call Trace:");
        self.is_psw_past |= line.contains(" ilc:") && PASSED_CHECK.is_match(line);
        if line.contains("---[ end ") || line.contains("Linux version ") {
            (self.stopped_at, self.is_psw_past) = (None, false);
        }
        if line.contains("Comm: ") || line.contains("Linux version ") {
            self.build_id = BUILD_ID.captures(line).map(|found| found[1].to_owned());
        }
    }
}
