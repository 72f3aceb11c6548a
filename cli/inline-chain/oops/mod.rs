//! `inline-chain --oops`: a kernel's log, with each frame's chain of inlined calls.

/// Defines regular expressions, each from the concatenation of its parts.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $($part:expr),+;)*) => {$(
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new(concat!($($part),+)).expect("the pattern is valid")
        });
    )*};
}

mod answer;
mod evidence;
mod files;
mod frame;
pub mod identity;
mod input;
pub mod labels;
mod log;
mod prefix;
mod resolve;
mod show;
mod trace;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use opdwarf::terminal::{Status, complain};

use crate::print::Printer;
use crate::settings::{Format, Settings};
use answer::{Answer, Outcome};
use evidence::{Evidence, Origin};
use files::{Files, Modules, Opened};
use input::{Arrival, Input};
use log::{Log, Logged};

#[derive(clap::Args)]
#[group(id = "oops_flags", conflicts_with_all = ["pc", "op_index", "view", "list", "profile"])]
#[command(next_help_heading = "Kernel logs")]
pub struct Args {
    /// Print a kernel's log with each frame's chain; - is standard input. FILE is vmlinux or a module
    #[arg(long, value_name = "LOG", group = "job")]
    pub oops: Option<PathBuf>,
    /// A tree that holds the log's modules, or one module; repeat for more
    #[arg(long, value_name = "DIR", requires = "oops")]
    pub modules: Vec<PathBuf>,
}

pub fn run(
    path: &Path,
    module_trees: &[PathBuf],
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    // Modules alone will do, so the default of FILE need not exist.
    let is_needed =
        module_trees.is_empty() || settings.path != Path::new("a.out") || settings.path.exists();
    let mut file = match is_needed.then(|| settings.open(status)) {
        Some(None) => return Ok(()),
        file => file.flatten(),
    };
    let mut modules = Modules::default();
    // FILE is a module if its name or its contents say so.
    let stated = file
        .as_ref()
        .and_then(|file| file.module_name().map(str::to_owned));
    for name in BTreeSet::from_iter(stated.into_iter().chain(files::module_name(&settings.path))) {
        modules.add(&name, settings.path.to_owned());
        file = None;
    }
    if let Err(message) = add_trees(&mut modules, module_trees) {
        status.fail(message);
        return Ok(());
    }
    let kernel = file.as_ref().map(|file| Opened::new(&settings.path, file));
    let mut decoder = Decoder {
        files: Files::new(kernel, &modules, &settings.options),
        printer: Printer {
            out: BufWriter::new(io::stdout().lock()),
            format: settings.format,
            no_inlines: settings.no_inlines,
            is_stream: false,
        },
        log: Log::default(),
        evidence: Evidence::default(),
        number: 0,
        held: Vec::new(),
        totals: Totals::default(),
        status,
    };
    let mut input = Input::start(path);
    loop {
        match input.next(!decoder.held.is_empty()) {
            Arrival::Lines(lines) => lines.lines().try_for_each(|line| decoder.line(line))?,
            Arrival::Pause => decoder.release()?,
            Arrival::End(result) => {
                decoder.release()?;
                decoder.printer.out.flush()?;
                if let Err(error) = result {
                    decoder
                        .status
                        .fail(format_args!("{}: {error}", opdwarf::input::name(path)));
                } else {
                    decoder.totals.report(decoder.status);
                }
                return Ok(());
            }
        }
        decoder.printer.out.flush()?;
    }
}

fn add_trees(modules: &mut Modules, roots: &[PathBuf]) -> Result<(), String> {
    for root in roots {
        let place = root.display();
        let metadata = root
            .metadata()
            .map_err(|error| format!("{place}: {error}"))?;
        if !metadata.is_dir() && files::module_name(root).is_none() {
            return Err(format!(
                "{place}: it is neither a directory nor named as a module is, NAME.ko"
            ));
        }
        modules.add_tree(root, |error| complain(format_args!("warning: {error}")));
    }
    Ok(())
}

/// A line that is not printed yet.
struct HeldLine {
    number: usize,
    text: String,
    frames: Vec<Logged>,
}

