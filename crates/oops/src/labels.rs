//! What the words before a frame say of its address, from the format strings of Linux 2.6 to 6.18.

use opdwarf_reader::Machine;

use crate::patterns::patterns;

/// Whether a printed address is that of an instruction or a return address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressKind {
    /// The address of the instruction itself.
    Exact,
    /// The instruction that a call returns to.
    Return,
    /// A return address, unless the code shows that no call precedes it.
    LikelyReturn,
    /// Either an instruction or a return address.
    Unknown,
    /// The address of a warning. It is a trap or a call to `warn_slowpath_fmt`, depending on the
    /// machine and the release.
    Warning {
        /// The address is followed by `()`, as it was up to Linux 4.5.
        has_parentheses: bool,
    },
    /// The address of a KASAN report. It is a trap where arm64 checks memory tags, and otherwise a
    /// call.
    Kasan,
}

/// Words such as `RIP:` that the kernel prints before one kind of address.
pub struct Label {
    /// Text that stands anywhere before the frame.
    marker: &'static str,
    /// The last words before the frame, without addresses and punctuation.
    end: &'static str,
    pub kind: AddressKind,
    /// The machine, if only one prints this label.
    pub machine: Option<Machine>,
}

const fn label(marker: &'static str, end: &'static str, kind: AddressKind) -> Label {
    Label {
        marker,
        end,
        kind,
        machine: None,
    }
}

const fn exact(end: &'static str) -> Label {
    label("", end, AddressKind::Exact)
}

const fn returns(end: &'static str) -> Label {
    label("", end, AddressKind::Return)
}

impl Label {
    const fn after(self, marker: &'static str) -> Self {
        Self { marker, ..self }
    }

    const fn on(self, machine: Machine) -> Self {
        let machine = Some(machine);
        Self { machine, ..self }
    }
}

/// The first label that matches is used. The comments name paths in Linux's source.
const LABELS: &[Label] = &[
    // arch/x86: the registers, machine checks, MSR faults, traps and mmiotrace.
    exact("RIP").on(Machine::X86),
    exact("EIP").on(Machine::X86),
    exact("EIP is at").on(Machine::X86),
    exact("rIP").on(Machine::X86),
    exact("RIP !INEXACT!").on(Machine::X86),
    exact("IP"),
    exact("rip"),
    exact("faulting IP is at"),
    exact("faulting IP was at"),
    exact("Missing ENDBR"),
    exact("Bad FPU state detected at"),
    exact("at").after("UBSAN: "),
    // arch/arm, arm64, alpha, sh, m68k, csky and xtensa.
    exact("pc"),
    exact("PC"),
    exact("PC is at"),
    exact("pc is at"),
    exact("invalid instruction at"),
    exact("at").after("nVHE hyp "),
    returns("lr"),
    returns("LR"),
    returns("LR is at"),
    returns("PR is at"),
    returns("ra is at"),
    // arch/powerpc.
    exact("NIP").on(Machine::PowerPc),
    exact("at").after("--- interrupt: ").on(Machine::PowerPc),
    exact("at").after("--- Exception: ").on(Machine::PowerPc),
    exact("hard LOCKUP"),
    exact("Badness at"),
    // arch/s390.
    exact("PSW").on(Machine::S390),
    exact("Last Breaking-Event-Address").on(Machine::S390),
    // arch/mips, riscv and loongarch.
    exact("epc"),
    exact("EPC"),
    exact("ErrEPC"),
    exact("TCRestart"),
    exact("ERA").on(Machine::LoongArch),
    exact("era").on(Machine::LoongArch),
    returns("ra"),
    // arch/sparc, whose link registers hold the address of the call itself.
    exact("TPC").on(Machine::Sparc),
    exact("RPC").after("RPC: <").on(Machine::Sparc),
    exact("RPC").after("RPC <").on(Machine::Sparc),
    exact("RPC").after("RPC[").on(Machine::Sparc),
    exact("O7").on(Machine::Sparc),
    exact("I7").on(Machine::Sparc),
    exact("Caller").after("Caller[").on(Machine::Sparc),
    // arch/parisc, ia64 and arc.
    exact("IAOQ").on(Machine::Parisc),
    returns("RP(r2").on(Machine::Parisc),
    exact("in").after("unaligned access to "),
    exact("ip is at").on(Machine::Ia64),
    exact("ERET"),
    exact("by insn"),
    returns("BLINK"),
    returns("BLK"),
    // lib/nmi_backtrace.c, lib/bug.c and kernel/cfi.c.
    exact("idling at"),
    exact("Kernel BUG at"),
    exact("CFI failure at"),
    // Sites that jump labels, static calls, ftrace and kprobes patch.
    exact("op at").after("nexpected op at"),
    exact("code mismatch at"),
    exact("at").after("can't patch "),
    exact("at").after("unexpected static_call "),
    exact("kprobe-ftrace at"),
    exact("ftrace failed to modify"),
    exact("modifying").after("ftrace faulted "),
    exact("writing").after("ftrace faulted "),
    // mm/kfence/report.c has registers for a fault, and else only the caller of a free.
    returns("in").after("KFENCE: memory corruption"),
    returns("in").after("KFENCE: invalid free"),
    exact("in").after("BUG: KFENCE: "),
    // The other sanitizers.
    label("KASAN: invalid-access", "in", AddressKind::Unknown),
    label("BUG: KASAN: ", "in", AddressKind::Kasan),
    returns("in").after("BUG: KCSAN: "),
    returns("in").after("BUG: KMSAN: "),
    returns("reordered to"),
    // lockdep's record of softirqs often has `_THIS_IP_`. That of hardirqs has it in the idle loop.
    label("hardirqs last ", "at", AddressKind::LikelyReturn),
    returns("Preemption disabled at"),
    // `_RET_IP_` and `__builtin_return_address`, in reports and in trace events.
    returns("from"),
    returns("caller"),
    returns("Caller"),
    returns("caller is"),
    returns("parent"),
    returns("callsite"),
    returns("call_site"),
    returns("location"),
    returns("<-"),
    returns("Allocated in"),
    returns("Freed in"),
    returns("allocated at"),
    returns("Last user"),
    returns("stack is corrupted in"),
    // Every message of `memblock=debug` ends in the caller.
    returns("").after("memblock_"),
];

