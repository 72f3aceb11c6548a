//! Runs another project's program.

use std::path::Path;
use std::process::Command;

const TIMEOUT_SECONDS: &str = "30";
/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

pub struct Ran {
    /// Its standard output, or why it failed.
    pub out: Result<String, String>,
    /// The command and all that it printed.
    pub transcript: String,
}

pub fn run(program: &Path, arguments: &[String], directory: &Path) -> Ran {
    let mut transcript = format!("$ {}", program.display());
    for argument in arguments {
        let quote = if argument.contains(' ') { "'" } else { "" };
        transcript += &format!(" {quote}{argument}{quote}");
    }
    transcript.push('\n');
    let output = Command::new("timeout")
        .args(["--kill-after=5", TIMEOUT_SECONDS])
        .arg(program)
        .args(arguments)
        .current_dir(directory)
        // No reader may ask a server for debug files, or translate its output.
        .env("DEBUGINFOD_URLS", "")
        .env("LC_ALL", "C")
        .output();
    let out = output
        .map_err(|error| format!("cannot run `timeout`: {error}"))
        .and_then(|output| {
            let out = String::from_utf8_lossy(&output.stdout).into_owned();
            transcript += &out;
            transcript += &String::from_utf8_lossy(&output.stderr);
            match output.status.code() {
                Some(0) => Ok(out),
                Some(TIMED_OUT) => Err(format!("no answer in {TIMEOUT_SECONDS} seconds")),
                _ => Err(output.status.to_string()),
            }
        });
    Ran { out, transcript }
}
