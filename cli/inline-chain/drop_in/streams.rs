//! What the stand-ins share: reading their flags, and answering each request before the next is read.

use std::ffi::OsString;
use std::io::{self, BufWriter, StdoutLock, Write as _};

use clap::error::{ContextKind, ErrorKind};
use opdwarf::terminal::{self, Status};
use opdwarf_dropin::Tool;

pub type Output = BufWriter<StdoutLock<'static>>;

/// Prints an error, and makes the exit code 1, which is the only one that the originals fail with.
pub fn fail(message: impl std::fmt::Display, status: &mut Status) {
    terminal::complain(message);
    status.raise(Status::Negative);
}

/// Parses the arguments. The result is None after an error, the help or the version was printed.
pub fn parse<Args: clap::Parser>(
    tool: Tool,
    args: Vec<OsString>,
    status: &mut Status,
) -> io::Result<Option<Args>> {
    if let Some(file) = args
        .iter()
        .find(|arg| arg.as_encoded_bytes().starts_with(b"@"))
    {
        fail(
            format_args!(
                "`{}`: inline-chain does not read flags from a file",
                file.display()
            ),
            status,
        );
        return Ok(None);
    }
    let command = Args::command().name(tool.name()).no_binary_name(true);
    let matches = command.args_override_self(true).try_get_matches_from(args);
    let error = match matches.and_then(|matches| Args::from_arg_matches(&matches)) {
        Ok(args) => return Ok(Some(args)),
        Err(error) => error,
    };
    if let (ErrorKind::UnknownArgument, Some(flag)) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    {
        fail(
            format_args!(
                "inline-chain does not support the flag `{flag}`; --help lists those that it does"
            ),
            status,
        );
    } else {
        error.print()?;
        if error.use_stderr() {
            status.raise(Status::Negative);
        }
    }
    Ok(None)
}

/// Answers the requests on the command line, or else each line of standard input. The output is
/// flushed before every wait for input, since a caller such as perf waits for it in turn.
pub fn serve(
    requests: &[String],
    out: &mut Output,
    mut answer: impl FnMut(&str, &mut Output) -> io::Result<Option<String>>,
) -> io::Result<()> {
    let mut answer_all = |requests: &mut dyn Iterator<Item = &str>| {
        for request in requests {
            if let Some(message) = answer(request, out)? {
                terminal::complain(format_args!("error: {message}"));
            }
        }
        out.flush()
    };
    if requests.is_empty() {
        opdwarf_text::each_batch(io::stdin().lock(), |lines| answer_all(&mut lines.lines()))
    } else {
        answer_all(&mut requests.iter().map(String::as_str))
    }
}