struct Decoder<'s, 'a, W> {
    files: Files<'a>,
    printer: Printer<W>,
    log: Log,
    evidence: Evidence<'a>,
    /// Of the last line that was read.
    number: usize,
    /// The lines from the first frame on. Any later line may show that a file is another build.
    held: Vec<HeldLine>,
    totals: Totals<'a>,
    status: &'s mut Status,
}

impl<W: Write> Decoder<'_, '_, W> {
    fn line(&mut self, line: &str) -> io::Result<()> {
        // Telnet follows a CR with a NUL, and a log that a crash cut short is padded with them.
        let text = line.replace('\0', "").trim_end().to_owned();
        let previous = self
            .held
            .last_mut()
            .filter(|held| held.number == self.number);
        self.number += 1;
        if let Some(previous) = previous
            && let Some(frame) = previous.frames.last_mut()
            && frame.ends_line
            && frame.location.module.is_none()
            && let Some((module, build_id)) = frame::wrapped_module(&text)
        {
            (frame.location.module, frame.build_id) = (Some(module), build_id);
            previous.text = format!("{}\n{text}", previous.text);
            return Ok(());
        }
        let frames = self.log.frames(&text);
        if frames.is_empty() && (self.held.is_empty() || self.printer.format == Format::Json) {
            return show::line(&mut self.printer, &text);
        }
        let number = self.number;
        self.held.push(HeldLine {
            number,
            text,
            frames,
        });
        Ok(())
    }

    /// Compares all frames that are held with the files, and then prints them.
    fn release(&mut self) -> io::Result<()> {
        let mut held = std::mem::take(&mut self.held);
        for frame in held.iter_mut().flat_map(|line| &mut line.frames) {
            self.log.settle(frame);
            if let Some(module) = &frame.location.module {
                self.files.open(module);
            }
            self.evidence.add_build_id(frame, &self.log);
        }
        for frame in held.iter().flat_map(|line| &line.frames) {
            let origin = Origin::of(frame, &self.log, &self.files);
            self.evidence.add_frame(frame, &origin);
        }
        for line in held {
            let mut answers = Vec::new();
            for frame in line.frames {
                let origin = Origin::of(&frame, &self.log, &self.files);
                let answer = resolve::answer(&frame, &origin, &self.evidence);
                // Without a size, `rsp+0x10` is a frame only if it names a function.
                let is_unknown = matches!(
                    answer.outcome,
                    Outcome::NoSymbol | Outcome::NoFile | Outcome::Data
                );
                if is_unknown && frame.location.size.is_none() && frame.location.module.is_none() {
                    continue;
                }
                let status = answer.status(&frame);
                self.status.raise(status);
                self.totals.add(&answer, status);
                answers.push((frame, answer));
            }
            for text in line.text.split('\n') {
                show::line(&mut self.printer, text)?;
            }
            show::answers(&mut self.printer, line.number, &answers)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Totals<'a> {
    frames: usize,
    without_chain: usize,
    /// For each file of another build, the first reason to think so.
    other_builds: BTreeMap<&'a Path, String>,
    said: HashSet<String>,
}

impl<'a> Totals<'a> {
    fn add(&mut self, answer: &Answer<'a>, status: Status) {
        self.frames += 1;
        self.without_chain += usize::from(status != Status::Success && answer.chains().is_empty());
        if let Some(mismatch) = &answer.mismatch {
            let reason = || mismatch.reason.clone();
            self.other_builds
                .entry(mismatch.path)
                .or_insert_with(reason);
        }
        if let (Outcome::NoFile | Outcome::Unreadable, Some(note)) = (answer.outcome, &answer.note)
            && self.said.insert(note.clone())
        {
            complain(note);
        }
    }

    fn report(&self, status: &mut Status) {
        for (path, reason) in &self.other_builds {
            let path = path.display();
            complain(format_args!(
                "{path} is another build than the log's: {reason}"
            ));
        }
        if self.frames == 0 {
            complain("the log has no frame of the form symbol+0x2d/0x5c");
            status.raise(Status::Negative);
        } else if self.without_chain > 0 {
            let (count, all) = (self.without_chain, self.frames);
            complain(format_args!("frames with no chain: {count} of {all}"));
        }
    }
}
