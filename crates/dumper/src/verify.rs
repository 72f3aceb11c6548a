//! Compares the file that a dump builds with the file that was dumped.

use std::collections::HashMap;

use opdwarf_dwarf::container::raw::{DebugSection, ElfTables, RawFile};

use crate::dumper::Dumper;
use crate::input::{ElfFile, read_relocations};

impl Dumper<'_> {
    /// Warns of each debug section that the model does not give back.
    pub fn compare_with(&self, built: &[u8]) {
        let no_dwarf = || self.warn("the model builds to a file without DWARF".to_owned());
        let machine = self.options.machine.as_ref();
        let Ok(tables) = ElfTables::parse(built).and_then(|tables| tables.described_by(machine))
        else {
            return no_dwarf();
        };
        let Ok(mut rebuilt) = RawFile::new(&tables) else {
            return no_dwarf();
        };
        rebuilt.address_size = self.input.file.address_size;
        // Like the original, the rebuilt file is left with just the relocations that are derived.
        read_relocations(
            &mut ElfFile::new(&tables, &rebuilt),
            &tables,
            &mut rebuilt,
            false,
        );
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

    /// The first difference that matters, as a clause. Strings and abbreviations may be laid out anew,
    /// so a section that holds their offsets only has to keep its size.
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
            _ => self.options.vocabulary.declared().has_string_operands,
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
        let first_only_in = |one: &DebugSection<'_>, other: &DebugSection<'_>| {
            let mut offsets = one.relocations.keys().copied();
            offsets.find(|offset| !other.relocations.contains_key(offset))
        };
        if let Some(offset) = first_only_in(original, rebuilt) {
            return Some(format!("the model loses the relocation at {offset:#x}"));
        }
        let offset = first_only_in(rebuilt, original)?;
        Some(format!(
            "the field at {offset:#x} has no relocation, and the model gives it one"
        ))
    }
}
