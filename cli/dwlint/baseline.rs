//! The findings that a project has accepted, so that only new ones are reported.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use opdwarf_linter::{DebugFile, Finding, Options, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::{Key, file_name, lasting_name};
use crate::stored::{Stored, VERSION, Versioned, check_version};
use crate::{json, output};

/// The findings that `dwlint --baseline` leaves out. `dwlint --write-baseline` writes it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "dwlint baseline")]
pub struct BaselineFile {
    /// The version of this format.
    #[schemars(range(min = 1, max = VERSION))]
    #[allow(dead_code, reason = "it is read first, through `Versioned`")]
    version: u64,
    /// How its C++ names are spelt. Without this, a finding whose whole name is not listed may take
    /// an entry that differs only in qualifiers, template arguments and parameters.
    spelling: Option<Spelling>,
    findings: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
enum Spelling {
    #[serde(rename = "c++filt")]
    CxxFilt,
}

/// The findings that have the same names. Each path is cut to its last part.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The checked file, without `.xz`, `.zst` or `.gz`, and without a version or a build id.
    file: String,
    rule: String,
    /// The unit's `DW_AT_name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
    /// The source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    /// The variable, type or other thing concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    /// How many are accepted.
    count: u64,
}

/// The names under which a baseline may list a file: its own, and then that of its debug file,
/// which may have been checked by itself when the baseline was written.
pub struct FileNames(Vec<String>);

impl FileNames {
    pub fn new(path: &str, file: &DebugFile) -> Self {
        let mut names = vec![lasting_name(path), lasting_name(&file_name(path))];
        if let Some(debug_file) = file.dwarf_path() {
            let real = debug_file.canonicalize();
            names.push(lasting_name(
                &real.as_deref().unwrap_or(debug_file).to_string_lossy(),
            ));
        }
        names.dedup();
        Self(names)
    }
}

#[derive(Default)]
pub struct Baseline {
    /// While a run is compared, how many more of each may occur.
    counts: HashMap<Key, u64>,
    /// Where the spelling of C++ names is not known, the keys of `counts` by their unqualified form.
    by_unqualified: HashMap<Key, Vec<Key>>,
    checked: HashSet<String>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, String> {
        Self::parse(&Stored::read(path)?)
    }

    fn parse(stored: &Stored<'_>) -> Result<Self, String> {
        let name = stored.path.display();
        let invalid = |error| format!("{name}: not a baseline: {error}");
        let head: Versioned<u64> = serde_json::from_str(&stored.text).map_err(invalid)?;
        check_version(head.version.unwrap_or(VERSION)).map_err(|why| format!("{name}: {why}"))?;
        let file: BaselineFile = serde_json::from_str(&stored.text).map_err(invalid)?;
        let mut baseline = Self::default();
        for entry in file.findings {
            let key = Key {
                file: lasting_name(&entry.file),
                rule: entry.rule,
                unit: entry.unit,
                source: entry.source,
                function: entry.function,
                subject: entry.subject,
            };
            if file.spelling.is_none() {
                let namesakes = baseline.by_unqualified.entry(key.unqualified());
                namesakes.or_default().push(key.clone());
            }
            let count = baseline.counts.entry(key).or_default();
            *count = count.saturating_add(entry.count);
        }
        Ok(baseline)
    }

    /// Moves the findings into it.
    pub fn accept(&mut self, file: &str, findings: &mut Vec<Finding>) {
        let file = lasting_name(file);
        for finding in findings.drain(..) {
            *self.counts.entry(Key::new(&file, &finding)).or_default() += 1;
        }
    }

    /// Takes out the findings that it lists. Where there are more than it counts, the last stay.
    pub fn subtract(&mut self, file: &FileNames, findings: &mut Vec<Finding>) {
        findings.retain(|finding| !self.take_finding(file, finding));
        findings.retain(|finding| !self.take_respelt(file, finding));
        self.checked.extend(file.0.iter().cloned());
    }

