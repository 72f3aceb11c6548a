//! `inline-chain --oops`: a kernel's log, with each frame's chain of inlined calls.

mod details;
mod input;
mod show;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use details::Details;
use opdwarf::terminal::{Status, complain};
use opdwarf_oops::{Answer, DecodedLine, Decoder, KernelFiles, LogFrame, Outcome};

use crate::print::Printer;
use crate::settings::{Format, Settings};
pub use details::Wanted;
use input::{Arrival, Input};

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
    wanted: Wanted,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    // Modules alone will do, so the default of FILE need not exist.
    let is_needed =
        module_trees.is_empty() || settings.path != Path::new("a.out") || settings.path.exists();
    let mut files = KernelFiles::new(settings.options.clone());
    if is_needed {
        let Some(file) = settings.open(status) else {
            return Ok(());
        };
        files.add_file(&settings.path, file);
    }
    for root in module_trees {
        let warn = |warning| complain(format_args!("warning: {warning}"));
        if let Err(error) = files.add_module_tree(root, warn) {
            status.fail(format_args!("{}: {error}", root.display()));
            return Ok(());
        }
    }
    let mut decoder = Decoder::new(&files);
    if settings.format == Format::Json {
        decoder = decoder.only_lines_with_frames();
    }
    let mut printer = Printer {
        out: BufWriter::new(io::stdout().lock()),
        format: settings.format,
        no_inlines: settings.no_inlines,
        is_stream: false,
    };
    let (mut input, mut totals) = (Input::start(path), Totals::default());
    let mut details = Details::new(wanted);
    loop {
        let arrival = input.next(decoder.has_pending_lines());
        if let Arrival::Lines(lines) = &arrival {
            for text in lines.lines().filter_map(|line| decoder.push_line(line)) {
                show::line(&mut printer, &text)?;
            }
        } else {
            for line in decoder.decode() {
                totals.add(&line, status);
                let of_frames =
                    (line.answers.iter()).map(|(frame, answer)| details.of(frame, answer, status));
                show::decoded_line(&mut printer, &line, of_frames)?;
            }
        }
        printer.out.flush()?;
        if let Arrival::End(result) = arrival {
            match result {
                Ok(()) => totals.report(status),
                Err(error) => status.fail(format_args!("{}: {error}", opdwarf::input::name(path))),
            }
            return Ok(());
        }
    }
}

/// The exit code that one frame's answer calls for.
fn status_of(frame: &LogFrame, answer: &Answer<'_>) -> Status {
    match answer.outcome {
        Outcome::Found | Outcome::Ambiguous | Outcome::Generated | Outcome::Data => Status::Success,
        // Stacks are full of pointers to padding.
        Outcome::NotCovered if !frame.is_reliable => Status::Success,
        Outcome::Unreadable => Status::Failure,
        _ => Status::Negative,
    }
}

#[derive(Default)]
struct Totals<'a> {
    frames: usize,
    without_chain: usize,
    /// For each file of another build, the first reason to think so.
    other_builds: BTreeMap<&'a Path, String>,
    /// The notes about missing or unreadable files that were already printed.
    printed_notes: HashSet<String>,
}

impl<'a> Totals<'a> {
    fn add(&mut self, line: &DecodedLine<'a>, status: &mut Status) {
        for (frame, answer) in &line.answers {
            let of_frame = status_of(frame, answer);
            status.raise(of_frame);
            self.add_frame(answer, of_frame);
        }
    }

    fn add_frame(&mut self, answer: &Answer<'a>, status: Status) {
        self.frames += 1;
        self.without_chain += usize::from(status != Status::Success && answer.chains().is_empty());
        if let Some(mismatch) = &answer.mismatch {
            let reason = || mismatch.reason.clone();
            self.other_builds
                .entry(mismatch.path)
                .or_insert_with(reason);
        }
        if let (Outcome::NoFile | Outcome::Unreadable, Some(note)) = (answer.outcome, &answer.note)
            && self.printed_notes.insert(note.clone())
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
