//! Writes an excerpt's `sections`, which have no contents.

use object::elf;
use opdwarf_dwarf::container::raw::{Base, ElfSection};
use opdwarf_yaml::write::{self as yaml, hex};

use crate::assumptions::SectionEntry;
use crate::dumper::Dumper;
use crate::input::Address;

/// Code past this size becomes a section that takes no room, to stay within the producer's limit.
const MAX_CODE_BYTES: u64 = 512 << 20;

impl Dumper<'_> {
    /// The sections that hold the excerpt's code, and in an object all that it refers to.
    pub fn kept_sections(&self, code: &[(Address, u64)]) -> Vec<SectionEntry> {
        let (mut entries, mut code_bytes) = (Vec::new(), 0_u64);
        for (index, section) in self.elf.loaded_sections() {
            let section = section.stored;
            let mut is_code = section.flags.contains(elf::SHF_EXECINSTR);
            let extent = if self.is_relocatable {
                let is_used = self.names.borrow().used.contains(&Base::Loaded(index));
                is_used.then_some((0, section.size))
            } else if is_code {
                self.kept_part(section, code)
            } else {
                None
            };
            let Some((address, size)) = extent else {
                continue;
            };
            let size = size.min(self.elf.highest_address() - address);
            if is_code {
                code_bytes = code_bytes.saturating_add(size);
                is_code = code_bytes <= MAX_CODE_BYTES;
            }
            let mut keys = self.named_section(index);
            let name_implies_code = section.name == b".text" || section.name.starts_with(b".text.");
            if !is_code || !name_implies_code {
                keys.put("kind", if is_code { "code" } else { "bss" });
            }
            keys.put_if(!self.is_relocatable, "address", yaml::number(hex(address)));
            keys.put("size", yaml::number(hex(size)));
            entries.push(SectionEntry::without_assumptions(keys));
        }
        entries
    }

    /// The address and size of the part of a section that spans the code. It includes the base addresses
    /// of the code's units, since readers take an address below all code for that of discarded code.
    fn kept_part(&self, section: &ElfSection<'_>, code: &[(Address, u64)]) -> Option<(u64, u64)> {
        let is_inside = |&(start, _): &(u64, u64)| {
            let offset = start.checked_sub(section.address);
            offset.is_some_and(|offset| offset < section.size)
        };
        let selection = self.selection.borrow();
        let units = selection.code.keys().map(|&unit| &self.input.units[unit]);
        let bases = units.map(|unit| (self.input.base_address(unit).1, 1));
        let ranges = code.iter().map(|(start, size)| (start.1, *size));
        let inside: Vec<_> = ranges.chain(bases).filter(is_inside).collect();
        let start = inside.iter().map(|&(start, _)| start).min()?;
        let end = inside
            .iter()
            .map(|&(start, size)| start.saturating_add(size))
            .max()?;
        Some((start, end - start))
    }
}
