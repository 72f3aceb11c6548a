//! Follows the messages of one processor or task, to tell what kind of address each frame has.

use opdwarf_reader::Machine;

use crate::entry_points;
use crate::frame::SymbolOffset;
use crate::labels::{self, AddressKind, Label};
use crate::patterns::patterns;

patterns! {
    /// arm64's marks for where its unwinder took an address from (`state_source_string` in Linux).
    SOURCE = r"^ \(([CTPLU])F?K?\)";
    /// An s390x program check that leaves the PSW after its instruction. Faults in translation do
    /// not, and the kernel rewinds it for protection (0004).
    PASSED_CHECK = r": 00(?:0[1-35-9a-f]|40) ilc:\d";
}

/// The headings of traces, which some machines print on the line of the first frame.
const HEADINGS: [&str; 5] = [
    "Call Trace",
    "Call trace",
    "Backtrace",
    "Stack Trace",
    "Trace",
];

/// x86's names for its stacks, which older kernels print on the line of a frame.
const STACKS: [&str; 7] = ["IRQ", "EOI", "EOE", "NMI", "TASK", "SOFTIRQ", "#DF"];

/// How many processors' instructions are remembered until their traces name them.
const MAX_AWAITED: usize = 256;

/// A frame, and the text around it in its message.
pub struct FrameContext<'m> {
    pub location: &'m SymbolOffset,
    /// From the start of the message, or from the frame before.
    pub before: &'m str,
    pub after: &'m str,
    pub is_first_in_line: bool,
    pub is_reliable: bool,
}

/// The state of one processor's or task's registers and stack trace.
#[derive(Default)]
pub struct Trace {
    /// The end of the message before, if that had no frame. A label may be split from its frame.
    pub previous_line: String,
    /// The machine that the last labels belong to.
    pub machine: Option<Machine>,
    /// The last frame is one of a trace, or the last message is a trace's heading.
    pub is_in_trace: bool,
    /// The letters before the last heading, which are those of a prefix of unknown form.
    prefix_letters: String,
    previous_frame: Option<(SymbolOffset, AddressKind)>,
    /// The last instruction that a label named. A trace may name it again.
    stopped_at: Option<SymbolOffset>,
    /// A trace is still to come, and on this machine it starts with `stopped_at`.
    is_repeat_due: bool,
    /// The labelled instructions that no trace has repeated yet. Several processors may print at
    /// once.
    awaited: Vec<SymbolOffset>,
    /// The address of the last warning, until the registers or a trace repeat it.
    warned_at: Option<SymbolOffset>,
    /// A warning's address and its kind, once the registers or a trace have repeated it.
    pub confirmed_warning: Option<(SymbolOffset, AddressKind)>,
    /// The kind of the trace's next frame, if that follows an exception's entry.
    after_entry: Option<AddressKind>,
    /// The last frame is an exception's entry that the kernel only found on the stack.
    is_after_unreliable_entry: bool,
    /// An s390x program check has left the PSW after the instruction that caused it.
    is_psw_past: bool,
    /// Two traces began at once, and the log does not say whose each frame is.
    is_mixed: bool,
}

fn letters(text: &str) -> String {
    text.matches(char::is_alphabetic).collect()
}

impl Trace {
    /// Reads the next frame, and returns the kind of its address.
    pub fn kind(&mut self, frame: &FrameContext<'_>) -> AddressKind {
        let location = frame.location;
        let mut kind = self.decide(frame);
        if location.offset == 0 && entry_points::is_uncalled(&location.symbol) {
            kind = AddressKind::Exact;
        }
        let previous = self.previous_frame.replace((location.clone(), kind));
        let is_after_slow_path =
            previous.is_some_and(|(previous, _)| previous.symbol.starts_with("warn_slowpath"));
        if matches!(kind, AddressKind::Warning { .. }) {
            self.warned_at = Some(location.clone());
        } else if frame.is_reliable && (kind == AddressKind::Exact || is_after_slow_path) {
            let warned_at = self.warned_at.take_if(|warned| warned == location);
            self.confirmed_warning = warned_at.map(|warned| (warned, kind));
        }
        self.previous_line.clear();
        kind
    }

