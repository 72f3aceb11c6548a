//! The default job: looks up `--pc`, or each line of standard input, and prints the chains.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufReader, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use opdwarf::terminal::{self, Status, complain};
use opdwarf_reader::{Chain, Doubt, Symbolizer};
use opdwarf_text::each_batch;
use opdwarf_variables::VariableFinder;
use rayon::prelude::*;

use crate::print::{Answer, Printer};
use crate::queries::{Query, Wanted};
use crate::settings::Settings;
use crate::{access, vars};

/// Queries that have already arrived are looked up on every core, so many at a time.
const BATCH_QUERIES: usize = 1024;
const BATCH_BYTES: usize = 256 << 10;

/// The flags of a lookup.
pub struct Request<'a> {
    /// The one address to look up. Without it, the queries come from standard input.
    pub pc: Option<&'a str>,
    /// What to look up for a query that names no op index and no view.
    pub wanted: Wanted,
    pub vars: bool,
    pub access: bool,
    /// The stripped file that has the code for `--access`.
    pub code: Option<&'a Path>,
}

pub fn run(request: &Request<'_>, settings: &Settings, status: &mut Status) -> io::Result<()> {
    let file = if request.vars || request.access {
        settings.open(status)
    } else {
        settings.open_or_symbols(status)
    };
    let Some(mut file) = file else {
        return Ok(());
    };
    if let Some(path) = request.code {
        file = match file.with_code(path) {
            Ok(file) => file,
            Err(error) => {
                status.fail(format_args!("{}: {error}", path.display()));
                return Ok(());
            }
        };
    }
    // Freeing the tables of a kernel takes a tenth of the run.
    let symbolizer = ManuallyDrop::new(Symbolizer::new(&file));
    let open = || access::Accesses::open(request.code.unwrap_or(&settings.path), &symbolizer);
    let accesses = match request.access.then(open).transpose() {
        Ok(accesses) => accesses,
        Err(message) => {
            status.fail(message);
            return Ok(());
        }
    };
    let mut answerer = Answerer {
        finder: request.vars.then(|| VariableFinder::new(&symbolizer)),
        accesses,
        printer: Printer {
            out: BufWriter::new(io::stdout().lock()),
            format: settings.format,
            no_inlines: settings.no_inlines,
            is_stream: request.pc.is_none(),
        },
        missing_dwarf: (file.missing_dwarf())
            .map(|error| format!("{}: {error}", settings.path.display())),
        status,
        warned: HashSet::new(),
    };
    let wanted = request.wanted;
    if let Some(address) = request.pc {
        answerer.answer(address, lookup(&symbolizer, Query { address, wanted }), "")?;
        return terminal::ignore_closed_pipe(answerer.printer.out.flush());
    }
    let mut numbers = 1..;
    let input = BufReader::with_capacity(BATCH_BYTES, io::stdin().lock());
    each_batch(input, |lines| {
        let lines = lines.lines().map(str::trim).zip(numbers.by_ref());
        let lines: Vec<(&str, u64)> = lines.filter(|(line, _)| !line.is_empty()).collect();
        let find = |&(line, _): &(&str, u64)| lookup(&symbolizer, Query::parse(line, wanted)?);
        // One chunk is printed while the next is looked up.
        let mut ready: Vec<(&(&str, u64), _)> = Vec::new();
        for lines in lines.chunks(BATCH_QUERIES).chain([&[][..]]) {
            let mut next = Vec::new();
            rayon::in_place_scope(|scope| {
                if !lines.is_empty() {
                    scope.spawn(|_| {
                        next = lines.par_iter().map(|line| (line, find(line))).collect()
                    });
                }
                ready.into_iter().try_for_each(|(&(line, number), found)| {
                    answerer.answer(line, found, format_args!("line {number}: "))
                })
            })?;
            ready = next;
        }
        answerer.printer.out.flush()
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
    /// The warnings that were already printed, since a profile's addresses repeat them many times.
    warned: HashSet<String>,
}

impl<'a, W: Write> Answerer<'_, 'a, W> {
    fn answer(
        &mut self,
        text: &str,
        found: Result<Vec<Chain<'a>>, String>,
        prefix: impl Display,
    ) -> io::Result<()> {
        let answers = match found.and_then(|chains| self.answers(chains)) {
            Ok(answers) => answers,
            Err(mut message) => {
                if let Some(cause) = &self.missing_dwarf {
                    message = format!("{message}; {cause}");
                }
                self.status.fail(format_args!("{prefix}{message}"));
                return self.printer.failure(text, &message);
            }
        };
        let chains = || answers.iter().map(|answer| &answer.chain);
        let address = answers[0].chain.address();
        let is_symbol_only = |doubt: &Doubt| matches!(doubt, Doubt::SymbolOnly { .. });
        if chains().all(|chain| chain.frames().is_empty()) {
            complain(format_args!(
                "{prefix}{address} is not covered by any function or line in the DWARF"
            ));
            self.status.raise(Status::Negative);
        } else if chains().flat_map(Chain::doubts).any(is_symbol_only) {
            // A name without lines is not the answer that was asked for.
            self.status.raise(Status::Negative);
        }
        let doubts = chains().flat_map(Chain::doubts).map(ToString::to_string);
        let frames = answers
            .iter()
            .flat_map(|answer| answer.variables.iter().flatten());
        let unknowns = frames.flat_map(|frame| frame.warnings.iter().cloned());
        for warning in doubts.chain(unknowns) {
            if self.warned.insert(warning.clone()) {
                complain(format_args!("{prefix}warning: at {address}, {warning}"));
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
            let variables = self
                .finder
                .as_ref()
                .map(|finder| vars::find(finder, &chain));
            let access = self
                .accesses
                .as_mut()
                .map(|accesses| accesses.answer(&chain));
            Answer {
                variables: variables.unwrap_or_default(),
                access,
                chain,
            }
        };
        Ok(chains.into_iter().map(answer).collect())
    }
}
