//! Compares the file that a dump builds with the file that was dumped.

use std::collections::HashMap;

use opdwarf_dwarf::container::raw::{DebugSection, RawFile};

use crate::elf::ElfFile;
use crate::model::Dumper;

impl Dumper<'_> {
    /// Warns of each debug section that the model does not give back.
    pub fn compare_with(&self, built: &[u8]) {
        let Ok(mut rebuilt) = RawFile::parse(built) else {
            return self.warn("the model builds to a file without DWARF".to_owned());
        };
        rebuilt.address_size = self.input.file.address_size;
        // This leaves it the relocations that a model derives, as was done for the original.
        _ = ElfFile::parse(built, &mut rebuilt, false);
        let by_name: HashMap<&str, &DebugSection<'_>> = (rebuilt.debug.iter())
            .map(|section| (section.name.as_str(), section))
            .collect();
        for original in &self.input.file.debug {
            let difference = match by_name.get(original.name.as_str()) {
                Some(rebuilt) => self.difference(original, rebuilt),
                None => Some("the model builds to a file without it".to_owned()),
            };
            if let Some(difference) = difference {
                self.warn(format!("{}: {difference}", original.name));
            }
        }
    }

    fn difference(
        &self,
        original: &DebugSection<'_>,
        rebuilt: &DebugSection<'_>,
    ) -> Option<String> {
        let has_rows = self.writes_rows.get();
        let holds_new_offsets = match original.name.trim_end_matches(".dwo") {
            ".debug_abbrev" | ".debug_str" | ".debug_line_str" => return None,
            ".debug_line" if has_rows => return None,
            ".debug_info" | ".debug_types" | ".debug_line" | ".debug_str_offsets" => true,
            ".debug_macro" => has_rows,
            _ => false,
        };
        let (before, after) = (&original.bytes, &rebuilt.bytes);
        if before.len() != after.len() {
            return Some(format!(
                "it has {} bytes, and the model builds to {}",
                before.len(),
                after.len()
            ));
        }
        if !holds_new_offsets
            && let Some(offset) = before
                .iter()
                .zip(after.iter())
                .position(|(old, new)| old != new)
        {
            return Some(format!("the model builds to other bytes at {offset:#x}"));
        }
        if !self.is_relocatable {
            return None;
        }
        let only_in = |one: &DebugSection<'_>, other: &DebugSection<'_>| {
            let mut offsets = one.relocations.keys().copied();
            offsets.find(|offset| !other.relocations.contains_key(offset))
        };
        if let Some(offset) = only_in(original, rebuilt) {
            return Some(format!("the model loses the relocation at {offset:#x}"));
        }
        let offset = only_in(rebuilt, original)?;
        Some(format!(
            "the field at {offset:#x} has no relocation, and the model gives it one"
        ))
    }
}