/// The words before a frame, without the addresses and the punctuation that follow them.
pub fn words(mut text: &str) -> &str {
    loop {
        text = text.trim_end_matches(|character| " \t:=@?<>()[]{}".contains(character));
        let rest = text.trim_end_matches(|character: char| character.is_ascii_alphanumeric());
        let word = &text[rest.len()..];
        let digits = word.strip_prefix("0x").unwrap_or(word);
        let is_number = digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (digits.len() >= 8 || digits.bytes().any(|byte| byte.is_ascii_digit()));
        // printk hides a pointer so while it has no key to hash it with.
        let hidden = ["____ptrval____", "(ptrval"].map(|name| text.strip_suffix(name));
        match hidden.into_iter().flatten().next() {
            Some(rest) => text = rest,
            None if is_number && !rest.ends_with(['_', '.']) => text = rest,
            None => return text,
        }
    }
}

/// The label that the text before a frame ends in.
pub fn find(before: &str) -> Option<&'static Label> {
    let words = words(before);
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    LABELS.iter().find(|label| {
        let Some(rest) = words.strip_suffix(label.end) else {
            return false;
        };
        let is_whole_word = !(rest.ends_with(is_in_word) && label.end.starts_with(is_in_word));
        is_whole_word && before.contains(label.marker)
    })
}

patterns! {
    /// `__warn` in kernel/panic.c.
    WARNING = r"WARNING: (?:CPU: .* at(?: \S+:\d+)?|\S+:\d+ at|at \S+:\d+) *$";
    /// `print_lock` in kernel/locking/lockdep.c, for a spin lock, a mutex or a semaphore. These record
    /// their caller, where RCU, work queues and other pseudo-locks record `_THIS_IP_`.
    REAL_LOCK = r"\((?:&[\w>.&\[\]-]+|\w+_(?:lock|mutex|sem|rwsem))(?:#\d+)?(?:/\d+)?\)\{.*, at:";
    /// ftrace's columns before an event's name, and the parenthesis before a kprobe's place.
    KPROBE_EVENT = r"\d\.\d+: \w+: \($";
    /// A line of `/proc/vmallocinfo`.
    VMALLOC_AREA = r"^0x\w+-0x\w+ +\d+ +$";
}

/// The kind of a frame that has no fixed label, judged by the form of its line.
pub fn kind_by_form(before: &str, after: &str) -> Option<AddressKind> {
    if before.contains("WARNING: ") && WARNING.is_match(before) {
        let has_parentheses = after.starts_with("()");
        return Some(AddressKind::Warning { has_parentheses });
    }
    if before.contains(", at:") && REAL_LOCK.is_match(before) {
        let is_pseudo_lock = ["rcu", "_map", "work", "timer", "s_writers"];
        let is_pseudo_lock = is_pseudo_lock.iter().any(|name| before.contains(name));
        return Some(if is_pseudo_lock {
            AddressKind::Unknown
        } else {
            AddressKind::Return
        });
    }
    if before.ends_with(": (") && KPROBE_EVENT.is_match(before) {
        // A return probe prints `(caller <- function)`.
        let is_return_probe = after.starts_with(" <- ");
        return Some(if is_return_probe {
            AddressKind::Return
        } else {
            AddressKind::Exact
        });
    }
    // ftrace's function tracer prints `function <-caller`, with the address of the hook.
    if after.starts_with(" <-") && !after.starts_with(" <- ") {
        return Some(AddressKind::Exact);
    }
    VMALLOC_AREA.is_match(before).then_some(AddressKind::Return)
}
