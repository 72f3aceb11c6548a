//! `inline-chain`: prints an operation's chain of inlined calls.

mod access;
mod list;
#[cfg(test)]
#[path = "../manual.rs"]
mod manual;
mod oops;
#[path = "../output.rs"]
mod output;
mod print;
mod profile;
mod queries;
#[path = "../terminal.rs"]
mod terminal;
mod vars;

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufReader, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use opdwarf_reader::{Chain, DebugFile, Doubt, Error, OpenOptions, Symbolizer};
use opdwarf_variables::VariableFinder;
use print::{Answer, Format, Printer};
use queries::{Query, Wanted};
use rayon::prelude::*;
use terminal::{Status, complain};

/// Queries that have already arrived are looked up on every core, so many at a time.
const BATCH_QUERIES: usize = 1024;
const BATCH_BYTES: usize = 256 << 10;

/// Prints the chain of inlined calls of each operation at an address.
///
/// Without --pc it answers standard input, a line at a time: ADDRESS [OP_INDEX | view N]
#[derive(Parser)]
#[command(name = "inline-chain", version)]
#[command(group = clap::ArgGroup::new("job").conflicts_with_all(["pc", "op_index", "view"]))]
struct Args {
    /// The ELF file, or an archive's member as "lib.a(x.o)" [default: a.out]
    file: Option<PathBuf>,
    /// The ELF file, as addr2line names it
    #[arg(short, long = "exe", value_name = "FILE", conflicts_with = "file")]
    exe: Option<PathBuf>,
    /// 0x1000, 1000, symbol, symbol+45, "symbol+0x2d/0x5c [module]" or .text+0x4dd
    #[arg(long, value_name = "ADDRESS")]
    pc: Option<String>,
    /// The operation's slot in the bundle [default: every slot]
    #[arg(long, value_name = "N", value_parser = queries::op_index)]
    op_index: Option<u8>,
    /// A location view of the address, from 0, or `all`
    #[arg(long, value_name = "N", value_parser = queries::view, conflicts_with = "op_index")]
    view: Option<Wanted>,
    /// Print only the operation's own file and line
    #[arg(long)]
    no_inlines: bool,
    /// Where to look for separate debug files, before /usr/lib/debug; repeat for more
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
    /// How to print the answers
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    vars: vars::Args,
    #[command(flatten)]
    access: access::Args,
    #[command(flatten)]
    list: list::Args,
    #[command(flatten)]
    oops: oops::Args,
    #[command(flatten)]
    profile: profile::Args,
}

/// What every job is given.
struct Job<'j> {
    path: &'j std::path::Path,
    options: &'j OpenOptions,
    format: Format,
    no_inlines: bool,
}

impl Job<'_> {
    /// Opens the file, or says why not.
    fn open(&self, status: &mut Status) -> Option<DebugFile> {
        self.report(DebugFile::open_with(self.path, self.options), status)
    }

    /// The same, but a file without DWARF opens too if its symbols name code.
    fn open_or_symbols(&self, status: &mut Status) -> Option<DebugFile> {
        self.report(DebugFile::open_or_symbols(self.path, self.options), status)
    }

    fn report(&self, opened: Result<DebugFile, Error>, status: &mut Status) -> Option<DebugFile> {
        opened
            .inspect_err(|error| {
                complain(format_args!("{}: {error}", self.path.display()));
                *status = Status::Failure;
            })
            .ok()
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    terminal::run(|status| {
        let path = args.file.or(args.exe).unwrap_or_else(|| "a.out".into());
        let mut options = OpenOptions::default();
        options.debug_directories.splice(..0, args.debug_dir);
        let job = Job {
            path: &path,
            options: &options,
            format: args.format,
            no_inlines: args.no_inlines,
        };
        if args.list.is_asked() {
            return list::run(&args.list, &job, status);
        } else if args.oops.is_asked() {
            return oops::run(&args.oops, &job, status);
        } else if args.profile.is_asked() {
            return profile::run(&args.profile, &job, status);
        }
        let file = if args.vars.is_asked() || args.access.is_asked() {
            job.open(status)
        } else {
            job.open_or_symbols(status)
        };
        let Some(file) = file.and_then(|file| args.access.add_code(file, status)) else {
            return Ok(());
        };
        // Freeing the tables of a kernel takes a tenth of the run.
        let symbolizer = ManuallyDrop::new(Symbolizer::new(&file));
        let open = || access::Accesses::open(&args.access, &job, &symbolizer);
        let accesses = match args.access.is_asked().then(open).transpose() {
            Ok(accesses) => accesses,
            Err(message) => {
                complain(message);
                *status = Status::Failure;
                return Ok(());
            }
        };
        let mut answerer = Answerer {
            finder: (args.vars.is_asked()).then(|| VariableFinder::new(&symbolizer)),
            accesses,
            printer: Printer {
                out: BufWriter::new(io::stdout().lock()),
                format: args.format,
                no_inlines: args.no_inlines,
                is_stream: args.pc.is_none(),
            },
            missing_dwarf: (file.missing_dwarf())
                .map(|error| format!("{}: {error}", path.display())),
            status,
            warned: HashSet::new(),
        };
        let wanted = (args.view.or(args.op_index.map(Wanted::Op))).unwrap_or(Wanted::Bundle);
        if let Some(address) = &args.pc {
            answerer.answer(address, lookup(&symbolizer, Query { address, wanted }), "")?;
            return terminal::ignore_closed_pipe(answerer.printer.out.flush());
        }
        let mut numbers = 1..;
        let input = BufReader::with_capacity(BATCH_BYTES, io::stdin().lock());
        queries::each_batch(input, |lines| {
            let lines = lines.lines().map(str::trim).zip(numbers.by_ref());
            let lines: Vec<(&str, u64)> = lines.filter(|it| !it.0.is_empty()).collect();
            let find = |&(line, _): &(&str, u64)| lookup(&symbolizer, Query::parse(line, wanted)?);
            // One chunk is printed while the next is looked up.
            let mut ready: Vec<(&(&str, u64), _)> = Vec::new();
            for lines in lines.chunks(BATCH_QUERIES).chain([&[][..]]) {
                let mut next = Vec::new();
                rayon::in_place_scope(|scope| {
                    if !lines.is_empty() {
                        scope.spawn(|_| next = lines.par_iter().map(|it| (it, find(it))).collect());
                    }
                    ready.into_iter().try_for_each(|(&(line, number), found)| {
                        answerer.answer(line, found, format_args!("line {number}: "))
                    })
                })?;
                ready = next;
            }
            answerer.printer.out.flush()
        })
    })
}

