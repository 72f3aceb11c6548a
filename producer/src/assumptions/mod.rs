//! Refuses an edited dump whose bytes would hold stale offsets.
//!
//! A dump keeps some things as bytes, such as `.debug_names`. Beside each it records a checksum of
//! what those bytes refer to. The checksums are taken from the laid-out file, so that comments,
//! labels, the output format and edits that move nothing leave them as they are.

mod aspect;
mod landmarks;

use std::collections::{BTreeMap, HashMap};

use opdwarf_yaml::{Mistakes, Span};

pub use aspect::Aspect;
pub use landmarks::Landmarks;

use crate::assembly::{Layout, Object};

/// One entry of an `assumes`.
pub struct Assumption {
    /// The index of the section that has the `assumes`, or None for the one at the model's top level.
    pub section: Option<usize>,
    pub aspect: Aspect,
    pub checksum: u32,
    pub span: Span,
}

/// Checksums by section name and aspect. The name is empty for the `assumes` at the model's top level.
pub type Checksums = BTreeMap<(String, Aspect), u32>;

/// The checksum of each assumption, as the laid-out file gives it.
pub fn actual(
    assumed: &[Assumption],
    landmarks: &Landmarks,
    object: &Object,
    layout: &Layout,
) -> Checksums {
    // Most aspects are the same for every section, and cost a pass over all DIEs.
    let mut cache = HashMap::new();
    let mut checksums = Checksums::new();
    for &Assumption {
        section, aspect, ..
    } in assumed
    {
        let own = match aspect {
            Aspect::Start | Aspect::Relocations => section,
            _ => None,
        };
        let checksum = *cache
            .entry((aspect, own))
            .or_insert_with(|| landmarks.checksum(aspect, own, object, layout));
        checksums.insert((name_of(section, object), aspect), checksum);
    }
    checksums
}

fn name_of(section: Option<usize>, object: &Object) -> String {
    section.map_or(String::new(), |index| {
        object.sections[index].name.to_string()
    })
}

/// Reports the first assumption of each section that no longer holds.
pub fn check(assumed: &[Assumption], object: &Object, actual: &Checksums, mistakes: &mut Mistakes) {
    for of_section in assumed.chunk_by(|a, b| a.section == b.section) {
        let name = name_of(of_section[0].section, object);
        let is_broken = |assumed: &&Assumption| {
            actual.get(&(name.clone(), assumed.aspect)) != Some(&assumed.checksum)
        };
        let Some(broken) = of_section.iter().find(is_broken) else {
            continue;
        };
        let (stale, remedy) = match broken.aspect {
            _ if name.is_empty() => (
                "the offsets that this dump has as numbers or bytes".to_owned(),
                "write them with labels",
            ),
            Aspect::Relocations => (
                format!("the relocations of `{name}`"),
                "correct their `at`, or delete them if no linker will read the file",
            ),
            Aspect::Abbreviations => (
                format!("the bytes of `{name}`"),
                "to have it derived, delete this section, each DIE's `code` and each unit's `debug_abbrev_offset`",
            ),
            Aspect::Names | Aspect::Addresses | Aspect::Dies if is_optional_index(&name) => (
                format!("the bytes of `{name}`"),
                "delete this section, since readers do without an index",
            ),
            _ => (
                format!("the bytes of `{name}`"),
                "correct them, or delete this section and what refers to it",
            ),
        };
        let change = broken.aspect.change();
        mistakes
            .add(
                broken.span,
                format!("{stale} would be stale: since the dump, {change}"),
            )
            .help(format!(
                "{remedy}. Without this `assumes`, they are written as they stand"
            ));
    }
}

/// Whether a section only speeds up the search for a name (§6.1.1), so that readers can do without it.
pub fn is_optional_index(name: &str) -> bool {
    name.starts_with(".apple_")
        || matches!(
            name,
            ".debug_names"
                | ".gdb_index"
                | ".debug_pubnames"
                | ".debug_pubtypes"
                | ".debug_gnu_pubnames"
                | ".debug_gnu_pubtypes"
                | ".debug_funcnames"
                | ".debug_typenames"
                | ".debug_varnames"
                | ".debug_weaknames"
        )
}
