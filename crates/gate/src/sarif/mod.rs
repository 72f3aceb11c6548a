//! One SARIF 2.1.0 log for a run.

mod artifacts;
mod result;
mod selection;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use opdwarf_linter::{Finding, Rule};
use opdwarf_text::{Escaped, counted, write_json};
use serde_json::{Value, json};
use twox_hash::XxHash64;

use crate::key::{FindingKey, stable_name};
use crate::unchecked::Omissions;
use artifacts::Artifacts;
use result::{SarifResult, message};
use selection::Selection;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Writes a SARIF 2.1.0 log: call `start`, then `add` for each file, and then `finish`.
pub struct Sarif {
    artifacts: Artifacts,
    /// None if the log is unlimited. Then each result is written at once, and none is kept.
    selection: Option<Selection>,
    has_results: bool,
    /// The number of findings so far with each hash of a key. Files with the same stable name share
    /// the count, or GitHub would merge two of their findings into one alert.
    ordinals: HashMap<u64, u64>,
}

impl Sarif {
    /// Writes the log's header. `source_root` is the path that the repository had when it was
    /// built. With `is_limited`, the mildest findings are dropped from a log that GitHub would
    /// reject as too large.
    pub fn start(
        out: &mut impl Write,
        source_root: Option<&str>,
        is_limited: bool,
    ) -> io::Result<Self> {
        let artifacts = Artifacts::new(source_root);
        let rules: Vec<Value> = Rule::all().iter().map(|rule| descriptor(rule)).collect();
        let version = env!("CARGO_PKG_VERSION");
        let driver = json!({"name": "dwlint", "version": version, "rules": rules});
        write!(
            out,
            r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":"#
        )?;
        write_json(out, &json!({"driver": driver}))?;
        write!(out, r#","originalUriBaseIds":"#)?;
        write_json(out, &artifacts.bases())?;
        write!(out, r#","columnKind":"unicodeCodePoints","results":["#)?;
        Ok(Self {
            artifacts,
            selection: is_limited.then(Selection::default),
            has_results: false,
            ordinals: HashMap::new(),
        })
    }

    /// Adds the findings of the file with this name.
    pub fn add(
        &mut self,
        out: &mut impl Write,
        name: &str,
        findings: &[Finding],
    ) -> io::Result<()> {
        let (target, file) = (self.artifacts.binary(path_of(name)), stable_name(name));
        for finding in findings {
            let hash = hash(&FindingKey::new(&file, finding));
            let ordinal = self.ordinals.entry(hash).or_default();
            *ordinal += 1;
            let fingerprint = format!("{hash:016x}:{ordinal}");
            let result = SarifResult::new(name, &target, finding, fingerprint, &mut self.artifacts);
            let mut text = Vec::new();
            write_json(&mut text, &result)?;
            match &mut self.selection {
                Some(selection) => selection.add(finding, text),
                None => self.write_result(out, &text)?,
            }
        }
        Ok(())
    }

    fn write_result(&mut self, out: &mut impl Write, json: &[u8]) -> io::Result<()> {
        writeln!(out, "{}", if self.has_results { "," } else { "" })?;
        self.has_results = true;
        out.write_all(json)
    }

    /// Ends the log. `failure` is why the run as a whole failed, if it did. Returns a warning for
    /// the user if findings were dropped.
    pub fn finish(
        mut self,
        out: &mut impl Write,
        omissions: &Omissions,
        failure: Option<&str>,
    ) -> io::Result<Option<String>> {
        let (mut notifications, mut warning) = (Vec::new(), None);
        if let Some(mut selection) = self.selection.take() {
            let (results, left_out) = selection.finish()?;
            for json in &results {
                self.write_result(out, json)?;
            }
            if left_out > 0 {
                let text = format!(
                    "the SARIF log leaves out the mildest {} of {}, since GitHub rejects a larger \
                    one; --limit 0 lists all",
                    left_out,
                    counted(results.len() + left_out, "finding"),
                );
                notifications.push(json!({"level": "warning", "message": message(&text)}));
                warning = Some(text);
            }
        }
        for (file, text, fails) in omissions.each() {
            let artifact = self.artifacts.binary(path_of(file));
            notifications.push(json!({
                "level": if fails { "error" } else { "note" },
                "message": message(&Escaped(text).to_string()),
                "locations": [{"physicalLocation": {"artifactLocation": artifact}}],
            }));
        }
        notifications
            .extend(failure.map(|text| json!({"level": "error", "message": message(text)})));
        write!(out, "\n],\"invocations\":[")?;
        let invocation = json!({
            "executionSuccessful": omissions.is_accepted() && failure.is_none(),
            "toolExecutionNotifications": notifications,
        });
        write_json(out, &invocation)?;
        writeln!(out, "]}}]}}")?;
        Ok(warning)
    }
}

fn descriptor(rule: &Rule) -> Value {
    let is_on = opdwarf_linter::Options::default().severity(rule, rule.severity());
    json!({
        "id": rule.name(),
        "shortDescription": message(rule.summary()),
        "fullDescription": message(&format!("{} {}", rule.summary(), rule.why())),
        "help": message(&rule.explanation()),
        "defaultConfiguration": {"level": rule.severity().to_string(), "enabled": is_on.is_some()},
        "properties": {"tags": [rule.group().name()]},
    })
}

/// The file on disk for an input's name. An archive's member has no URI, so this is its archive.
fn path_of(name: &str) -> &Path {
    let archives = name.match_indices('(').map(|(at, _)| &name[..at]);
    let mut paths = std::iter::once(name).chain(archives).map(Path::new);
    paths.find(|path| path.is_file()).unwrap_or(Path::new(name))
}

fn hash(key: &FindingKey) -> u64 {
    let optional = [&key.unit, &key.source, &key.function, &key.subject];
    let names = optional.map(|name| name.as_deref().unwrap_or_default());
    let text = format!("{}\0{}\0{}", key.file, key.rule, names.join("\0"));
    XxHash64::oneshot(0, text.as_bytes())
}
