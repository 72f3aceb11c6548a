//! Records what the bytes and numbers in a model assume about the rest of it, so that the producer
//! can refuse an edit that makes them stale.

use opdwarf_producer::round_trip::{Aspect, Checksums, is_optional_index};
use opdwarf_yaml::write::{self as yaml, Mapping};

/// An entry of the model's `sections`.
pub struct SectionEntry {
    /// The model's name for the section.
    pub name: String,
    /// Every key except `assumes`.
    pub keys: Mapping,
    /// What its bytes may refer to, which become the keys of `assumes`.
    pub aspects: Vec<Aspect>,
}

impl SectionEntry {
    /// An entry whose bytes refer to nothing else in the model.
    pub fn without_assumptions(keys: Mapping) -> Self {
        Self {
            name: String::new(),
            keys,
            aspects: Vec::new(),
        }
    }

    /// The whole entry. `assumes` goes after the name, where a reader sees it before the bytes.
    pub fn with_checksums(&self, checksums: &Checksums) -> Mapping {
        let mut keys = self.keys.clone();
        if !self.aspects.is_empty() {
            let assumes = assumes(&self.name, &self.aspects, checksums);
            keys.0.insert(1, ("assumes".to_owned(), assumes.into()));
        }
        keys
    }
}

/// The value of an `assumes`. A checksum that is not known yet is 0.
pub fn assumes(section: &str, aspects: &[Aspect], checksums: &Checksums) -> Mapping {
    let mut out = Mapping::default();
    for &aspect in aspects {
        let checksum = checksums.get(&(section.to_owned(), aspect)).copied();
        out.put(
            aspect.key(),
            yaml::number(format!("{:#010x}", checksum.unwrap_or(0))),
        );
    }
    out
}

/// What the section of this name refers to, if it is an index of names.
pub fn aspects_of_index(name: &str) -> Vec<Aspect> {
    if !is_optional_index(name) {
        return Vec::new();
    }
    let mut aspects = vec![Aspect::Dies, Aspect::Names];
    if name == ".gdb_index" {
        aspects.push(Aspect::Addresses);
    } else if name == ".debug_names" || name.starts_with(".apple_") {
        aspects.push(Aspect::Strings);
    }
    aspects
}

/// What the undecoded bytes of a debug section may refer to.
pub fn aspects_of_debug_section(name: &str) -> Vec<Aspect> {
    let Some(stem) = name.trim_end_matches(".dwo").strip_prefix(".debug_") else {
        return Vec::new();
    };
    match stem {
        _ if is_optional_index(name) => aspects_of_index(name),
        "cu_index" | "tu_index" => vec![Aspect::Package],
        "abbrev" => vec![Aspect::Abbreviations],
        "aranges" | "loc" | "loclists" => vec![Aspect::Dies],
        "line" | "macro" | "str_offsets" => vec![Aspect::Strings],
        "addr" | "frame" | "gdb_scripts" | "macinfo" | "op_text" | "ranges" | "rnglists"
        | "sup" => Vec::new(),
        _ => vec![Aspect::Dies, Aspect::Strings],
    }
}
