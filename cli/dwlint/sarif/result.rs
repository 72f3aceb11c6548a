//! A finding as a SARIF result. These are types and not JSON values, since a run can have millions.

use std::path::Path;

use opdwarf_linter::{Finding, Rule, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;

/// All but `/` and RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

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

#[derive(Clone, Serialize)]
pub struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'f> {
    physical_location: Physical,
    #[serde(skip_serializing_if = "Option::is_none")]
    logical_locations: Option<[Logical<'f>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    #[serde(flatten)]
    part: Option<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Part {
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
struct Logical<'f> {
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
    pub fn new(name: &str, target: &'f Artifact, finding: &'f Finding, names: String) -> Self {
        let in_binary = in_binary(name, target, finding);
        // Viewers show a result at its one location, so that is the source where there is one.
        let (mut location, related_locations) = match &finding.source {
            Some(source) => (in_source(source), Some([in_binary])),
            None => (in_binary, None),
        };
        let logical = |kind, name: Option<&'f str>| {
            name.map(|fully_qualified_name| {
                [Logical {
                    fully_qualified_name,
                    kind,
                }]
            })
        };
        location.logical_locations = logical("function", finding.function.as_deref())
            .or(logical("module", finding.unit.as_deref()));
        Self {
            rule_id: finding.rule.name(),
            rule_index: Rule::all().partition_point(|it| it.name() < finding.rule.name()),
            level: finding.severity.to_string(),
            message: message(&finding.message),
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

fn in_binary<'f>(name: &str, target: &Artifact, finding: &Finding) -> Location<'f> {
    let place = format!("{}+{:#x}", finding.section, finding.offset);
    let companion = finding.companion.as_deref().map(artifact);
    Location {
        message: Some(message(&format!(
            "{name}, {}",
            crate::text::in_file(finding)
        ))),
        physical_location: Physical {
            artifact_location: companion.unwrap_or_else(|| target.clone()),
            part: Some(Part::Address {
                fully_qualified_name: place,
            }),
        },
        logical_locations: None,
    }
}

fn in_source<'f>(source: &Source) -> Location<'f> {
    let region = Part::Region {
        start_line: source.line,
        start_column: (source.column > 0).then_some(source.column),
    };
    Location {
        physical_location: Physical {
            artifact_location: artifact(Path::new(&source.file)),
            part: (source.line > 0).then_some(region),
        },
        logical_locations: None,
        message: None,
    }
}

/// Single braces would be placeholders (SARIF §3.11.5).
pub fn message(text: &str) -> Message {
    let text = text.replace('{', "{{").replace('}', "}}");
    Message { text }
}

/// A relative path stays relative. DWARF made on Windows has its paths, whatever reads it.
pub fn artifact(path: &Path) -> Artifact {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let bytes: Vec<u8> = bytes
        .map(|&it| if it == b'\\' { b'/' } else { it })
        .collect();
    let encoded = |bytes| percent_encode(bytes, ESCAPED);
    let uri = match &bytes[..] {
        [b'/', ..] => format!("file://{}", encoded(&bytes)),
        [drive, b':', b'/', rest @ ..] if drive.is_ascii_alphabetic() => {
            format!("file:///{}:/{}", char::from(*drive), encoded(rest))
        }
        relative => encoded(relative.strip_prefix(b"./").unwrap_or(relative)).to_string(),
    };
    Artifact { uri }
}
