//! `inline-chain`: prints an operation's chain of inlined calls.

mod print;
mod queries;
#[path = "../terminal.rs"]
mod terminal;

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use opdwarf_reader::{Chain, DebugFile, OpenOptions, Symbolizer};
use print::{Format, Printer};
use queries::{Query, Wanted};
use terminal::{Status, complain};

/// Prints the chain of inlined calls of each operation at an address.
///
/// Without --pc it answers standard input, a line at a time: ADDRESS [OP_INDEX | view N]
#[derive(Parser)]
#[command(name = "inline-chain", version)]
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
}

fn main() -> ExitCode {
    let args = Args::parse();
    terminal::run(|status| {
        let path = args.file.or(args.exe).unwrap_or_else(|| "a.out".into());
        let mut options = OpenOptions::default();
        options.debug_directories.splice(..0, args.debug_dir);
        let file = match DebugFile::open_with(&path, &options) {
            Ok(file) => file,
            Err(error) => {
                complain(format_args!("{}: {error}", path.display()));
                *status = Status::Failure;
                return Ok(());
            }
        };
        let mut answerer = Answerer {
            symbolizer: Symbolizer::new(&file),
            printer: Printer {
                out: BufWriter::new(io::stdout().lock()),
                format: args.format,
                no_inlines: args.no_inlines,
                is_stream: args.pc.is_none(),
            },
            status,
            warned: HashSet::new(),
        };
        let wanted = (args.view.or(args.op_index.map(Wanted::Op))).unwrap_or(Wanted::Bundle);
        if let Some(address) = &args.pc {
            answerer.answer(address, Ok(Query { address, wanted }), "")?;
            return answerer.printer.out.flush();
        }
        let mut number = 0;
        queries::each_batch(io::stdin().lock(), |lines| {
            for line in lines.lines().map(str::trim) {
                number += 1;
                if !line.is_empty() {
                    let query = Query::parse(line, wanted);
                    answerer.answer(line, query, &format!("line {number}: "))?;
                }
            }
            answerer.printer.out.flush()
        })
    })
}

struct Answerer<'s, 'a, W> {
    symbolizer: Symbolizer<'a>,
    printer: Printer<W>,
    status: &'s mut Status,
    /// Doubts already explained, since a profile meets the same ones again and again.
    warned: HashSet<String>,
}

impl<'a, W: Write> Answerer<'_, 'a, W> {
    fn answer(
        &mut self,
        text: &str,
        query: Result<Query<'_>, String>,
        place: &str,
    ) -> io::Result<()> {
        let chains = query.and_then(|query| self.lookup(&query).map_err(|error| error.to_string()));
        let chains = match chains {
            Ok(chains) => chains,
            Err(message) => {
                complain(format_args!("{place}{message}"));
                *self.status = Status::Failure;
                return self.printer.failure(text, &message);
            }
        };
        let address = chains[0].address();
        if chains.iter().all(|chain| chain.frames().is_empty()) {
            complain(format_args!(
                "{place}{address} is not covered by any function or line in the DWARF"
            ));
            *self.status = Status::Negative.max(*self.status);
        }
        let doubts = chains
            .iter()
            .flat_map(Chain::doubts)
            .map(ToString::to_string);
        for warning in doubts.chain(address.warning().map(str::to_owned)) {
            if self.warned.insert(warning.clone()) {
                complain(format_args!("{place}warning: at {address}, {warning}"));
            }
        }
        self.printer.answer(&chains)
    }

    fn lookup(&self, query: &Query<'_>) -> Result<Vec<Chain<'a>>, opdwarf_reader::Error> {
        let address = self.symbolizer.parse_address(query.address)?;
        match query.wanted {
            Wanted::Bundle => self.symbolizer.lookup_bundle(&address),
            Wanted::Op(op_index) => Ok(vec![self.symbolizer.lookup(&address, op_index)?]),
            Wanted::Views => self.symbolizer.lookup_views(&address),
            Wanted::View(view) => Ok(vec![self.symbolizer.lookup_view(&address, view)?]),
        }
    }
}
