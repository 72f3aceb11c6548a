//! One SARIF 2.1.0 log for a run. Results are written as they come, so none is kept.

mod result;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use opdwarf_linter::{Finding, Rule};
use result::{SarifResult, artifact, message};
use serde_json::{Value, json};
use twox_hash::XxHash64;

use crate::json;
use crate::key::{Key, lasting_name};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Default)]
pub struct Sarif {
    has_results: bool,
    notifications: Vec<Value>,
}

impl Sarif {
    pub fn start(out: &mut impl Write) -> io::Result<Self> {
        let rules: Vec<Value> = Rule::all().iter().map(|it| descriptor(it)).collect();
        let version = env!("CARGO_PKG_VERSION");
        let driver = json!({"name": "dwlint", "version": version, "rules": rules});
        write!(
            out,
            r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":"#
        )?;
        json::write(out, &json!({"driver": driver}))?;
        write!(out, r#","columnKind":"unicodeCodePoints","results":["#)?;
        Ok(Self::default())
    }

    pub fn add(
        &mut self,
        out: &mut impl Write,
        name: &str,
        findings: &[Finding],
    ) -> io::Result<()> {
        let target = artifact(path_of(name));
        let (file, mut seen) = (lasting_name(name), HashMap::<u64, u64>::new());
        for finding in findings {
            let hash = hash(&Key::new(&file, finding));
            let ordinal = seen.entry(hash).and_modify(|it| *it += 1).or_insert(1);
            let fingerprint = format!("{hash:016x}:{ordinal}");
            let result = SarifResult::new(name, &target, finding, fingerprint);
            writeln!(out, "{}", if self.has_results { "," } else { "" })?;
            json::write(out, &result)?;
            self.has_results = true;
        }
        Ok(())
    }

    /// Records that a file was not checked.
    pub fn notify(&mut self, name: &str, text: &str, is_failure: bool) {
        self.notifications.push(json!({
            "level": if is_failure { "error" } else { "note" },
            "message": message(text),
            "locations": [{"physicalLocation": {"artifactLocation": artifact(path_of(name))}}],
        }));
    }

    pub fn finish(self, out: &mut impl Write, is_successful: bool) -> io::Result<()> {
        write!(out, "\n],\"invocations\":[")?;
        let invocation = json!({
            "executionSuccessful": is_successful,
            "toolExecutionNotifications": self.notifications,
        });
        json::write(out, &invocation)?;
        writeln!(out, "]}}]}}")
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

/// A member has no URI of its own, so its archive stands for it.
fn path_of(name: &str) -> &Path {
    let archives = name.match_indices('(').map(|(at, _)| &name[..at]);
    let mut paths = std::iter::once(name).chain(archives).map(Path::new);
    paths.find(|path| path.is_file()).unwrap_or(Path::new(name))
}

fn hash(key: &Key) -> u64 {
    let optional = [&key.unit, &key.source, &key.function, &key.subject];
    let names = optional.map(|name| name.as_deref().unwrap_or_default());
    let text = format!("{}\0{}\0{}", key.file, key.rule, names.join("\0"));
    XxHash64::oneshot(0, text.as_bytes())
}
