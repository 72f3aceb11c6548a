//! `dwgen cc`

use std::ffi::OsString;
use std::io::ErrorKind;

use opdwarf::terminal::complain;
use opdwarf_wrapper::Ending;

use crate::encoding::EncodingArg;

/// The shell's exit codes for a program that is missing, and for one that cannot be run.
const NOT_FOUND: i32 = 127;
const CANNOT_RUN: i32 = 126;

#[derive(clap::Args)]
pub struct Args {
    /// How operations are written in the line table
    #[arg(long, default_value = "portable")]
    encoding: EncodingArg,
    /// The compiler, and then its own arguments
    #[arg(value_name = "COMPILER", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Ends the process as the compiler ended.
pub fn run(args: &Args) -> ! {
    let (compiler, arguments) = (&args.command[0], &args.command[1..]);
    let warn = |warning: &str| complain(format_args!("warning: {warning}"));
    let ending = opdwarf_wrapper::run(compiler, arguments, args.encoding.into(), &warn);
    let ending = ending.unwrap_or_else(|error| {
        complain(format_args!("cannot run {}: {error}", compiler.display()));
        Ending::Code(match error.kind() {
            ErrorKind::NotFound => NOT_FOUND,
            _ => CANNOT_RUN,
        })
    });
    ending.exit()
}
