//! `inline-chain` under the name of `addr2line` or `llvm-symbolizer`, or with `--as NAME`.

mod gnu;
mod llvm;
mod streams;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use opdwarf::terminal;
use opdwarf_dropin::Tool;

/// Runs as another command, if the program's name or its first argument asks for that.
pub fn run_if_asked() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    let program = args.next()?;
    let tool = match tool_at(&program) {
        Some(tool) => tool,
        None => {
            let name = match args.next()?.to_str()? {
                "--as" => args.next()?,
                first => first.strip_prefix("--as=")?.into(),
            };
            let Some(tool) = tool_at(&name) else {
                let known = "addr2line, llvm-symbolizer or llvm-addr2line";
                let message = format!("--as takes {known}, not `{}`", name.display());
                return Some(terminal::run("inline-chain", |status| {
                    status.fail(message);
                    Ok(())
                }));
            };
            tool
        }
    };
    Some(terminal::run(tool.name(), |status| match tool {
        Tool::Addr2line => gnu::run(args.collect(), status),
        Tool::LlvmSymbolizer | Tool::LlvmAddr2line => llvm::run(tool, args.collect(), status),
    }))
}

fn tool_at(path: &OsString) -> Option<Tool> {
    Tool::named(&Path::new(path).file_name()?.to_string_lossy())
}
