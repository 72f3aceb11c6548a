//! Runs every checker on the fixtures and on healthy files.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use opdwarf_reader::{DebugFile, ErrorKind};
use opdwarf_tools::rule_fixture::RuleFixture;

use crate::Result;
use crate::checker::{Checker, Outcome, Verdict};

/// One file, and what each checker made of it.
pub struct Measured {
    /// A fixture's group of rules, or the path that a healthy file was found under.
    pub group: String,
    pub name: String,
    pub verdicts: Vec<Verdict>,
    /// Whether each checker caught the fault. None if the file is healthy or repaired.
    pub caught: Option<Vec<bool>>,
}

pub fn fixtures(checkers: &[Checker]) -> Result<Vec<Measured>> {
    let fixtures = RuleFixture::all();
    let mut outcomes = HashMap::new();
    for fixture in &fixtures {
        outcomes.insert(key(fixture), check_fixture(checkers, fixture)?);
    }
    let measure = |fixture: &RuleFixture| {
        let (rule, case, is_faulty) = key(fixture);
        let own = &outcomes[&key(fixture)];
        let caught = if is_faulty {
            let twin = [case, None]
                .into_iter()
                .find_map(|case| outcomes.get(&(rule, case, false)));
            let twin = twin.ok_or_else(|| format!("`{rule}` has no repaired fixture"))?;
            Some(
                own.iter()
                    .zip(twin)
                    .map(|(own, twin)| own.says_more_than(twin))
                    .collect(),
            )
        } else {
            None
        };
        let last_part = |part: Option<&std::ffi::OsStr>| {
            part.unwrap_or_default().to_string_lossy().into_owned()
        };
        Ok(Measured {
            group: last_part(fixture.path.parent().and_then(Path::file_name)),
            name: last_part(fixture.path.file_stem()),
            verdicts: own.iter().map(|outcome| outcome.verdict).collect(),
            caught,
        })
    };
    fixtures.iter().map(measure).collect()
}

/// Identifies a fixture by its rule, its case, and whether it is faulty.
fn key(fixture: &RuleFixture) -> (&str, Option<&str>, bool) {
    (
        &fixture.rule,
        fixture.case.as_deref(),
        fixture.expected.is_some(),
    )
}

fn check_fixture(checkers: &[Checker], fixture: &RuleFixture) -> Result<Vec<Outcome>> {
    let directory = tempfile::tempdir()?;
    let file = fixture.build(directory.path());
    let file = file.map_err(|error| format!("{}: {error}", fixture.path.display()))?;
    let mut arguments = vec![PathBuf::from("--all")];
    for proposal in fixture.proposals() {
        arguments.extend(["--proposal".into(), proposal]);
    }
    checkers
        .iter()
        .map(|checker| Ok(checker.check(&file, &arguments)?))
        .collect()
}

/// Each ELF file with DWARF that is at or under these paths.
pub fn healthy(checkers: &[Checker], paths: &[PathBuf]) -> Result<Vec<Measured>> {
    let mut measured = Vec::new();
    for path in paths {
        let before = measured.len();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let file = entry?.into_path();
            if !file.is_file() || (file.is_symlink() && file != *path) || !has_dwarf(&file) {
                continue;
            }
            let verdict = |checker: &Checker| Ok(checker.check(&file, &[])?.verdict);
            measured.push(Measured {
                group: path.display().to_string(),
                name: file.display().to_string(),
                verdicts: checkers.iter().map(verdict).collect::<Result<_>>()?,
                caught: None,
            });
        }
        if measured.len() == before {
            return Err(format!("{} has no ELF file with DWARF", path.display()).into());
        }
    }
    Ok(measured)
}

/// Archives and compressed files are left out, since not every checker claims to read them.
fn has_dwarf(file: &Path) -> bool {
    let mut magic = [0; 4];
    let read = std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok()
        && magic == object::elf::ELFMAG
        && !DebugFile::open(file).is_err_and(|error| error.kind() == ErrorKind::NoDwarf)
}
