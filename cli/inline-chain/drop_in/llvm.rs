//! The flags of `llvm-symbolizer` and `llvm-addr2line`.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write as _};
use std::path::PathBuf;

use clap::{ArgAction, Parser};
use opdwarf::companions;
use opdwarf::terminal::Status;
use opdwarf_dropin::llvm::{FunctionNames, Options, Style, Symbolizer};
use opdwarf_dropin::{PathStyle, Tool};
use opdwarf_reader::OpenOptions;

use super::streams;

/// inline-chain, with the flags and the output of llvm-symbolizer or llvm-addr2line.
#[derive(Parser)]
#[command(version = concat!("(inline-chain) ", env!("CARGO_PKG_VERSION")), disable_version_flag = true)]
struct Args {
    #[arg(value_name = "REQUEST")]
    #[arg(
        help = "[CODE|DATA|FRAME] [FILE] ADDRESS[:OP_INDEX] [default: each line of standard input]"
    )]
    requests: Vec<String>,
    /// The file of every request
    #[arg(short = 'e', long, visible_alias = "exe", value_name = "FILE")]
    obj: Option<String>,
    /// Print each address before its answer
    #[arg(short, long, visible_alias = "print-address")]
    addresses: bool,
    /// Which name of a function to print
    #[arg(short, long, value_name = "KIND", require_equals = true, num_args = 0..=1)]
    #[arg(default_missing_value = "linkage", value_parser = ["none", "short", "linkage"])]
    functions: Option<String>,
    /// Print the callers of inlined functions too
    #[arg(short, long, visible_alias = "inlining", overrides_with = "no_inlines")]
    inlines: bool,
    /// Print one frame
    #[arg(long)]
    no_inlines: bool,
    /// Demangle C++ and Rust names
    #[arg(short = 'C', long, overrides_with = "no_demangle")]
    demangle: bool,
    /// Print names as they are stored
    #[arg(long)]
    no_demangle: bool,
    /// Print each frame on one line, or indent JSON
    #[arg(short, long)]
    pretty_print: bool,
    /// Print files without their directories
    #[arg(short = 's', long, overrides_with = "relativenames")]
    basenames: bool,
    /// Print files without the compilation directory
    #[arg(long)]
    relativenames: bool,
    /// The layout of the output
    #[arg(long, value_name = "STYLE", value_parser = ["LLVM", "GNU", "JSON"])]
    output_style: Option<String>,
    /// Print each field of a frame on a line of its own
    #[arg(long)]
    verbose: bool,
    /// Subtract this from each address
    #[arg(long, value_name = "OFFSET", default_value = "0", value_parser = integer)]
    adjust_vma: u64,
    /// Count addresses from the image base, which is 0 in ELF
    #[arg(long)]
    relative_address: bool,
    /// The architecture to read from a universal Mach-O file
    #[arg(long, value_name = "ARCH")]
    default_arch: Option<String>,
    /// Where to look for separate debug files, before /usr/lib/debug; repeat for more
    #[arg(long, value_name = "DIR")]
    debug_file_directory: Vec<PathBuf>,
    /// Fetch missing debug files from the servers in DEBUGINFOD_URLS, which is the default
    #[arg(long, overrides_with = "no_debuginfod")]
    debuginfod: bool,
    /// Fetch no debug file
    #[arg(long)]
    no_debuginfod: bool,
    /// The slot of an address that names none
    #[arg(long, value_name = "N", default_value = "0", value_parser = opdwarf_text::parse_op_index)]
    op_index: u8,
    /// Print the version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
}

fn integer(text: &str) -> Result<u64, &'static str> {
    opdwarf_dropin::parse_integer(text).ok_or("expected a non-negative integer")
}

impl Args {
    /// The options, with this command's defaults.
    fn options(&self, tool: Tool) -> Options {
        let is_addr2line = tool == Tool::LlvmAddr2line;
        Options {
            file: self.obj.clone().filter(|file| !file.is_empty()),
            style: match (self.output_style.as_deref(), is_addr2line) {
                (Some("JSON"), _) => Style::Json,
                (Some("GNU"), _) | (None, true) => Style::Gnu,
                _ => Style::Llvm,
            },
            functions: match (self.functions.as_deref(), is_addr2line) {
                (Some("short"), _) => FunctionNames::Short,
                (Some("none"), _) | (None, true) => FunctionNames::None,
                _ => FunctionNames::Linkage,
            },
            paths: match (self.basenames, self.relativenames) {
                (true, _) => PathStyle::Base,
                (_, true) => PathStyle::Relative,
                _ => PathStyle::Whole,
            },
            addresses: self.addresses,
            inlines: self.inlines || !(self.no_inlines || is_addr2line),
            demangle: self.demangle || !(self.no_demangle || is_addr2line),
            pretty: self.pretty_print,
            verbose: self.verbose,
            adjust_vma: self.adjust_vma,
            relative_addresses: self.relative_address,
            default_architecture: self.default_arch.clone(),
            hex_addresses: is_addr2line,
            op_index: self.op_index,
        }
    }

    fn open_options(&self) -> OpenOptions {
        let mut options = OpenOptions::default();
        companions::add_places(
            &mut options,
            &self.debug_file_directory,
            !self.no_debuginfod,
        );
        options
    }
}

/// The flags in the command's environment variable, and then those that can override them. The older
/// spellings, which sanitizers and pprof still use, become today's.
fn all_args(tool: Tool, given: Vec<OsString>) -> Vec<OsString> {
    let variable = match tool {
        Tool::LlvmAddr2line => "LLVM_ADDR2LINE_OPTS",
        _ => "LLVM_SYMBOLIZER_OPTS",
    };
    let preset = std::env::var(variable).unwrap_or_default();
    let args = preset.split_whitespace().map(OsString::from).chain(given);
    let respell = |arg: OsString| match arg.to_str() {
        Some("--inlining=true") => "--inlines".into(),
        Some("--inlining=false") => "--no-inlines".into(),
        Some("-demangle=true" | "--demangle=true") => "--demangle".into(),
        Some("-demangle=false" | "--demangle=false") => "--no-demangle".into(),
        _ => arg,
    };
    args.map(respell).collect()
}

pub fn run(tool: Tool, args: Vec<OsString>, status: &mut Status) -> io::Result<()> {
    let Some(args) = streams::parse::<Args>(tool, all_args(tool, args), status)? else {
        return Ok(());
    };
    let mut symbolizer = Symbolizer::new(args.options(tool), args.open_options());
    let mut out = BufWriter::new(io::stdout().lock());
    if let Some(message) = symbolizer.open_named_file(&mut out)? {
        streams::fail(format_args!("error: {message}"), status);
        return out.flush();
    }
    if !args.requests.is_empty() {
        symbolizer.start_array();
    }
    streams::serve(&args.requests, &mut out, |line, out| {
        symbolizer.answer(line, out)
    })?;
    symbolizer.finish(&mut out)?;
    out.flush()
}
