//! `inline-chain --profile`: samples to counts by function, line and chain.

mod callers;
mod count;
mod folded;
mod loaded;
mod mappings;
mod names;
mod perf;
mod placement;
mod resolve;
mod samples;
mod table;
mod tree;

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use loaded::Loaded;
use opdwarf::terminal::{Status, ignore_closed_pipe};
use opdwarf::{input, output};
use opdwarf_reader::Image;
use resolve::Profile;
use samples::{Columns, Reader};

use crate::settings::{Format, Settings};

#[derive(clap::Args)]
#[group(id = "profile_flags", conflicts_with_all = ["pc", "op_index", "view", "list", "oops", "no_inlines"])]
#[command(next_help_heading = "Profiles")]
pub struct Args {
    /// Count samples by function, line and chain: lines of PC [SLOT] [COUNT], or what
    /// `perf script` prints; - is standard input
    #[arg(long, value_name = "SAMPLES", group = "job")]
    pub profile: Option<PathBuf>,
    /// The fields of every line [default: two fields are pc,slot for VLIW code, else pc,count]
    #[arg(long, value_name = "FIELDS", requires = "profile")]
    columns: Option<Columns>,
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
    #[arg(long, value_name = "WHAT", requires = "profile")]
    by: Option<By>,
    /// How many rows of each table to print, or `all` [default: 20 in text, all in JSON]
    #[arg(long, value_name = "N", requires = "profile", value_parser = top, conflicts_with = "folded")]
    top: Option<usize>,
    /// Print folded stacks instead of tables
    #[arg(long, requires = "profile", conflicts_with = "format")]
    folded: bool,
    /// Also write a flame graph; with -, print only that
    #[arg(long, value_name = "SVG", requires = "profile")]
    flamegraph: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum By {
    Function,
    Line,
    Chain,
}

impl Args {
    fn prints_only_svg(&self) -> bool {
        self.flamegraph.as_deref() == Some(Path::new("-"))
    }

    fn stacks_have_lines(&self) -> bool {
        matches!(self.by, Some(By::Line | By::Chain))
    }
}

fn bias(text: &str) -> Result<u64, String> {
    let number = match text.strip_prefix('-') {
        Some(digits) => samples::hex(digits).map(u64::wrapping_neg),
        None => samples::hex(text),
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

pub fn run(path: &Path, args: &Args, settings: &Settings, status: &mut Status) -> io::Result<()> {
    let profile = gather(path, args, settings, status).unwrap_or_else(|message| {
        status.fail(message);
        None
    });
    let Some(profile) = profile.filter(|_| !args.prints_only_svg()) else {
        return Ok(());
    };
    ignore_closed_pipe(print(&profile, args, settings.format))
}

fn print(profile: &Profile, args: &Args, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        _ if args.folded => (folded::stacks(&profile.tree, args.stacks_have_lines()).iter())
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
) -> Result<Option<Profile>, String> {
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
    let image = Image::new(&file);
    let mut loaded = Loaded::new(&image, &settings.path, args.dso.as_deref(), args.load_bias);
    let placed = |error: String| format!("{}: {error}", input::name(path));
    let reader = Reader::new(&image, &mut loaded, args.columns, args.event.as_deref());
    let samples = reader.read(path).map_err(placed)?;
    let placement = placement::place(&image, &loaded, &samples.spots).map_err(placed)?;
    let profile = resolve::profile(&image, &samples, &placement, status).map_err(placed)?;
    if let Some(svg) = args.flamegraph.as_ref().filter(|_| profile.samples > 0) {
        let stacks = folded::stacks(&profile.tree, args.stacks_have_lines());
        let bytes = folded::flame_graph(&stacks, &settings.path);
        let bytes = bytes.map_err(|error| format!("cannot draw the flame graph: {error}"))?;
        output::write_text(svg, &bytes)?;
    }
    Ok(Some(profile))
}
