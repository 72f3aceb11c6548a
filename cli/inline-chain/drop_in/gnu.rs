//! The flags of GNU `addr2line`.

use std::ffi::OsString;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use clap::{ArgAction, Parser};
use opdwarf::companions;
use opdwarf::terminal::Status;
use opdwarf_dropin::Tool;
use opdwarf_dropin::gnu::{Addr2line, Options};
use opdwarf_reader::OpenOptions;

use super::streams;

/// inline-chain, with the flags and the output of GNU addr2line.
#[derive(Parser)]
#[command(version = concat!("(inline-chain) ", env!("CARGO_PKG_VERSION")))]
#[command(infer_long_args = true, disable_version_flag = true)]
struct Args {
    /// Hexadecimal, or SYMBOL[+OFFSET]; add :N for slot N of a bundle [default: each line of standard input]
    #[arg(value_name = "ADDRESS")]
    requests: Vec<String>,
    /// The program, library or object
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    exe: PathBuf,
    /// Print each address before its answer
    #[arg(short, long)]
    addresses: bool,
    /// Print the names of functions
    #[arg(short, long)]
    functions: bool,
    /// Print the callers of inlined functions too
    #[arg(short, long)]
    inlines: bool,
    /// Demangle C++ and Rust names
    #[arg(short = 'C', long, value_name = "STYLE", require_equals = true, num_args = 0..=1)]
    #[arg(default_missing_value = "auto", value_parser = ["auto", "gnu-v3", "rust", "none"])]
    demangle: Option<String>,
    /// Print each frame on one line
    #[arg(short, long)]
    pretty_print: bool,
    /// Print files without their directories
    #[arg(short = 's', long)]
    basenames: bool,
    /// Take addresses as offsets in this section
    #[arg(short = 'j', long, value_name = "NAME")]
    section: Option<String>,
    /// The slot of an address that names none
    #[arg(long, value_name = "N", default_value = "0", value_parser = opdwarf_text::parse_op_index)]
    op_index: u8,
    /// Fetch no debug file from the servers in DEBUGINFOD_URLS
    #[arg(long)]
    no_debuginfod: bool,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
}

pub fn run(args: Vec<OsString>, status: &mut Status) -> io::Result<()> {
    let Some(args) = streams::parse::<Args>(Tool::Addr2line, args, status)? else {
        return Ok(());
    };
    let options = Options {
        addresses: args.addresses,
        functions: args.functions,
        inlines: args.inlines,
        demangle: args.demangle.is_some_and(|style| style != "none"),
        pretty: args.pretty_print,
        basenames: args.basenames,
        section: args.section,
        op_index: args.op_index,
    };
    let mut open = OpenOptions::default();
    companions::add_places(&mut open, &[], !args.no_debuginfod);
    match Addr2line::open(&args.exe, &open, options) {
        Ok(file) => {
            let mut out = BufWriter::new(io::stdout().lock());
            streams::serve(&args.requests, &mut out, |text, out| file.answer(text, out))?;
        }
        Err(error) => streams::fail(format_args!("{}: {error}", args.exe.display()), status),
    }
    Ok(())
}
