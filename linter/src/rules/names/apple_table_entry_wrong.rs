use std::collections::HashMap;

use gimli::{DwTag, SectionId};
use opdwarf_dwarf::tables::apple_names::AppleEntry;

use crate::file_context::FileContext;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "apple-table-entry-wrong",
    severity: Severity::Error,
    summary: "An entry of an Apple name table leads to no DIE, or states another tag than its DIE's.",
    why: "A debugger that looks the name up reads something else as a DIE, or passes over the right one.",
    details: "A stated tag of 0 fits any DIE. Entries are not checked if a unit cannot be read to its end.",
    reference: "LLVM's \"Source Level Debugging\", \"Name Accelerator Tables\"",
};

/// The tag of each DIE in `.debug_info`, by its offset. None if a unit is damaged.
pub fn tags(file: &FileContext<'_, '_>) -> Option<HashMap<u64, DwTag>> {
    file.sound_summaries()?;
    let (units, mut tags) = (file.units, HashMap::new());
    for index in (0..units.count()).filter(|&index| units.start(index).0 == SectionId::DebugInfo) {
        let unit = units.open(index).ok()?;
        tags.extend(
            unit.entries()
                .flatten()
                .map(|entry| (entry.die().section_offset() as u64, entry.tag())),
        );
    }
    Some(tags)
}

pub fn find(entry: &AppleEntry, name: &[u8], tags: &HashMap<u64, DwTag>) -> Option<String> {
    let what = match (tags.get(&entry.die), entry.tag) {
        (None, _) => "where no DIE starts".to_owned(),
        (Some(tag), Some(stated @ 1..)) if stated != u64::from(tag.0) => {
            format!("a {tag}, but states the tag {stated:#x}")
        }
        _ => return None,
    };
    let (name, die) = (String::from_utf8_lossy(name), entry.die);
    Some(format!("`{name}` leads to .debug_info+{die:#x}, {what}"))
}
