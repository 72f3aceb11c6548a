//! Finds and runs LLVM's programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::Error;
use crate::image::Image;
use crate::options::Options;
use crate::target::{Encoded, Target};

const INSTALL: &str = "install LLVM of the compiler's version, as with `apt install llvm-22`";
/// The LLVM versions to look for. Version 16 is the first with the pass after which the machine IR is printed.
const VERSIONS: std::ops::RangeInclusive<u32> = 16..=40;
/// How much of a tool's complaint is passed on.
const MAX_QUOTED: usize = 400;

pub struct Tools {
    pub llc: PathBuf,
    objdump: PathBuf,
}

impl Tools {
    pub fn find(options: &Options, version: Option<u32>) -> Result<Self, Error> {
        let versioned = |version: u32| PathBuf::from(format!("llc-{version}"));
        let beside_compiler = options.compiler_directory.iter();
        let usual = beside_compiler
            .flat_map(|directory| ["llc", "hexagon-llc"].map(|name| directory.join(name)))
            .chain(version.map(versioned))
            .chain(["llc".into()])
            .chain(VERSIONS.rev().map(versioned));
        let llc = find("llc", "--llc", options.llc.as_deref(), usual)?;
        let beside = |llc: &Path| {
            let (prefix, suffix) = llc.file_name()?.to_str()?.rsplit_once("llc")?;
            Some(llc.with_file_name(format!("{prefix}llvm-objdump{suffix}")))
        };
        let usual = [
            beside(&llc),
            llc.canonicalize().ok().and_then(|llc| beside(&llc)),
            Some("llvm-objdump".into()),
        ];
        let objdump = find(
            "llvm-objdump",
            "--objdump",
            options.objdump.as_deref(),
            usual.into_iter().flatten(),
        )?;
        Ok(Self { llc, objdump })
    }

    /// The packets of each section with code. `llc` does not record in an object which features
    /// its functions use, and without them HVX code is not decoded. `path` is the image or a copy of it.
    pub fn disassemble(
        &self,
        image: &Image,
        path: &Path,
        target: &dyn Target,
        features: &str,
    ) -> Result<BTreeMap<usize, Vec<Encoded>>, Error> {
        let mut command = Command::new(&self.objdump);
        let listing = run(command
            .args(["--disassemble", "--disassemble-zeroes"])
            .args((!features.is_empty()).then(|| format!("--mattr={features}")))
            .arg(operand(path)))?;
        // By order, since several sections can have one name.
        let parts: Vec<&str> = listing.split("\nDisassembly of section ").skip(1).collect();
        if parts.len() != image.sections.len() {
            let (objdump, path) = (self.objdump.display(), image.path.display());
            return Err(Error::Tool(format!(
                "{objdump} lists {} sections of {path}, which has {} with code",
                parts.len(),
                image.sections.len()
            )));
        }
        Ok(image
            .sections
            .keys()
            .zip(parts)
            .map(|(&index, part)| (index, target.disassembly(part)))
            .collect())
    }
}

fn find(
    name: &str,
    flag: &str,
    given: Option<&Path>,
    mut usual: impl Iterator<Item = PathBuf>,
) -> Result<PathBuf, Error> {
    let found = match given {
        Some(path) => which::which(path)
            .map_err(|_| format!("{} is not a program that can be run", path.display())),
        None => usual
            .find_map(|path| which::which(path).ok())
            .ok_or(format!("{name} is not on PATH")),
    };
    found.map_err(|cause| {
        Error::Tool(format!(
            "{cause}; {INSTALL}, or name its {name} with {flag}"
        ))
    })
}

/// A path that no tool takes for an option or a response file.
pub fn operand(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) {
        Path::new(".").join(path)
    } else {
        path.to_owned()
    }
}

/// Runs a tool, and returns its standard output.
pub fn run(command: &mut Command) -> Result<String, Error> {
    let name = Path::new(command.get_program()).display().to_string();
    let output = command
        .output()
        .map_err(|error| Error::Tool(format!("cannot run {name}: {error}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let line = complaint
        .lines()
        .find(|line| line.to_lowercase().contains("error"))
        .or(complaint.lines().next());
    let line: String = line.unwrap_or_default().chars().take(MAX_QUOTED).collect();
    Err(Error::Tool(format!(
        "{name} failed with {}: {line}",
        output.status
    )))
}
