//! What stays of the debug sections as bytes, once their units and tables are written.

use gimli::SectionId;
use opdwarf_producer::round_trip::Aspect;

use crate::assumptions::{Stated, aspects_of_debug_section};
use crate::expressions::string_operand;
use crate::model::Dumper;
use crate::yaml::Mapping;

impl Dumper<'_> {
    /// The sections with this name, split or not.
    pub fn sections_called(&self, id: SectionId) -> impl Iterator<Item = usize> {
        let both = [false, true].into_iter();
        both.filter_map(move |is_split| self.input.section(id, is_split))
    }

    /// An entry for each debug section of which the units and tables do not say all. `others` are
    /// the model's other sections, which may refer to strings.
    pub fn debug_sections(&self, others: &[Stated]) -> Vec<Stated> {
        let debug = &self.input.file.debug;
        let is_strings = |index: usize| {
            let mut strings = self
                .sections_called(SectionId::DebugStr)
                .chain(self.sections_called(SectionId::DebugLineStr));
            strings.any(|strings| strings == index)
        };
        let mut all: Vec<Stated> = (debug.iter().enumerate())
            .map(|(index, section)| {
                let mut stated = Stated {
                    name: section.name.clone(),
                    keys: Mapping::default().with("name", section.name.as_str()),
                    aspects: Vec::new(),
                };
                self.put_debug_header(index, &mut stated);
                if !is_strings(index) {
                    self.put_undecoded(index, &mut stated);
                }
                stated
            })
            .collect();
        let mut aspects = all.iter().chain(others).flat_map(|stated| &stated.aspects);
        let keeps_strings = aspects.any(|&aspect| aspect == Aspect::Strings)
            || self.assumes(Aspect::Strings)
            || self.keeps_abbreviations()
            || self.is_supplementary();
        for index in (0..debug.len()).filter(|&index| is_strings(index)) {
            let strings = self.raw_strings(index, keeps_strings || self.elf.refers_into(index));
            all[index].keys.put_some("data", strings);
        }
        // An empty section needs its entry, since nothing else would make it.
        let mut sections = debug.iter().enumerate();
        all.retain(|stated| {
            sections.next().is_some_and(|(index, section)| {
                stated.keys.0.len() > 1 || section.bytes.is_empty() || self.elf.refers_into(index)
            })
        });
        all
    }

    /// Other files hold offsets of the strings in a supplementary file, whose units are all partial.
    fn is_supplementary(&self) -> bool {
        self.input.units.iter().all(|unit| {
            let root = self.input.entries(unit).list.first();
            let abbreviation = root.and_then(|root| root.abbreviation.as_ref());
            abbreviation.is_some_and(|root| root.tag == gimli::DW_TAG_partial_unit)
        })
    }

    fn put_undecoded(&self, index: usize, stated: &mut Stated) {
        let section = &self.input.file.debug[index];
        let is_abbreviations = self
            .sections_called(SectionId::DebugAbbrev)
            .any(|known| known == index);
        let decoded = self.decoded.borrow().get(&index).copied();
        let start = decoded.unwrap_or(0);
        if (is_abbreviations && !self.keeps_abbreviations()) || start == section.bytes.len() {
            return;
        }
        stated.keys.put_if(is_abbreviations, "place", "instead");
        // The ranges of GNU's split units lie with the skeleton, whose DIEs do not refer to them.
        if decoded.is_some() && (start > 0 || section.name != ".debug_ranges") {
            self.warn_of_bytes((index, start), "the rest of the section does not decode");
        }
        let mut aspects = aspects_of_debug_section(&section.name);
        if self.input.units.is_empty() {
            aspects.retain(|aspect| matches!(aspect, Aspect::Strings | Aspect::Package));
        }
        stated.aspects.extend(aspects);
        if start > 0 {
            stated.keys.put("place", "after");
            stated.aspects.push(Aspect::Start);
        }
        let is_macros = self
            .sections_called(SectionId::DebugMacro)
            .any(|known| known == index);
        let mut data = None;
        if is_macros {
            data = self.macros(index, section.name.ends_with(".dwo"));
            stated
                .aspects
                .extend(data.is_none().then_some(Aspect::Lines));
        }
        stated.keys.put(
            "data",
            data.unwrap_or_else(|| self.data(index, start..section.bytes.len())),
        );
    }

    /// All strings at their old offsets, if bytes may refer to them, or if the model lacks some.
    fn raw_strings(&self, section: usize, is_referred_to: bool) -> Vec<String> {
        let (used, mut offset) = (self.used_strings.borrow(), 0);
        let strings = self.input.bytes(section).split_inclusive(|&byte| byte == 0);
        let places: Vec<_> = strings
            .map(|string| {
                offset += string.len();
                (offset - string.len(), string)
            })
            .collect();
        let is_lost = |(start, string): &(usize, &[u8])| {
            string.len() > 1 && !used.contains(&(section, *start))
        };
        if places.is_empty() || !(is_referred_to || places.iter().any(is_lost)) {
            return Vec::new();
        }
        let items = places.into_iter().flat_map(|(start, string)| {
            match string.strip_suffix(&[0]).and_then(string_operand) {
                Some(operand) => vec![format!("string {operand}")],
                None => self.data(section, start..start + string.len()),
            }
        });
        items.collect()
    }

    /// With one function, only the link to a supplementary file still holds.
    pub fn supplementary_link(&self) -> Vec<Stated> {
        let links = self
            .input
            .file
            .debug
            .iter()
            .enumerate()
            .filter(|(_, section)| [".gnu_debugaltlink", ".debug_sup"].contains(&&*section.name));
        links
            .map(|(index, section)| {
                Mapping::default()
                    .with("name", section.name.as_str())
                    .with("data", self.data(index, 0..section.bytes.len()))
            })
            .map(Stated::without_assumptions)
            .collect()
    }
}
