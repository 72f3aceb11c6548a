//! Reads a log's lines: keeps its hosts, boots, reports and writers apart, and finds their frames.

use std::collections::HashMap;

use opdwarf_reader::Machine;

use crate::frame::{self, SymbolOffset};
use crate::identity::KernelIdentity;
use crate::labels::AddressKind;
use crate::prefix::{self, LogLine};
use crate::registers::{Registers, names_program_counter};
use crate::trace::{FrameContext, Trace};

/// How much of the text before a frame can be its label.
const LABEL_BYTES: usize = 256;

/// An address that the log prints as a symbol and an offset.
pub struct LogFrame {
    /// The frame's text, as the log has it.
    pub text: String,
    /// The symbol and offset that the text states.
    pub location: SymbolOffset,
    /// The module's build id, where the frame has that.
    pub(crate) build_id: Option<String>,
    /// The address in the running kernel, if the log prints it.
    pub(crate) address: Option<u64>,
    pub(crate) kind: AddressKind,
    pub(crate) is_in_trace: bool,
    /// False if the kernel only found the address on the stack, and did not unwind to it.
    pub is_reliable: bool,
    /// The frame stands at the start of its line, so the line may have lost the start of its name.
    pub(crate) starts_line: bool,
    pub(crate) ends_line: bool,
    /// Another message's time stamp follows the frame directly, so its size may have lost digits.
    pub(crate) is_cut: bool,
    /// An index of `Log::reports`.
    pub(crate) report: usize,
    /// The registers, if the frame is a saved program counter of x86-64, arm64 or PowerPC. They are
    /// empty if the log has none for it.
    pub registers: Option<Registers>,
    /// An index of `Log::registers`, whose lines may come after the frame's.
    pub(crate) register_set: Option<usize>,
}

/// One oops or warning, or what a processor or task printed between two. Its frames may come before
/// the line that names its kernel.
pub struct Report {
    /// An index of `Log::boots`.
    pub boot: usize,
    /// The machine that its labels belong to.
    pub machine: Option<Machine>,
    has_headline: bool,
    names_kernel: bool,
}

/// The state of one processor or task.
struct Writer {
    report: usize,
    trace: Trace,
    /// The index in `Log::registers` of the set that its last program counter started.
    register_set: Option<usize>,
}

/// The state of a log that is being read.
#[derive(Default)]
pub struct Log {
    /// The kernel of each boot.
    pub boots: Vec<KernelIdentity>,
    pub reports: Vec<Report>,
    /// The registers of each saved program counter.
    pub registers: Vec<Registers>,
    /// The current boot of each host.
    hosts: HashMap<String, usize>,
    /// The state of each processor or task, by its boot and its printk caller id.
    writers: HashMap<(usize, String), Writer>,
    /// The host and the caller of the last line.
    host: String,
    caller: String,
    /// The kinds of the warnings' addresses, by report and address, where later lines showed them.
    warnings: HashMap<(usize, SymbolOffset), AddressKind>,
}

/// The end of the text, in which a label may be.
fn tail(text: &str) -> &str {
    let mut starts = text.len().saturating_sub(LABEL_BYTES)..;
    starts.find_map(|start| text.get(start..)).unwrap_or("")
}

/// Whether the message is one of the first of a report.
fn is_headline(message: &str) -> bool {
    const STARTS: [&str; 6] = [
        "BUG: ",
        "WARNING: ",
        "INFO: ",
        "UBSAN: ",
        "Unable to handle ",
        "Kernel panic",
    ];
    STARTS.iter().any(|start| message.starts_with(start)) || message.contains(" [#")
}

fn is_between_reports(message: &str) -> bool {
    message.contains("---[ end ")
        || message.contains("[ cut here ]")
        || message.starts_with("=====")
}

impl Log {
    /// Reads the next line, and returns its frames.
    pub fn frames(&mut self, text: &str) -> Vec<LogFrame> {
        let line = LogLine::split(text);
        // A line with no prefix goes on from the line before.
        if line.has_prefix {
            line.host.unwrap_or("").clone_into(&mut self.host);
            line.caller.unwrap_or("").clone_into(&mut self.caller);
        }
        let mut frames = Vec::new();
        // syslog and /dev/kmsg escape the line ends within one message.
        let messages = line
            .message
            .split("#012")
            .flat_map(|part| part.split("\\x0a"));
        for message in messages
            .map(str::trim)
            .filter(|message| !message.is_empty())
        {
            self.message(message, &mut frames);
        }
        if let Some(first) = frames.first_mut() {
            first.starts_line = text.starts_with(&first.text);
        }
        frames
    }

    /// Gives a warning the kind that the rest of its report has shown.
    pub fn update_warning_kind(&self, frame: &mut LogFrame) {
        if matches!(frame.kind, AddressKind::Warning { .. })
            && let Some(&kind) = self.warnings.get(&(frame.report, frame.location.clone()))
        {
            frame.kind = kind;
        }
    }