    fn decide(&mut self, frame: &FrameContext<'_>) -> AddressKind {
        let after_entry = self.after_entry.take();
        let words = labels::words(frame.before);
        let is_bare = self.is_bare(words) && (frame.is_first_in_line || self.is_in_trace);
        // A label that was split from its frame ends the line before.
        let joined = format!("{} {}", self.previous_line, frame.before);
        // An address with `0x` is printed in place of a symbol, so its label is used up.
        let last_word = self.previous_line.rsplit([' ', ':']).next();
        let may_be_split = is_bare && !last_word.is_some_and(|word| word.starts_with("0x"));
        let before = if is_bare { &joined } else { frame.before };
        if let Some(kind) = labels::kind_by_form(before, frame.after) {
            self.is_in_trace = false;
            return kind;
        }
        let label = labels::find(if may_be_split { before } else { frame.before });
        if let Some(label) = label {
            return self.labelled(frame, label);
        }
        if frame.after.starts_with(") from ") {
            return self.arm_callee(frame.location);
        }
        if is_bare {
            return self.traced(frame, after_entry);
        }
        self.is_in_trace = false;
        // As in `calling f+0x0/0x40`, offset 0 outside a trace is a pointer to the function.
        if frame.location.offset == 0 {
            AddressKind::Exact
        } else {
            AddressKind::Unknown
        }
    }

    /// Whether these words are no label, but what may precede a frame of a trace.
    fn is_bare(&self, words: &str) -> bool {
        let letters = letters(words);
        let is_after = |name: &&str| words.ends_with(name);
        letters.is_empty()
            || HEADINGS.iter().chain(&STACKS).any(is_after)
            || (letters == self.prefix_letters)
            || words == "sp"
    }

    fn labelled(&mut self, frame: &FrameContext<'_>, label: &Label) -> AddressKind {
        self.machine = label.machine.or(self.machine);
        (self.is_in_trace, self.is_after_unreliable_entry) = (false, false);
        if let Some(callee) = frame
            .before
            .trim_end_matches([' ', '('])
            .rsplit_once(" from")
        {
            // 32-bit Arm prints `callee from caller`, and the callee may be an exception's entry.
            let mut callee = callee.0.trim_end_matches(')').rsplit([' ', '(']).next();
            if !frame.is_first_in_line {
                callee = (self.previous_frame.as_ref()).map(|(previous, _)| &*previous.symbol);
            }
            match callee {
                Some("__irq_svc" | "__dabt_svc" | "__pabt_svc" | "__fiq_svc") => {
                    return AddressKind::Exact;
                }
                Some(name) if name.starts_with("__und_svc") => return AddressKind::Unknown,
                _ => {}
            }
        }
        if label.kind != AddressKind::Exact {
            return label.kind;
        }
        if frame.before.contains("PSW ") && self.is_psw_past(frame.location) {
            self.stopped_at = None;
            return AddressKind::Return;
        }
        self.stopped_at = Some(frame.location.clone());
        self.is_repeat_due = !matches!(
            label.machine,
            Some(Machine::X86 | Machine::PowerPc | Machine::Parisc)
        );
        if self.is_repeat_due && !self.awaited.contains(frame.location) {
            if self.awaited.len() == MAX_AWAITED {
                self.awaited.remove(0);
            }
            self.awaited.push(frame.location.clone());
        }
        AddressKind::Exact
    }

    /// Older 32-bit Arm kernels give the callee an offset too. It is that of the function's start, of
    /// the instruction that stopped, or of the caller in the line before.
    fn arm_callee(&mut self, location: &SymbolOffset) -> AddressKind {
        let is_first = std::mem::take(&mut self.is_repeat_due);
        match &self.previous_frame {
            _ if location.offset == 0 => AddressKind::Exact,
            _ if is_first && self.stopped_at.as_ref() == Some(location) => AddressKind::Exact,
            Some((previous, kind)) if previous == location => *kind,
            _ => AddressKind::Unknown,
        }
    }