    /// Takes out the findings that it lists, or that an older build of the file has. One that both
    /// have counts once.
    pub fn subtract_with(&mut self, file: &FileNames, old: &[Finding], new: &mut Vec<Finding>) {
        let mut older = Self::default();
        let key_across_builds = |finding: &Finding| Key::new("", finding).without_clones();
        for finding in old {
            *older.counts.entry(key_across_builds(finding)).or_default() += 1;
        }
        new.retain(|finding| {
            !(self.take_finding(file, finding) | older.take(&key_across_builds(finding)))
        });
        new.retain(|finding| !self.take_respelt(file, finding));
    }

    /// Takes an entry that may be this finding's in another spelling. Call it only after each finding
    /// of the file has had the chance to take its own.
    fn take_respelt(&mut self, file: &FileNames, finding: &Finding) -> bool {
        file.0.iter().any(|name| {
            let key = Key::new(name, finding);
            if !key.has_cpp_name() {
                return false;
            }
            let Some(namesakes) = self.by_unqualified.get_mut(&key.unqualified()) else {
                return false;
            };
            while let Some(namesake) = namesakes.last() {
                if let Some(left @ 1..) = self.counts.get_mut(namesake) {
                    *left -= 1;
                    return true;
                }
                namesakes.pop();
            }
            false
        })
    }

    fn take_finding(&mut self, file: &FileNames, finding: &Finding) -> bool {
        file.0
            .iter()
            .any(|name| self.take(&Key::new(name, finding)))
    }

    /// Whether one more of these may occur.
    fn take(&mut self, key: &Key) -> bool {
        let left = self.counts.get_mut(key);
        left.filter(|it| **it > 0).map(|it| *it -= 1).is_some()
    }

    /// How many of its findings were looked for and not met.
    pub fn gone(&self, options: &Options) -> u64 {
        let is_on = |rule: &Rule| options.severity(rule, rule.severity()).is_some();
        let was_sought = |key: &Key| {
            self.checked.contains(&key.file) && Rule::named(&key.rule).is_none_or(is_on)
        };
        let left = (self.counts.iter()).filter(|&(key, &left)| left > 0 && was_sought(key));
        left.fold(0, |sum, (_, &left)| sum.saturating_add(left))
    }

    pub fn write(self, path: &Path) -> Result<(), String> {
        let text = self.text().map_err(|error| error.to_string())?;
        output::write_text(path, &text)
    }

    /// Sorted, and an entry a line, for diffs.
    fn text(self) -> io::Result<Vec<u8>> {
        let mut entries: Vec<_> = self.counts.into_iter().collect();
        entries.sort_unstable();
        let mut text = Vec::new();
        writeln!(text, "{{\n  \"version\": {VERSION},")?;
        if entries.iter().any(|(key, _)| key.has_cpp_name()) {
            writeln!(text, "  \"spelling\": \"c++filt\",")?;
        }
        write!(text, "  \"findings\": [")?;
        for (index, (key, count)) in entries.into_iter().enumerate() {
            write!(text, "{}\n    ", if index == 0 { "" } else { "," })?;
            let entry = Entry {
                file: key.file,
                rule: key.rule,
                unit: key.unit,
                source: key.source,
                function: key.function,
                subject: key.subject,
                count,
            };
            json::write(&mut text, &entry)?;
        }
        writeln!(text, "\n  ]\n}}")?;
        Ok(text)
    }
}

/// `dwlint --write-baseline *.ko` must not destroy the first module.
pub fn check_replaceable(path: &Path) -> Result<(), String> {
    if !path.is_file() || output::is_stream(path) {
        return Ok(());
    }
    let name = path.display();
    std::fs::File::open(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    match Stored::read(path) {
        Ok(it) if it.text.trim().is_empty() || Baseline::parse(&it).is_ok() => Ok(()),
        _ => Err(format!(
            "{name} is not a baseline that this dwlint reads, so --write-baseline will not replace it"
        )),
    }
}
