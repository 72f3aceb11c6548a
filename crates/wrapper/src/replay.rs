//! Runs a job again for its machine IR, with nothing printed and every file in a scratch directory.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use opdwarf_importer::MACHINE_IR_OPTION;

use crate::children::Children;
use crate::driver::is_standard_input;
use crate::job::{Job, starts_with};

/// The options of `-cc1` whose next word is a file that it writes.
const OUTPUT_OPTIONS: [&str; 12] = [
    "-coverage-notes-file",
    "-dependency-dot",
    "-dependency-file",
    "-diagnostic-log-file",
    "-header-include-file",
    "-index-store-path",
    "-module-dependency-dir",
    "-o",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-split-dwarf-output",
    "-stack-usage-file",
];
/// Those whose file follows in the same word.
const JOINED_OUTPUT_OPTIONS: [&str; 6] = [
    "-coverage-notes-file=",
    "-fmodule-output=",
    "-fthin-link-bitcode=",
    "-ftime-trace=",
    "-stats-file=",
    "--symbol-graph-dir=",
];
/// Parts of lld's options that write files during link-time optimisation, and take no second word.
const LTO_OUTPUT_OPTIONS: [&str; 3] = ["save-temps", "time-trace", "-plugin-opt=dwo_dir="];

pub struct Replay<'r> {
    pub jobs: &'r [Job],
    pub standard_input: Option<&'r Path>,
    pub children: &'r Children,
    pub scratch: &'r Path,
    /// How many scratch files have been named.
    pub named: Cell<usize>,
}

impl Replay<'_> {
    /// What a compilation writes with these options for its code generator, in place of an object.
    pub fn text(&self, job: &Job, options: &[&str]) -> Result<String, String> {
        let output = self.compile(job, options)?;
        let text = read_text(&output);
        _ = std::fs::remove_file(output);
        text
    }

    /// The machine IR of each module that lld compiles in a link.
    pub fn link_time_modules(&self, link: &Job) -> Result<Vec<String>, String> {
        let directory = self.new_path();
        std::fs::create_dir(&directory).map_err(|error| error.to_string())?;
        let mut command = Command::new(&link.program);
        for argument in &link.arguments {
            let text = argument.to_string_lossy();
            if !(text.starts_with('-') && LTO_OUTPUT_OPTIONS.iter().any(|part| text.contains(part)))
            {
                command.arg(self.restored(link, argument)?);
            }
        }
        // The last use of an option counts. The cache must neither give objects nor take machine IR.
        command.args([
            "-mllvm",
            MACHINE_IR_OPTION,
            "--thinlto-cache-dir=",
            "--opt-remarks-filename",
            "",
        ]);
        command.arg(joined("--lto-obj-path=", &directory.join("module")));
        command.arg("-o").arg(self.new_path());
        // lld saves what its code generator wrote, and then fails because that is no object.
        let result = self.run(&mut command);
        let files = directory.read_dir().map_err(|error| error.to_string())?;
        let mut paths: Vec<PathBuf> = files.flatten().map(|file| file.path()).collect();
        paths.sort();
        if paths.is_empty() {
            result?;
        }
        let mut texts = paths
            .iter()
            .map(|path| read_text(path))
            .collect::<Result<Vec<_>, _>>()?;
        texts.retain(|text| text.contains("\nbody:"));
        Ok(texts)
    }

    /// Runs a compilation again, and returns its output's path.
    fn compile(&self, job: &Job, options: &[&str]) -> Result<PathBuf, String> {
        let mut command = Command::new(&job.program);
        let mut output = PathBuf::new();
        let mut arguments = job.arguments.iter();
        while let Some(argument) = arguments.next() {
            let with_file = JOINED_OUTPUT_OPTIONS
                .iter()
                .find(|option| starts_with(argument, option));
            if OUTPUT_OPTIONS.iter().any(|option| argument == option) {
                let path = self.new_path();
                command.arg(argument).arg(&path);
                arguments.next();
                if argument == "-o" {
                    output = path;
                }
            } else if let Some(option) = with_file {
                command.arg(joined(option, &self.new_path()));
            } else if argument == "-emit-obj" && !options.is_empty() {
                command.arg("-S");
            } else {
                command.arg(self.restored(job, argument)?);
            }
        }
        // The user has seen the warnings, and some take an analysis of their own.
        command.args(["-w", "-fno-verbose-asm"]);
        command.args(options.iter().flat_map(|option| ["-mllvm", option]));

        let input = job.input().unwrap_or_default();
        let is_source = !self.jobs.iter().any(|earlier| job.reads(earlier));
        match self.standard_input {
            Some(copy) if is_standard_input(input) => {
                command.stdin(File::open(copy).map_err(|error| error.to_string())?);
                self.run_with_input(&mut command)?;
            }
            _ if is_source && !job.path(input).is_file() => {
                let input = input.display();
                return Err(format!(
                    "{input} is not a regular file, so it cannot be read again"
                ));
            }
            _ => self.run(&mut command)?,
        }
        Ok(output)
    }

    /// An argument of a job. If that is a temporary file which the driver has removed, it is made again.
    fn restored(&self, job: &Job, argument: &OsStr) -> Result<OsString, String> {
        let mut earlier = self
            .jobs
            .iter()
            .take_while(|&other| !std::ptr::eq(other, job));
        let maker = earlier.find(|earlier| earlier.output() == Some(argument));
        let Some(maker) = maker.filter(|maker| !maker.path(argument).exists()) else {
            return Ok(argument.to_owned());
        };
        if maker.is_compilation() {
            return Ok(self.compile(maker, &[])?.into());
        }
        let (mut command, output) = (Command::new(&maker.program), self.new_path());
        for word in &maker.arguments {
            if word == argument {
                command.arg(&output);
            } else {
                command.arg(self.restored(maker, word)?);
            }
        }
        self.run(&mut command)?;
        Ok(output.into())
    }

    fn new_path(&self) -> PathBuf {
        self.named.set(self.named.get() + 1);
        self.scratch.join(self.named.get().to_string())
    }

    fn run(&self, command: &mut Command) -> Result<(), String> {
        self.run_with_input(command.stdin(Stdio::null()))
    }

    fn run_with_input(&self, command: &mut Command) -> Result<(), String> {
        let name = command.get_program().display().to_string();
        let output = self
            .children
            .run(command.stdout(Stdio::null()).stderr(Stdio::piped()));
        let output = output.map_err(|error| format!("cannot run {name}: {error}"))?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let line = said.lines().find(|line| line.contains("error"));
        let line = line.or(said.lines().next()).unwrap_or_default();
        Err(format!(
            "a second run of {name} failed with {}: {line}",
            output.status
        ))
    }
}

fn joined(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), path.as_os_str()])
}

fn read_text(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
