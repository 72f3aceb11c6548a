//! `inline-chain --profile`: samples to counts by function, line and chain.

mod data;
mod table;

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use opdwarf::terminal::{Status, complain, ignore_closed_pipe};
use opdwarf::{input, output};
use opdwarf_profile::{Columns, Options, Profile, flame_graph, folded_stacks};
use opdwarf_reader::{DebugFile, Symbolizer};
use opdwarf_text::parse_hex;
use table::By;

use crate::access::Accesses;
use crate::settings::{Format, Settings};

#[derive(clap::Args)]
#[group(id = "profile_flags", conflicts_with_all = ["pc", "op_index", "view", "list", "oops", "no_inlines"])]
#[command(next_help_heading = "Profiles")]
pub struct Args {
    /// Count samples by function, line and chain: lines of PC [SLOT] [COUNT], what
    /// `perf script` prints, or the log of `qemu -one-insn-per-tb -d exec`; - is standard input
    #[arg(long, value_name = "SAMPLES", group = "job")]
    pub profile: Option<PathBuf>,
    /// The fields of every line [default: two fields are pc,slot for VLIW code, else pc,count]
    #[arg(long, value_name = "FIELDS", requires = "profile")]
    columns: Option<ColumnsArg>,
    /// Subtract this hexadecimal number from each PC [default: from perf's mmap events, else 0]
    #[arg(long, value_name = "HEX", requires = "profile", allow_hyphen_values = true, value_parser = bias)]
    load_bias: Option<u64>,
    /// What perf calls FILE, if it has another name here
    #[arg(long, value_name = "NAME", requires = "profile")]
    dso: Option<PathBuf>,
    /// Count only this event's samples, where perf recorded several
    #[arg(long, value_name = "NAME", requires = "profile")]
    event: Option<String>,
    /// Print only this table; with `line` or `chain`, stacks name lines too
    #[arg(
        long,
        value_name = "WHAT",
        requires = "profile",
        conflicts_with = "access"
    )]
    by: Option<By>,
    /// How many rows of each table to print, or `all` [default: 20 in text, all in JSON]
    #[arg(long, value_name = "N", requires = "profile", value_parser = top, conflicts_with = "folded")]
    top: Option<usize>,
    /// Print folded stacks instead of tables
    #[arg(long, requires = "profile", conflicts_with_all = ["format", "access"])]
    folded: bool,
    /// Also write a flame graph; with -, print only that
    #[arg(
        long,
        value_name = "SVG",
        requires = "profile",
        conflicts_with = "access"
    )]
    flamegraph: Option<PathBuf>,
    /// For --access, each sample has the address of the instruction that caused it, as with perf's
    /// :pp events [default: it has the address of the next instruction]
    #[arg(long, requires = "profile", requires = "access")]
    precise: bool,
    /// For --access, the size of a cache line [default: 128 on PowerPC, else 64]
    #[arg(long, value_name = "BYTES", requires = "profile", requires = "access")]
    cache_line: Option<NonZero<u64>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ColumnsArg {
    #[value(name = "pc,slot")]
    PcSlot,
    #[value(name = "pc,count")]
    PcCount,
    /// As from `uniq -c` or `perf script -F period,ip`
    #[value(name = "count,pc")]
    CountPc,
}

impl Args {
    fn options(&self) -> Options {
        let mut options = Options::default();
        options.columns = self.columns.map(|columns| match columns {
            ColumnsArg::PcSlot => Columns::PcSlot,
            ColumnsArg::PcCount => Columns::PcCount,
            ColumnsArg::CountPc => Columns::CountPc,
        });
        options.load_bias = self.load_bias;
        options.dso = self.dso.clone();
        options.event = self.event.clone();
        options
    }

    fn prints_only_svg(&self) -> bool {
        self.flamegraph.as_deref() == Some(Path::new("-"))
    }

    fn stacks_have_lines(&self) -> bool {
        matches!(self.by, Some(By::Line | By::Chain))
    }
}

fn bias(text: &str) -> Result<u64, String> {
    let number = match text.strip_prefix('-') {
        Some(digits) => parse_hex(digits).map(u64::wrapping_neg),
        None => parse_hex(text),
    };
    number.ok_or_else(|| "it is not a hexadecimal number of 64 bits".to_owned())
}

fn top(text: &str) -> Result<usize, String> {
    match text {
        "all" => Ok(usize::MAX),
        _ => (text.parse().map(NonZero::get))
            .map_err(|_| "it is neither a number from 1 nor `all`".to_owned()),
    }
}

pub fn run(
    path: &Path,
    args: &Args,
    access: bool,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    match gather(path, args, settings, status) {
        Ok(Some((file, profile))) if access => {
            let symbolizer = Symbolizer::new(&file);
            match Accesses::open(&settings.path, &symbolizer) {
                Ok(mut accesses) => {
                    let resolver = accesses.resolver();
                    let printed =
                        data::print(&profile, &symbolizer, resolver, args, settings.format);
                    return ignore_closed_pipe(printed);
                }
                Err(message) => status.fail(message),
            }
        }
        Ok(Some((_, profile))) if !args.prints_only_svg() => {
            return ignore_closed_pipe(print(&profile, args, settings.format));
        }
        Ok(_) => {}
        Err(message) => status.fail(message),
    }
    Ok(())
}

fn print(profile: &Profile, args: &Args, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        _ if args.folded => (folded_stacks(profile, args.stacks_have_lines()).iter())
            .try_for_each(|line| writeln!(out, "{line}"))?,
        Format::Text => table::text(&mut out, profile, args.by, args.top.unwrap_or(20))?,
        Format::Json => table::json(&mut out, profile, args.by, args.top.unwrap_or(usize::MAX))?,
    }
    out.flush()
}

/// Reads and counts the samples, and writes any flame graph.
fn gather(
    path: &Path,
    args: &Args,
    settings: &Settings,
    status: &mut Status,
) -> Result<Option<(DebugFile, Profile)>, String> {
    if args.prints_only_svg()
        && (args.folded || args.top.is_some() || settings.format == Format::Json)
    {
        return Err(
            "`--flamegraph -` prints only the graph, so it cannot go with \
                    --folded, --top or --format json"
                .to_owned(),
        );
    }
    if let Some(svg) = &args.flamegraph {
        output::check(svg, path, "file of samples")?;
        output::check(svg, &settings.path, "ELF file")?;
    }
    let Some(file) = settings.open(status) else {
        return Ok(None);
    };
    let name = input::name(path);
    let samples = input::open(path).map_err(|error| format!("{name}: {error}"))?;
    let warn = |warning: &str| complain(format_args!("warning: {warning}"));
    let profile = opdwarf_profile::read(&file, &settings.path, samples, &args.options(), warn)
        .map_err(|error| format!("{name}: {error}"))?;
    if profile.is_dwarf_damaged {
        status.raise(Status::Failure);
    }
    if let Some(problem) = &profile.problem {
        complain(problem);
        status.raise(Status::Negative);
    }
    if let Some(svg) = &args.flamegraph
        && profile.samples > 0
    {
        let stacks = folded_stacks(&profile, args.stacks_have_lines());
        let bytes = flame_graph(&stacks, &settings.path);
        let bytes = bytes.map_err(|error| format!("cannot draw the flame graph: {error}"))?;
        output::write_text(svg, &bytes)?;
    }
    Ok(Some((file, profile)))
}
