//! `inline-chain --oops`: a kernel's log, with each frame's chain of inlined calls.

mod files;
mod log;
mod resolve;
mod show;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::print::Printer;
use crate::terminal::{Status, complain};
use crate::{Job, queries};
use files::{Files, Modules, Opened};
use log::{Log, Logged};
use resolve::Outcome;

#[derive(clap::Args)]
#[group(id = "oops_flags", conflicts_with_all = ["pc", "op_index", "view", "list", "profile"])]
#[command(next_help_heading = "Kernel logs")]
pub struct Args {
    /// Print a kernel's log with each frame's chain; - is standard input. FILE is vmlinux or a module
    #[arg(long, value_name = "LOG", group = "job")]
    oops: Option<PathBuf>,
    /// A tree that holds the log's modules, or one module; repeat for more
    #[arg(long, value_name = "DIR", requires = "oops")]
    modules: Vec<PathBuf>,
}

impl Args {
    pub fn is_asked(&self) -> bool {
        self.oops.is_some()
    }
}

enum Stop {
    Input(io::Error),
    Output(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Input(error)
    }
}

pub fn run(args: &Args, job: &Job<'_>, status: &mut Status) -> io::Result<()> {
    let Some(path) = &args.oops else {
        return Ok(());
    };
    let is_module = files::module_name(job.path).is_some();
    // Modules alone will do, so the default of FILE need not exist.
    let is_needed = args.modules.is_empty() || job.path != Path::new("a.out") || job.path.exists();
    let file = match is_needed.then(|| job.open(status)) {
        Some(None) => return Ok(()),
        file => file.flatten().filter(|_| !is_module),
    };
    let Some(modules) = modules(args, is_module.then_some(job.path), status) else {
        return Ok(());
    };
    let kernel = file.as_ref().map(|file| Opened::new(job.path, file));
    let mut decoder = Decoder {
        files: Files::new(kernel, &modules, job.options),
        printer: Printer {
            out: BufWriter::new(io::stdout().lock()),
            format: job.format,
            no_inlines: job.no_inlines,
            is_stream: false,
        },
        log: Log::default(),
        number: 0,
        held: Vec::new(),
        totals: Totals::default(),
        status,
    };
    let read = queries::open(path).map_err(Stop::Input).and_then(|input| {
        queries::each_batch(input, |lines| {
            let written = lines.lines().try_for_each(|line| decoder.line(line));
            (written.and_then(|()| decoder.printer.out.flush())).map_err(Stop::Output)
        })
    });
    decoder.release()?;
    decoder.printer.out.flush()?;
    match read {
        Ok(()) => decoder.totals.report(decoder.status),
        Err(Stop::Output(error)) => return Err(error),
        Err(Stop::Input(error)) => {
            complain(format_args!("{}: {error}", queries::name(path)));
            *decoder.status = Status::Failure;
        }
    }
    Ok(())
}

fn modules(args: &Args, file: Option<&Path>, status: &mut Status) -> Option<Modules> {
    for root in &args.modules {
        let fault = match root.metadata() {
            Err(error) => error.to_string(),
            Ok(metadata) if metadata.is_dir() || files::module_name(root).is_some() => continue,
            Ok(_) => "it is neither a directory nor named as a module is, NAME.ko".to_owned(),
        };
        complain(format_args!("{}: {fault}", root.display()));
        *status = Status::Failure;
        return None;
    }
    let roots = file
        .into_iter()
        .chain(args.modules.iter().map(AsRef::as_ref));
    Some(Modules::find(roots, |error| {
        complain(format_args!("warning: {error}"));
    }))
}

struct Decoder<'s, 'a, W> {
    files: Files<'a>,
    printer: Printer<W>,
    log: Log,
    /// Of the last line that was read.
    number: usize,
    /// That line's frames, while the next may yet name the module of the last.
    held: Vec<Logged>,
    totals: Totals<'a>,
    status: &'s mut Status,
}

impl<W: Write> Decoder<'_, '_, W> {
    fn line(&mut self, line: &str) -> io::Result<()> {
        let line = log::clean(line);
        if (self.held.last_mut()).is_some_and(|frame| frame.take_wrapped_module(&line)) {
            show::line(&mut self.printer, &line)?;
            self.release()?;
            self.number += 1;
            return Ok(());
        }
        self.release()?;
        self.number += 1;
        show::line(&mut self.printer, &line)?;
        self.held = self.log.frames(&line);
        match self.held.last() {
            Some(frame) if frame.ends_line && frame.location.module.is_none() => Ok(()),
            _ => self.release(),
        }
    }

    fn release(&mut self) -> io::Result<()> {
        let mut answers = Vec::new();
        for mut frame in self.held.drain(..) {
            let builds = self.files.of(frame.location.module.as_deref());
            let answer = resolve::answer(&mut frame, builds);
            // Without a size, `rsp+0x10` is a frame only if it names a function.
            let is_unknown = matches!(answer.outcome, Outcome::NoSymbol | Outcome::NoFile);
            if is_unknown && frame.location.size.is_none() && frame.location.module.is_none() {
                continue;
            }
            let status = answer.status(&frame);
            *self.status = status.max(*self.status);
            self.totals.add(&answer, status);
            answers.push((frame, answer));
        }
        show::answers(&mut self.printer, self.number, &answers)
    }
}

#[derive(Default)]
struct Totals<'a> {
    frames: usize,
    unanswered: usize,
    /// For each file of another build, how many frames show that.
    wrong: BTreeMap<&'a Path, usize>,
    said: HashSet<String>,
}

impl<'a> Totals<'a> {
    fn add(&mut self, answer: &resolve::Answer<'a>, status: Status) {
        self.frames += 1;
        self.unanswered += usize::from(status != Status::Success);
        if let Some(path) = answer.wrong_file {
            *self.wrong.entry(path).or_default() += 1;
        }
        if let (Outcome::NoFile | Outcome::Unreadable, Some(note)) = (answer.outcome, &answer.note)
            && self.said.insert(note.clone())
        {
            complain(note);
        }
    }

    fn report(&self, status: &mut Status) {
        for (path, count) in &self.wrong {
            complain(format_args!(
                "{} is another build than the log's, by {count} of the frames; \
                 do not trust its other chains either",
                path.display()
            ));
        }
        if self.frames == 0 {
            complain("the log has no frame of the form symbol+0x2d/0x5c");
            *status = Status::Negative.max(*status);
        } else if self.unanswered > 0 {
            let (count, all) = (self.unanswered, self.frames);
            complain(format_args!("frames with no chain: {count} of {all}"));
        }
    }
}
