//! The URIs of source files and binaries (SARIF 2.1.0 §3.4).
//!
//! GitHub resolves a relative URI from the root of the repository, whatever its `uriBaseId` says.
//! So a file under that root gets a URI relative to it, and any other file an absolute one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use opdwarf_linter::Source;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

const ROOT_ID: &str = "SRCROOT";

/// All but `/` and RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// An `artifactLocation` object.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri_base_id: Option<&'static str>,
}

pub struct Artifacts {
    /// The top of the Git work tree that dwlint runs in, or else the working directory.
    root: PathBuf,
    /// What the DWARF calls that directory, if the build ran elsewhere.
    root_in_dwarf: Option<String>,
    /// By compilation directory and file.
    sources: HashMap<(Option<String>, String), Artifact>,
}

impl Artifacts {
    pub fn new(root_in_dwarf: Option<&str>) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let work_tree = here
            .ancestors()
            .find(|directory| directory.join(".git").exists());
        Self {
            root: work_tree.unwrap_or(&here).to_owned(),
            root_in_dwarf: root_in_dwarf.map(normalised),
            sources: HashMap::new(),
        }
    }

    /// The run's `originalUriBaseIds` (§3.14.14).
    pub fn bases(&self) -> Value {
        let uri = absolute_uri(self.root.as_os_str().as_encoded_bytes());
        json!({ROOT_ID: {"uri": format!("{}/", uri.strip_suffix('/').unwrap_or(&uri))}})
    }

    /// The location of a file that was checked, given the path that it was opened by.
    pub fn binary(&self, path: &Path) -> Artifact {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path));
        self.local(&real.unwrap_or_else(|_| path.to_owned()))
    }

    pub fn source(&mut self, source: &Source) -> Artifact {
        let key = (source.directory.clone(), source.file.clone());
        if let Some(known) = self.sources.get(&key) {
            return known.clone();
        }
        let artifact = self.find_source(source);
        self.sources.insert(key, artifact.clone());
        artifact
    }

    fn find_source(&self, source: &Source) -> Artifact {
        let stated = match source.directory.as_deref() {
            Some(directory) if !directory.is_empty() && !is_absolute(&source.file) => {
                format!("{directory}/{}", source.file)
            }
            _ => source.file.clone(),
        };
        let path = normalised(&stated);
        let under = |root: &String| Some(Path::new(&path).strip_prefix(root).ok()?.to_owned());
        if let Some(relative) = self.root_in_dwarf.as_ref().and_then(under) {
            return self.local(&self.root.join(relative));
        }
        // Only the file system knows where `..` leads after a symbolic link, and GitHub follows no link.
        // A relative compilation directory, from `-fdebug-prefix-map=ROOT=.`, counts from the root.
        if let Ok(real) = self.root.join(&stated).canonicalize() {
            return self.local(&real);
        }
        if is_absolute(&path) {
            return self.local(Path::new(&path));
        }
        relative(path.as_bytes())
    }

    /// The location of an absolute path, which is relative to the root if the path is under it.
    fn local(&self, path: &Path) -> Artifact {
        match path.strip_prefix(&self.root) {
            Ok(under) if !under.as_os_str().is_empty() => {
                relative(under.as_os_str().as_encoded_bytes())
            }
            _ => Artifact {
                uri: absolute_uri(path.as_os_str().as_encoded_bytes()),
                uri_base_id: None,
            },
        }
    }
}

fn relative(path: &[u8]) -> Artifact {
    Artifact {
        uri: percent_encode(path, ESCAPED).to_string(),
        uri_base_id: Some(ROOT_ID),
    }
}

fn absolute_uri(path: &[u8]) -> String {
    let encoded = |bytes| percent_encode(bytes, ESCAPED);
    match path {
        [drive, b':', b'/', rest @ ..] if drive.is_ascii_alphabetic() => {
            format!("file:///{}:/{}", char::from(*drive), encoded(rest))
        }
        _ => format!("file://{}", encoded(path)),
    }
}

/// DWARF that was made on Windows has that system's paths, whatever reads it.
fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.get(1..3), Some(":/" | ":\\"))
}

/// With `/` as the separator, and without `.` and `..` as far as the text allows.
fn normalised(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with(['/', '\\']) {
        "/"
    } else {
        ""
    };
    format!("{root}{}", parts.join("/"))
}