    /// The kind of a frame that has no label.
    fn traced(
        &mut self,
        frame: &FrameContext<'_>,
        after_entry: Option<AddressKind>,
    ) -> AddressKind {
        let location = frame.location;
        let next_kind = entry_points::kind_after(&location.symbol);
        if frame.is_reliable {
            self.after_entry = next_kind;
        }
        let is_after_unreliable_entry = self.is_after_unreliable_entry;
        self.is_after_unreliable_entry = !frame.is_reliable && next_kind.is_some();
        let awaited = self.awaited.iter().position(|stop| stop == location);
        let is_awaited = awaited.map(|index| self.awaited.remove(index)).is_some();
        // Any later frame may be the next of the trace that had the entry.
        if self.is_mixed && (after_entry.is_some() || self.after_entry.is_some()) {
            self.after_entry = Some(AddressKind::Unknown);
        }
        let is_first = std::mem::take(&mut self.is_repeat_due);
        let has_heading = HEADINGS
            .iter()
            .any(|heading| frame.before.contains(heading));
        let was_in_trace = self.is_in_trace || has_heading;
        self.is_in_trace = was_in_trace || location.offset != 0;
        match SOURCE.captures(frame.after).as_ref().map(|mark| &mark[1]) {
            Some("P") => return AddressKind::Exact,
            Some("U") => return AddressKind::Unknown,
            Some(_) => return AddressKind::Return,
            None => {}
        }
        // PowerPC prints the stack pointer, and then a link register that was saved there.
        let is_saved_link = frame.before.contains("] [") && !frame.before.contains('<');
        if is_saved_link && self.machine != Some(Machine::Sparc) {
            return AddressKind::Return;
        }
        if self.is_mixed && self.stopped_at.as_ref() == Some(location) {
            return AddressKind::Unknown;
        }
        // x86 finds the instruction that stopped on the stack.
        let is_repeat =
            (is_first || !frame.is_reliable) && self.stopped_at.as_ref() == Some(location);
        let is_pointer = location.offset == 0 && !(was_in_trace && frame.is_reliable);
        if is_repeat || is_pointer || self.machine == Some(Machine::Sparc) {
            return AddressKind::Exact;
        }
        // Other lines came between the registers and this frame, which may still be its trace's first.
        if is_awaited && after_entry != Some(AddressKind::Exact) {
            return AddressKind::Unknown;
        }
        // The interrupted instruction is among the registers that an entry saves on the stack.
        if is_after_unreliable_entry && !frame.is_reliable {
            return AddressKind::Unknown;
        }
        match after_entry {
            Some(AddressKind::Unknown) if entry_points::is_new_entry(&location.symbol) => {
                AddressKind::Return
            }
            Some(_) if !frame.is_reliable => AddressKind::Unknown,
            Some(kind) => kind,
            None => AddressKind::Return,
        }
    }

    /// Whether s390x's PSW has passed the instruction: one that a check or a warning has just named.
    fn is_psw_past(&mut self, psw: &SymbolOffset) -> bool {
        let is_just_before = |warned: &SymbolOffset| {
            warned.symbol == psw.symbol
                && matches!(psw.offset.wrapping_sub(warned.offset), 2 | 4 | 6)
        };
        std::mem::take(&mut self.is_psw_past) || self.warned_at.as_ref().is_some_and(is_just_before)
    }

    /// Reads the end of a message that has no frame.
    pub fn other_line(&mut self, message: &str) {
        let words = labels::words(message);
        if STACKS.iter().any(|stack| words.ends_with(stack)) {
            return;
        }
        let is_after_heading = self.is_in_trace && !self.previous_line.is_empty();
        message.clone_into(&mut self.previous_line);
        let prefix = HEADINGS
            .iter()
            .find_map(|heading| words.strip_suffix(heading));
        self.is_in_trace = prefix.is_some();
        if let Some(prefix) = prefix {
            self.prefix_letters = letters(prefix);
            self.is_mixed = is_after_heading;
        }
        self.is_psw_past |= message.contains(" ilc:") && PASSED_CHECK.is_match(message);
        if message.contains("---[ end ") {
            (self.stopped_at, self.warned_at, self.is_psw_past) = (None, None, false);
        }
        // Hexagon's trace starts with the instruction that stopped, and has it after each exception.
        let is_hexagon_stop = (message.starts_with("CPU#") && self.is_in_trace)
            || (message.starts_with("-- ") && message.contains(" badva: "));
        let ends_trace =
            message.ends_with([':', '>']) || message.contains("IP: ") || message.contains("---");
        self.after_entry = match self.after_entry {
            _ if is_hexagon_stop => Some(AddressKind::Exact),
            // Another processor's message may have come between an entry and the next frame.
            Some(_) if !ends_trace => Some(AddressKind::Unknown),
            _ => None,
        };
    }
}
