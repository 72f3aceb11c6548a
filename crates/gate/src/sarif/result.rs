//! A finding as a SARIF result. These are types and not JSON values, since a run can have millions.

use opdwarf_linter::{Finding, Rule, Source};
use opdwarf_text::Escaped;
use serde::Serialize;

use super::artifacts::{Artifact, Artifacts};
use crate::key::binary_location;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SarifResult<'f> {
    rule_id: &'f str,
    rule_index: usize,
    level: String,
    message: Message,
    analysis_target: &'f Artifact,
    locations: [Location<'f>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    related_locations: Option<[Location<'f>; 1]>,
    partial_fingerprints: Fingerprints,
    properties: Properties<'f>,
}

#[derive(Serialize)]
pub struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'f> {
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    logical_locations: Option<[LogicalLocation<'f>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    #[serde(flatten)]
    part: Option<AddressOrRegion>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum AddressOrRegion {
    Address {
        fully_qualified_name: String,
    },
    Region {
        start_line: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        start_column: Option<u64>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LogicalLocation<'f> {
    fully_qualified_name: &'f str,
    kind: &'f str,
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "names/v1")]
    names: String,
}

#[derive(Serialize)]
struct Properties<'f> {
    section: &'f str,
    offset: u64,
}

impl<'f> SarifResult<'f> {
    /// `name` is that of `target`, or of a member of it.
    pub fn new(
        name: &str,
        target: &'f Artifact,
        finding: &'f Finding,
        names: String,
        artifacts: &mut Artifacts,
    ) -> Self {
        let in_binary = in_binary(name, target, finding, artifacts);
        // Viewers show a result at its one location, so that is the source where there is one.
        let (mut location, related_locations) = match &finding.source {
            Some(source) => (in_source(source, artifacts), Some([in_binary])),
            None => (in_binary, None),
        };
        let logical = |kind, name: Option<&'f str>| {
            name.map(|fully_qualified_name| {
                [LogicalLocation {
                    fully_qualified_name,
                    kind,
                }]
            })
        };
        location.logical_locations = logical("function", finding.function.as_deref())
            .or(logical("module", finding.unit.as_deref()));
        Self {
            rule_id: finding.rule.name(),
            rule_index: Rule::all().partition_point(|rule| rule.name() < finding.rule.name()),
            level: finding.severity.to_string(),
            message: message(&Escaped(&finding.message).to_string()),
            analysis_target: target,
            locations: [location],
            related_locations,
            partial_fingerprints: Fingerprints { names },
            properties: Properties {
                section: finding.section,
                offset: finding.offset,
            },
        }
    }
}

fn in_binary<'f>(
    name: &str,
    target: &Artifact,
    finding: &Finding,
    artifacts: &Artifacts,
) -> Location<'f> {
    let place = format!("{}+{:#x}", finding.section, finding.offset);
    let companion = finding
        .companion
        .as_deref()
        .map(|path| artifacts.binary(path));
    let text = Escaped(format!("{name}, {}", binary_location(finding)));
    Location {
        message: Some(message(&text.to_string())),
        physical_location: PhysicalLocation {
            artifact_location: companion.unwrap_or_else(|| target.clone()),
            part: Some(AddressOrRegion::Address {
                fully_qualified_name: place,
            }),
        },
        logical_locations: None,
    }
}

fn in_source<'f>(source: &Source, artifacts: &mut Artifacts) -> Location<'f> {
    let region = AddressOrRegion::Region {
        start_line: source.line,
        start_column: (source.column > 0).then_some(source.column),
    };
    Location {
        physical_location: PhysicalLocation {
            artifact_location: artifacts.source(source),
            part: (source.line > 0).then_some(region),
        },
        logical_locations: None,
        message: None,
    }
}

/// A plain text message in which nothing is syntax.
pub fn message(text: &str) -> Message {
    // Single braces would be placeholders (SARIF §3.11.5).
    let mut text = text.replace('{', "{{").replace('}', "}}");
    // `operator[](int)` would be an embedded link (§3.11.6). Other brackets are left alone, since
    // not every viewer removes the escapes outside a link.
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    Message { text }
}
