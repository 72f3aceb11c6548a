//! The findings that a project has accepted, so that only new ones are reported.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use opdwarf_linter::{DebugFile, Finding, Options, Rule};
use opdwarf_text::write_json;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use crate::key::{FindingKey, file_name, stable_name};
use crate::stored::{Error, StoredText, VERSION, Versioned, check_version};

/// The findings that `dwlint --baseline` leaves out. `dwlint --write-baseline` writes it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "dwlint baseline")]
struct BaselineFile {
    /// The version of this format.
    #[schemars(range(min = 1, max = VERSION))]
    #[allow(dead_code, reason = "it is read first, through `Versioned`")]
    version: u64,
    /// How its C++ names are spelt. Without this, a finding whose whole name is not listed may take
    /// an entry that differs only in qualifiers, template arguments and parameters.
    spelling: Option<Spelling>,
    findings: Vec<BaselineEntry>,
}

#[derive(Deserialize, JsonSchema)]
enum Spelling {
    #[serde(rename = "c++filt")]
    CxxFilt,
}

/// The findings that have the same names. Each path is cut to its last part.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Entry")]
struct BaselineEntry {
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
    /// The names of the file that was opened from `path`.
    pub fn new(path: &str, file: &DebugFile) -> Self {
        let mut names = vec![stable_name(path), stable_name(&file_name(path))];
        if let Some(debug_file) = file.dwarf_path() {
            let real = debug_file.canonicalize();
            names.push(stable_name(
                &real.as_deref().unwrap_or(debug_file).to_string_lossy(),
            ));
        }
        names.dedup();
        Self(names)
    }
}

/// The findings that a project has accepted. They are matched by names and not by offsets, so that
/// they still match after a rebuild.
#[derive(Default)]
pub struct Baseline {
    /// The number of accepted findings with each key. Subtracting a finding uses one up.
    counts: HashMap<FindingKey, u64>,
    /// Where the spelling of C++ names is not known, the keys of `counts` by their unqualified form.
    by_unqualified: HashMap<FindingKey, Vec<FindingKey>>,
    /// The names of the files whose findings have been subtracted.
    checked: HashSet<String>,
}

impl Baseline {
    /// The JSON Schema of the stored file.
    pub fn schema() -> Schema {
        SchemaSettings::draft2020_12()
            .into_generator()
            .into_root_schema_for::<BaselineFile>()
    }

    /// Refuses an existing file that is neither empty nor a baseline, so that a mistake such as
    /// `dwlint --write-baseline *.ko` does not destroy the first module.
    pub fn check_replaceable(path: &Path) -> Result<(), Error> {
        let name = path.display();
        std::fs::File::open(path).map_err(|error| Error(format!("cannot read {name}: {error}")))?;
        match StoredText::read(path) {
            Ok(stored) if stored.text.trim().is_empty() || Self::parse(&stored).is_ok() => Ok(()),
            _ => Err(Error(format!(
                "{name} is not a baseline that this dwlint reads, so --write-baseline will not replace it"
            ))),
        }
    }

    /// Reads a baseline that this or an earlier release wrote.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&StoredText::read(path)?)
    }

    fn parse(stored: &StoredText<'_>) -> Result<Self, Error> {
        let name = stored.path.display();
        let invalid = |error| Error(format!("{name}: not a baseline: {error}"));
        let head: Versioned<u64> = serde_json::from_str(&stored.text).map_err(invalid)?;
        check_version(head.version.unwrap_or(VERSION))
            .map_err(|why| Error(format!("{name}: {why}")))?;
        let file: BaselineFile = serde_json::from_str(&stored.text).map_err(invalid)?;
        let mut baseline = Self::default();
        for entry in file.findings {
            let key = FindingKey {
                file: stable_name(&entry.file),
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

    /// Moves a file's findings into the baseline.
    pub fn accept(&mut self, file: &str, findings: &mut Vec<Finding>) {
        let file = stable_name(file);
        for finding in findings.drain(..) {
            *self
                .counts
                .entry(FindingKey::new(&file, &finding))
                .or_default() += 1;
        }
    }

    /// Removes the findings that the baseline lists. If more findings have a key than the baseline
    /// accepts, the last ones remain.
    pub fn subtract(&mut self, file: &FileNames, findings: &mut Vec<Finding>) {
        findings.retain(|finding| !self.take_finding(file, finding));
        findings.retain(|finding| !self.take_respelled(file, finding));
        self.checked.extend(file.0.iter().cloned());
    }

    /// Removes the findings that the baseline lists, or that an older build of the file has. A
    /// finding that is in both uses up its count in both.
    pub fn subtract_with_old_build(
        &mut self,
        file: &FileNames,
        old: &[Finding],
        new: &mut Vec<Finding>,
    ) {
        let mut older = Self::default();
        let key_across_builds = |finding: &Finding| FindingKey::new("", finding).without_clones();
        for finding in old {
            *older.counts.entry(key_across_builds(finding)).or_default() += 1;
        }
        new.retain(|finding| {
            !(self.take_finding(file, finding) | older.take(&key_across_builds(finding)))
        });
        new.retain(|finding| !self.take_respelled(file, finding));
    }

    /// Uses up an entry that may be this finding in another demangler's spelling. Call it only
    /// after every finding of the file has been tried against the entries with its exact spelling.
    fn take_respelled(&mut self, file: &FileNames, finding: &Finding) -> bool {
        file.0.iter().any(|name| {
            let key = FindingKey::new(name, finding);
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
            .any(|name| self.take(&FindingKey::new(name, finding)))
    }

    /// Uses up one accepted finding with this key, and returns false if none is left.
    fn take(&mut self, key: &FindingKey) -> bool {
        let Some(left @ 1..) = self.counts.get_mut(key) else {
            return false;
        };
        *left -= 1;
        true
    }

    /// The number of listed findings that did not occur, although their file was checked and their
    /// rule was on. The rules for proposals are on only in a run that has some.
    pub fn unmatched_count(&self, options: &Options, has_proposals: bool) -> u64 {
        let is_on = |rule: &Rule| {
            options.severity(rule, rule.severity()).is_some()
                && (has_proposals || rule.group().name() != "proposals")
        };
        let was_sought = |key: &FindingKey| {
            self.checked.contains(&key.file) && Rule::named(&key.rule).is_none_or(is_on)
        };
        let left = (self.counts.iter()).filter(|&(key, &left)| left > 0 && was_sought(key));
        left.fold(0, |sum, (_, &left)| sum.saturating_add(left))
    }

    /// The text of the baseline's file. It is sorted and has one entry a line, so that its diffs
    /// are small.
    pub fn into_json(self) -> io::Result<Vec<u8>> {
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
            let entry = BaselineEntry {
                file: key.file,
                rule: key.rule,
                unit: key.unit,
                source: key.source,
                function: key.function,
                subject: key.subject,
                count,
            };
            write_json(&mut text, &entry)?;
        }
        writeln!(text, "\n  ]\n}}")?;
        Ok(text)
    }
}
