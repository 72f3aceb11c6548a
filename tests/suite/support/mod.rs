pub mod debuginfod;
pub mod fixture;
pub mod model;

use std::collections::BTreeMap;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection};
use opdwarf_linter::Linter;
use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::DebugFile;
pub use opdwarf_tools::{jobs, rule_fixture};

pub const BUNDLE: &str = include_str!("../../../examples/bundle.yaml");

/// The path of a file of the project.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

pub fn build(model: &str, format: Format, encoding: Encoding) -> Vec<u8> {
    let mut options = opdwarf_producer::Options::default();
    (options.format, options.encoding) = (Some(format), Some(encoding));
    opdwarf_producer::build(model.as_bytes(), &options)
        .unwrap()
        .bytes
}

/// Each mistake as `LINE:COLUMN: message; help`.
pub fn try_build(model: impl AsRef<[u8]>) -> Result<Vec<u8>, Vec<String>> {
    let built = opdwarf_producer::build(model.as_ref(), &Default::default());
    built.map(|elf| elf.bytes).map_err(|invalid| {
        let describe = |mistake: &opdwarf_producer::Mistake| {
            let help =
                miette::Diagnostic::help(mistake).map_or(String::new(), |help| format!("; {help}"));
            format!("{}:{}: {mistake}{help}", mistake.line(), mistake.column())
        };
        invalid.mistakes().iter().map(describe).collect()
    })
}

/// Each model must have just one mistake, which has the text beside it.
#[track_caller]
pub fn assert_one_mistake_each<'e>(cases: impl IntoIterator<Item = (String, &'e str)>) {
    let failure = |(model, expected): (String, &str)| match try_build(model) {
        Err(mistakes) if mistakes.len() == 1 && mistakes[0].contains(expected) => None,
        other => Some(format!("{expected}: {:?}", other.err())),
    };
    let failures: Vec<String> = cases.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The contents of each debug section.
pub fn debug_sections(elf: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let elf = object::File::parse(elf).unwrap();
    let all = elf.sections().map(|section| {
        (
            section.name().unwrap().to_owned(),
            section.data().unwrap().to_vec(),
        )
    });
    all.filter(|(name, _)| name.starts_with(".debug_"))
        .collect()
}

/// Models that together use most of the language, with their paths.
pub fn models() -> Vec<(&'static str, String)> {
    let paths = [
        "examples/bundle.yaml",
        "examples/program.yaml",
        "examples/dies.yaml",
        "examples/split.yaml",
        "examples/view-masks.yaml",
        "examples/go-call-frame-cfa.yaml",
        "examples/rh1709831/outlined.yaml",
        "tests/models/odd.yaml",
    ];
    paths.map(|path| (path, read(path))).into()
}

/// Every finding, notes included, but those of the rules for one tracer.
pub fn lint(file: &DebugFile) -> Vec<opdwarf_linter::Finding> {
    let mut options = opdwarf_linter::Options::default();
    options.all = true;
    let mut findings = Linter::new(file).check(&options);
    findings.retain(|finding| !finding.rule.is_optional());
    findings
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().expect("it ended by a signal"),
            out: String::from_utf8_lossy(&output.stdout).into(),
            err: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn fails(&self, code: i32, message: &str) {
        assert!(self.code == code && self.err.contains(message), "{self:?}");
    }

    pub fn json(&self) -> Vec<serde_json::Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// A scratch directory to run commands in.
pub struct Dir(tempfile::TempDir);

impl Dir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the example model built as `a.out`.
    pub fn with_bundle() -> Self {
        let dir = Self::new();
        dir.write("bundle.yaml", BUNDLE);
        dir.run("dwgen build bundle.yaml").ok();
        dir
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn open(&self, name: &str) -> DebugFile {
        DebugFile::from_bytes(self.read(name)).unwrap()
    }

    /// One of our commands, or another under a timeout. `␣` is a space inside an argument.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "dwgen" => Command::new(env!("CARGO_BIN_EXE_dwgen")),
            "dwlint" => Command::new(env!("CARGO_BIN_EXE_dwlint")),
            "inline-chain" => Command::new(env!("CARGO_BIN_EXE_inline-chain")),
            peer => {
                let mut command = Command::new("timeout");
                command.args(["120", peer]);
                command
            }
        };
        command
            .args(words.map(|word| word.replace('␣', " ")))
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE")
            // Our commands and most peers would ask the user's servers for debug files.
            .env("DEBUGINFOD_URLS", "");
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.feed(line, "")
    }

    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut stdin = tempfile::tempfile().unwrap();
        std::io::Write::write_all(&mut stdin, input.as_ref()).unwrap();
        stdin.rewind().unwrap();
        Ran::of(self.command(line).stdin(stdin))
    }
}
