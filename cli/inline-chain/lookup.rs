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

use crate::batch::{Batcher, Outcome};
use crate::print::{Answer, Printer};
use crate::queries::{Found, Query, Wanted};
use crate::settings::Settings;
use crate::{access, vars};

/// The most bytes of queries that are read at once, and of answers that are written at once.
const INPUT_BUFFER_BYTES: usize = 1 << 20;
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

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
    // Freeing the tables of a kernel would add to the run's time.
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
            out: BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout().lock()),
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
        answerer.answer(address, Query { address, wanted }.look_up(&symbolizer), "")?;
        return terminal::ignore_closed_pipe(answerer.printer.out.flush());
    }
    let can_print_early = !request.vars && !request.access;
    let mut batcher = Batcher::new(&symbolizer, wanted, settings, can_print_early);
    let mut numbers = 1..;
    let input = BufReader::with_capacity(INPUT_BUFFER_BYTES, io::stdin().lock());
    each_batch(input, |text| {
        let lines = text.lines().map(str::trim).zip(numbers.by_ref());
        let (lines, numbers): (Vec<&str>, Vec<u64>) =
            lines.filter(|(line, _)| !line.is_empty()).unzip();
        batcher.look_up(&lines, |index, outcome| match outcome {
            Outcome::Printed(text) => answerer.printer.out.write_all(text),
            Outcome::Found(found) => answerer.answer(
                lines[index],
                found,
                format_args!("line {}: ", numbers[index]),
            ),
        })?;
        answerer.printer.out.flush()
    })
}

/// Prints answers in the order of the queries, with their warnings, and sets the exit code.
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
    fn answer(&mut self, text: &str, found: Found<'a>, prefix: impl Display) -> io::Result<()> {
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
                code: None,
                chain,
            }
        };
        Ok(chains.into_iter().map(answer).collect())
    }
}
