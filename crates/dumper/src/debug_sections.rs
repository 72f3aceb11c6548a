//! Writes the entries of `sections` for what stays of the debug sections as bytes, once their units
//! and tables are written.

use gimli::SectionId;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_yaml::write::Mapping;

use crate::assumptions::{SectionEntry, aspects_of_debug_section};
use crate::dumper::Dumper;
use crate::expressions::string_operand;

impl Dumper<'_> {
    /// An entry for each debug section that the units and tables do not wholly describe. `others` are
    /// the model's other sections, which may refer to strings.
    pub fn debug_sections(&self, others: &[SectionEntry]) -> Vec<SectionEntry> {
        let sections = &self.input.file.debug;
        let holds_strings = |index: usize| {
            self.input.is_section(index, SectionId::DebugStr)
                || self.input.is_section(index, SectionId::DebugLineStr)
        };
        let mut entries = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            let mut entry = SectionEntry {
                name: section.name.clone(),
                keys: Mapping::default().with("name", section.name.as_str()),
                aspects: Vec::new(),
            };
            self.put_debug_header(index, &mut entry);
            if let Some(declared) = self.declared_section(index) {
                entry
                    .keys
                    .put_some("tables", self.declared_tables(index, declared));
            }
            if !holds_strings(index) {
                self.put_undecoded(index, &mut entry);
            }
            entries.push(entry);
        }
        // Strings come last, since they must keep their offsets if any undecoded bytes refer to them.
        let mut aspects = entries
            .iter()
            .chain(others)
            .flat_map(|entry| &entry.aspects);
        let keeps_string_offsets = aspects.any(|&aspect| aspect == Aspect::Strings)
            || self.assumes(Aspect::Strings)
            || self.keeps_abbreviations()
            || self.is_supplementary();
        let mut needed = Vec::new();
        for (index, mut entry) in entries.into_iter().enumerate() {
            if holds_strings(index) {
                let is_referred_to = keeps_string_offsets || self.elf.refers_into(index);
                entry
                    .keys
                    .put_some("data", self.stated_strings(index, is_referred_to));
            }
            // An empty section needs its entry, since nothing else would make it.
            let has_more_than_name = entry.keys.0.len() > 1;
            if has_more_than_name || sections[index].bytes.is_empty() || self.elf.refers_into(index)
            {
                needed.push(entry);
            }
        }
        needed
    }

    /// Whether all units are partial, as in a supplementary file. Other files hold offsets of its strings.
    fn is_supplementary(&self) -> bool {
        self.input.units.iter().all(|unit| {
            let root = self.input.tree(unit).entries.first();
            root.is_some_and(|root| root.tag == Some(gimli::DW_TAG_partial_unit))
        })
    }

    /// Adds the bytes that follow a section's last decoded unit or table.
    fn put_undecoded(&self, index: usize, entry: &mut SectionEntry) {
        let section = &self.input.file.debug[index];
        let is_abbreviations = self.input.is_section(index, SectionId::DebugAbbrev);
        let decoded = self.decoded.borrow().get(&index).copied();
        let start = decoded.unwrap_or(0);
        if (is_abbreviations && !self.keeps_abbreviations()) || start == section.bytes.len() {
            return;
        }
        entry.keys.put_if(is_abbreviations, "place", "instead");
        // The ranges of GNU's split units lie with the skeleton, whose DIEs do not refer to them.
        if decoded.is_some() && (start > 0 || section.name != ".debug_ranges") {
            self.warn_of_bytes((index, start), "the rest of the section does not decode");
        }
        let mut aspects = aspects_of_debug_section(&section.name);
        if self.input.units.is_empty() {
            aspects.retain(|aspect| matches!(aspect, Aspect::Strings | Aspect::Package));
        }
        entry.aspects.extend(aspects);
        if start > 0 {
            entry.keys.put("place", "after");
            entry.aspects.push(Aspect::Start);
        }
        if self.input.is_section(index, SectionId::DebugMacro) {
            if let Some(macros) = self.macros(index, self.input.is_dwo(index)) {
                return entry.keys.put("data", macros);
            }
            entry.aspects.push(Aspect::Lines);
        }
        entry
            .keys
            .put("data", self.data(index, start..section.bytes.len()));
    }

    /// Every string of the section at its own offset, if undecoded bytes may refer to them or if no DIE
    /// or table has one of them. Otherwise nothing, and the producer derives the section.
    fn stated_strings(&self, section: usize, is_referred_to: bool) -> Vec<String> {
        let (mut strings, mut offset) = (Vec::new(), 0);
        for string in self.input.bytes(section).split_inclusive(|&byte| byte == 0) {
            strings.push((offset, string));
            offset += string.len();
        }
        let used = self.used_strings.borrow();
        let is_unused = |(start, string): &(usize, &[u8])| {
            string.len() > 1 && !used.contains(&(section, *start))
        };
        if !is_referred_to && !strings.iter().any(is_unused) {
            return Vec::new();
        }
        let items = strings.into_iter().flat_map(|(start, string)| {
            match string.strip_suffix(&[0]).and_then(string_operand) {
                Some(operand) => vec![format!("string {operand}")],
                None => self.data(section, start..start + string.len()),
            }
        });
        items.collect()
    }

    /// The link to a supplementary file, which is the only undecoded section that an excerpt keeps.
    pub fn supplementary_link(&self) -> Vec<SectionEntry> {
        let mut entries = Vec::new();
        for (index, section) in self.input.file.debug.iter().enumerate() {
            if matches!(section.name.as_str(), ".gnu_debugaltlink" | ".debug_sup") {
                let keys = Mapping::default()
                    .with("name", section.name.as_str())
                    .with("data", self.data(index, 0..section.bytes.len()));
                entries.push(SectionEntry::without_assumptions(keys));
            }
        }
        entries
    }
}