fn lookup<'a>(symbolizer: &Symbolizer<'a>, query: Query<'_>) -> Result<Vec<Chain<'a>>, String> {
    let chains = symbolizer
        .parse_address(query.address)
        .and_then(|address| match query.wanted {
            Wanted::Bundle => symbolizer.lookup_bundle(&address),
            Wanted::Op(op_index) => Ok(vec![symbolizer.lookup(&address, op_index)?]),
            Wanted::Views => symbolizer.lookup_views(&address),
            Wanted::View(view) => Ok(vec![symbolizer.lookup_view(&address, view)?]),
        });
    let chains = chains.map_err(|error| error.to_string())?;
    if chains.iter().any(|chain| !chain.frames().is_empty()) {
        return Ok(chains);
    }
    let named = chains.into_iter().map(|chain| symbolizer.or_symbol(chain));
    Ok(named.collect())
}

struct Answerer<'s, 'a, W> {
    finder: Option<VariableFinder<'s, 'a>>,
    accesses: Option<access::Accesses<'s, 'a>>,
    printer: Printer<W>,
    /// Why the file has no DWARF, if it has only symbols.
    missing_dwarf: Option<String>,
    status: &'s mut Status,
    /// Doubts already explained, since a profile meets the same ones again and again.
    warned: HashSet<String>,
}

impl<'a, W: Write> Answerer<'_, 'a, W> {
    fn answer(
        &mut self,
        text: &str,
        found: Result<Vec<Chain<'a>>, String>,
        place: impl Display,
    ) -> io::Result<()> {
        let answers = match found.and_then(|chains| self.answers(chains)) {
            Ok(answers) => answers,
            Err(mut message) => {
                if let Some(cause) = &self.missing_dwarf {
                    message = format!("{message}; {cause}");
                }
                complain(format_args!("{place}{message}"));
                *self.status = Status::Failure;
                return self.printer.failure(text, &message);
            }
        };
        let chains = || answers.iter().map(|answer| &answer.chain);
        let address = answers[0].chain.address();
        let is_symbol_only = |doubt: &Doubt| matches!(doubt, Doubt::SymbolOnly { .. });
        if chains().all(|chain| chain.frames().is_empty()) {
            complain(format_args!(
                "{place}{address} is not covered by any function or line in the DWARF"
            ));
            *self.status = Status::Negative.max(*self.status);
        } else if chains().flat_map(Chain::doubts).any(is_symbol_only) {
            // A name without lines is not the answer that was asked for.
            *self.status = Status::Negative.max(*self.status);
        }
        let doubts = chains().flat_map(Chain::doubts).map(ToString::to_string);
        let frames = answers.iter().flat_map(|it| it.variables.iter().flatten());
        let unknowns = frames.flat_map(|frame| frame.warnings.iter().cloned());
        for warning in doubts.chain(unknowns) {
            if self.warned.insert(warning.clone()) {
                complain(format_args!("{place}warning: at {address}, {warning}"));
            }
        }
        self.printer.answer(&answers)
    }

    fn answers(&mut self, chains: Vec<Chain<'a>>) -> Result<Vec<Answer<'a>>, String> {
        let is_view = chains.iter().any(|chain| chain.view().is_some());
        if is_view && (self.finder.is_some() || self.accesses.is_some()) {
            return Err("--vars and --access describe an instruction, so they take no view".into());
        }
        if self.missing_dwarf.is_some() && chains[0].frames().is_empty() {
            return Err(format!("no symbol holds {}", chains[0].address()));
        }
        let answer = |chain: Chain<'a>| {
            let variables = self.finder.as_ref().map(|it| vars::find(it, &chain));
            let access = self.accesses.as_mut().map(|it| it.answer(&chain));
            Answer {
                variables: variables.unwrap_or_default(),
                access,
                chain,
            }
        };
        Ok(chains.into_iter().map(answer).collect())
    }
}
