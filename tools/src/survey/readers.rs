//! Which readers there are, and how each is found and asked.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::verdict::addresses;
use super::{Case, Reading, Row, parse, process};

/// What the built case is called in the readers' working directory.
pub const FILE: &str = "case.elf";

#[derive(Clone, Copy)]
enum Method {
    /// The reader lists the rows when given these arguments, and the function parses its output.
    List(&'static [&'static str], fn(&str) -> Vec<Row>),
    /// The reader takes `-e FILE ADDRESS...`, and prints `FILE:LINE` for each address.
    LookUp,
}

const LLVM: &str = "llvm-dwarfdump";
const GDB_ARGUMENTS: &[&str] = &["-nx", "-batch", "-readnow", "-ex", "maint info line-table"];

/// Each reader but LLVM: its name on the command line, its heading, its program and its method.
const OTHERS: [(&str, &str, &str, Method); 6] = [
    (
        "elfutils",
        "elfutils",
        "eu-readelf",
        Method::List(&["-N", "--debug-dump=decodedline"], parse::elfutils),
    ),
    (
        "readelf-wL",
        "readelf -wL",
        "readelf",
        Method::List(&["-W", "-wL"], parse::readelf_decoded),
    ),
    (
        "readelf-wl",
        "readelf -wl",
        "readelf",
        Method::List(&["-W", "-wl"], parse::readelf_raw),
    ),
    ("addr2line", "GNU addr2line", "addr2line", Method::LookUp),
    ("gdb", "gdb", "gdb", Method::List(GDB_ARGUMENTS, parse::gdb)),
    (
        "libdwarf",
        "libdwarf",
        "dwarfdump",
        Method::List(&["-l"], parse::libdwarf),
    ),
];

pub struct Reader {
    pub name: String,
    /// The heading of the reader's column, with its version if it is installed.
    pub heading: String,
    program: Option<PathBuf>,
    method: Method,
}

/// Every reader, installed or not, given a value of `PATH`.
pub fn readers(path: &OsStr) -> Vec<Reader> {
    let programs = programs(path);
    let mut readers = llvm_versions(&programs);
    for (name, heading, program, method) in OTHERS {
        let program = programs.iter().find(|path| path.ends_with(program));
        readers.push(Reader::new(name, heading, program, method));
    }
    readers
}

fn programs(path: &OsStr) -> Vec<PathBuf> {
    std::env::split_paths(path)
        .filter_map(|directory| std::path::absolute(directory).ok()?.read_dir().ok())
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| path.is_file())
        .collect()
}

/// One reader for each major version, newest first.
fn llvm_versions(programs: &[PathBuf]) -> Vec<Reader> {
    let method = Method::List(&["--debug-line"], parse::llvm);
    let is_llvm = |path: &&PathBuf| {
        let suffix = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix(LLVM));
        suffix.is_some_and(|suffix| suffix.chars().all(|c| c == '-' || c.is_ascii_digit()))
    };
    let mut by_major = std::collections::BTreeMap::new();
    for program in programs.iter().filter(is_llvm) {
        let mut reader = Reader::new("llvm", "LLVM", Some(program), method);
        let major = reader
            .heading
            .split([' ', '.'])
            .find_map(|word| word.parse::<u32>().ok());
        if let Some(major) = major {
            reader.name = format!("llvm-{major}");
        }
        by_major.entry(major).or_insert(reader);
    }
    if by_major.is_empty() {
        return vec![Reader::new("llvm", "LLVM", None, method)];
    }
    by_major.into_values().rev().collect()
}

impl Reader {
    fn new(name: &str, heading: &str, program: Option<&PathBuf>, method: Method) -> Self {
        let version = program.map(|program| {
            let ran = process::run(program, &["--version".into()], Path::new("."));
            ran.out
                .ok()
                .and_then(|out| parse::version(&out))
                .unwrap_or("(version unknown)".into())
        });
        Self {
            name: name.into(),
            heading: version.map_or(heading.into(), |version| format!("{heading} {version}")),
            program: program.cloned(),
            method,
        }
    }

    /// Runs the reader on `FILE`. Returns its reading or why it failed, and the transcript; None if it is not installed.
    pub fn run(&self, case: &Case, directory: &Path) -> Option<(Result<Reading, String>, String)> {
        let addresses = addresses(&case.expected);
        let arguments: Vec<String> = match self.method {
            Method::List(arguments, _) => arguments
                .iter()
                .chain(&[FILE])
                .map(|&word| word.into())
                .collect(),
            Method::LookUp => ["-e".into(), FILE.into()]
                .into_iter()
                .chain(addresses.iter().map(|address| format!("{address:#x}")))
                .collect(),
        };
        let ran = process::run(self.program.as_ref()?, &arguments, directory);
        let reading = ran.out.and_then(|out| {
            match self.method {
                Method::List(_, parse) => Some(parse(&out))
                    .filter(|rows| !rows.is_empty())
                    .map(Reading::Rows),
                Method::LookUp => parse::addr2line(&out)
                    .filter(|lines| lines.len() == addresses.len())
                    .map(|lines| Reading::Lookups(addresses.into_iter().zip(lines).collect())),
            }
            .ok_or("the survey does not understand its output".into())
        });
        Some((reading, ran.transcript))
    }
}