    fn message(&mut self, message: &str, frames: &mut Vec<LogFrame>) {
        if let Some(kernel) = KernelIdentity::from_banner(message) {
            self.start_boot(kernel);
        } else if message.starts_with("-- Boot ") || message.starts_with("-- Reboot --") {
            self.hosts.clear();
        }
        let mut writer = self.take_writer();
        let report = &self.reports[writer.report];
        let is_awaiting_kernel = report.has_headline && !report.names_kernel;
        let is_headline = is_headline(message);
        if is_between_reports(message) || (is_headline && !is_awaiting_kernel) {
            writer.report = self.start_report(report.boot);
            writer.trace.machine = None;
            writer.register_set = None;
        }
        self.reports[writer.report].has_headline |= is_headline;
        // A mail may have wrapped the line between the taint and the release.
        let previous = &writer.trace.previous_line;
        let is_wrapped =
            previous.contains("ainted") && KernelIdentity::from_report(previous).is_none();
        let wrapped = is_wrapped.then(|| format!("{previous} {message}"));
        let kernel = KernelIdentity::from_report(message);
        if let Some(kernel) = kernel.or_else(|| KernelIdentity::from_report(&wrapped?)) {
            self.name_kernel(&mut writer, kernel);
        }
        let first = frames.len();
        self.add_frames(&mut writer, message, frames);
        self.add_registers(&mut writer, message, frames.get_mut(first));
        let boot = self.reports[writer.report].boot;
        self.writers.insert((boot, self.caller.clone()), writer);
    }

    /// `frame` is the message's first.
    fn add_registers(&mut self, writer: &mut Writer, message: &str, frame: Option<&mut LogFrame>) {
        if let Some(registers) = Registers::started_by(message) {
            writer.register_set = Some(self.registers.len());
            self.registers.push(registers);
        }
        if let Some(set) = writer.register_set {
            self.registers[set].read(message);
        }
        if let Some(frame) = frame.filter(|_| names_program_counter(message)) {
            let is_own = |&set: &usize| self.registers[set].belong_to(message, frame.address);
            frame.register_set = writer.register_set.filter(is_own);
            frame.registers = Some(Registers::default());
        }
    }

    fn add_frames(&mut self, writer: &mut Writer, message: &str, frames: &mut Vec<LogFrame>) {
        let trace = &mut writer.trace;
        let mut from = 0;
        for found in frame::find(message) {
            let before = tail(message.get(from..found.span.start).unwrap_or(""));
            let after = &message[found.span.end..];
            let is_reliable = !(before.trim_end().ends_with('?')
                || after.starts_with(" (unreliable)")
                || (after.starts_with(')') && before.contains("([<")));
            let kind = trace.kind(&FrameContext {
                location: &found.location,
                before,
                after,
                is_first_in_line: from == 0,
                is_reliable,
            });
            if let Some((warned, kind)) = trace.confirmed_warning.take() {
                self.warnings.insert((writer.report, warned), kind);
            }
            let report = &mut self.reports[writer.report];
            report.machine = report.machine.or(trace.machine);
            from = found.span.end;
            frames.push(LogFrame {
                text: message[found.span].to_owned(),
                location: found.location,
                build_id: found.build_id,
                address: frame::address_before(before),
                kind,
                is_in_trace: trace.is_in_trace,
                is_reliable,
                starts_line: false,
                ends_line: after.is_empty(),
                is_cut: prefix::starts_with_stamp(after),
                report: writer.report,
                registers: None,
                register_set: None,
            });
        }
        if from == 0 {
            trace.other_line(tail(message));
        }
    }

    fn take_writer(&mut self) -> Writer {
        let boot = match self.hosts.get(&self.host) {
            Some(&boot) => boot,
            None => self.start_boot(KernelIdentity::default()),
        };
        let writer = self.writers.remove(&(boot, self.caller.clone()));
        writer.unwrap_or_else(|| Writer {
            report: self.start_report(boot),
            trace: Trace::default(),
            register_set: None,
        })
    }

    fn start_boot(&mut self, kernel: KernelIdentity) -> usize {
        self.boots.push(kernel);
        self.hosts.insert(self.host.clone(), self.boots.len() - 1);
        self.boots.len() - 1
    }

    fn start_report(&mut self, boot: usize) -> usize {
        self.reports.push(Report {
            boot,
            machine: None,
            has_headline: false,
            names_kernel: false,
        });
        self.reports.len() - 1
    }

    /// A report that names another kernel than its boot's is from a boot whose start the log lacks.
    fn name_kernel(&mut self, writer: &mut Writer, kernel: KernelIdentity) {
        let boot = &mut self.boots[self.reports[writer.report].boot];
        if boot.difference(&kernel).is_none() {
            boot.add(kernel);
        } else {
            let boot = self.start_boot(kernel);
            let report = &mut self.reports[writer.report];
            if report.has_headline && !report.names_kernel {
                report.boot = boot;
            } else {
                writer.report = self.start_report(boot);
            }
        }
        self.reports[writer.report].names_kernel = true;
    }
}
