//! Writes the model's `sections`, apart from the contents of debug sections.

use object::elf;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{MAX_ALIGNMENT, SECTION_FLAGS, SECTION_TYPES, SectionHeader, SectionKind};
use opdwarf_yaml::write::{self as yaml, Mapping, hex};

use crate::assumptions::{SectionEntry, aspects_of_index};
use crate::dumper::Dumper;
use crate::expressions::bytes_items;
use crate::input::{Role, Section};

/// More code and data than this would make the model slow to open and to build.
const MAX_CONTENTS: usize = 32 << 20;
/// Past that limit, sections up to this size, such as notes, still keep their contents.
const SMALL_SECTION: usize = 4096;
/// A byte takes fewer characters than this in the model, and a relocation as many as 16 bytes.
const CHARACTERS_PER_BYTE: usize = 8;

impl Dumper<'_> {
    /// Decides whether the code and data fit in the model, whose units take `units_size` bytes.
    pub fn decide_on_large_contents(&self, units_size: usize) {
        let plain = self
            .elf
            .sections
            .iter()
            .filter(|section| section.role == Role::Plain);
        let total: usize = plain
            .map(|section| section.bytes.len() + 16 * section.relocations.len())
            .sum();
        let room = opdwarf_yaml::MAX_BYTES.saturating_sub(units_size) / CHARACTERS_PER_BYTE;
        self.keeps_large_contents
            .set(total <= room.min(MAX_CONTENTS));
    }

    /// Whether the model has the section's bytes. Code is never written without its relocations.
    fn keeps_contents(&self, section: &Section<'_>) -> bool {
        if section.relocations.is_empty() {
            self.keeps_large_contents.get() || section.bytes.len() <= SMALL_SECTION
        } else {
            self.keeps_large_contents.get() && self.is_relocatable
        }
    }

    /// The section's `kind` in the model. One whose contents are left out takes no room, as in a separate
    /// debug file.
    pub(super) fn kind_of(&self, section: &Section<'_>) -> SectionKind {
        match section.role {
            Role::Plain if section.header.sh_type == elf::SHT_NOBITS => SectionKind::Bss,
            Role::Plain if !self.keeps_contents(section) => SectionKind::Bss,
            Role::Plain => section.header.kind(),
            _ => SectionKind::Other,
        }
    }

    /// The entries of all sections that are not debug sections.
    pub fn plain_sections(&self) -> Vec<SectionEntry> {
        let (mut entries, mut emptied) = (Vec::new(), Vec::new());
        for (index, section) in self.elf.sections.iter().enumerate() {
            let name = String::from_utf8_lossy(section.stored.name);
            let is_usual_stack_note = name == ".note.GNU-stack"
                && self.is_relocatable
                && (section.header.flags.0, section.stored.size) == (0, 0)
                && self.elf.symbols.iter().all(|symbol| {
                    symbol.section != Some(index) || symbol.symbol_type == elf::STT_SECTION
                });
            match section.role {
                Role::LeftOut => self.note(format!(
                    "{name} is left out, since it is for a linker and holds indexes of symbols"
                )),
                Role::Plain if !is_usual_stack_note => {
                    if !self.keeps_contents(section) {
                        emptied.push(name);
                    }
                    entries.push(self.plain_section(index));
                }
                Role::Derived if section.header.sh_type == elf::SHT_CREL => {
                    self.note("Compact relocations are written as REL or RELA".to_owned());
                }
                _ => {}
            }
        }
        if let Some(first) = emptied.first() {
            let others = match emptied.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let cause = if self.keeps_large_contents.get() {
                "they need relocations"
            } else {
                "they are too large"
            };
            self.warn(format!(
                "the contents of {first}{others} are left out, since {cause}"
            ));
        }
        entries
    }

    fn plain_section(&self, index: usize) -> SectionEntry {
        let section = &self.elf.sections[index];
        let (kind, name) = (
            self.kind_of(section),
            String::from_utf8_lossy(section.stored.name),
        );
        let mut out = self.named_section(index);
        let is_empty = kind == SectionKind::Bss;
        let contents = if is_empty { &[] } else { section.bytes };
        let has_data = contents.iter().any(|&byte| byte != 0);
        let relocations = if is_empty {
            Vec::new()
        } else {
            self.stated_relocations(section)
        };
        let has_address =
            !self.is_relocatable && (kind != SectionKind::Other || section.address != 0);
        let is_placed = has_address || self.is_relocatable;
        let has_contents = has_data || !relocations.is_empty();
        if kind
            != SectionKind::usual(
                &name,
                self.elf.machine,
                has_contents,
                has_address,
                is_placed,
            )
        {
            out.put("kind", kind_word(kind));
        }
        out.put_if(has_address, "address", yaml::number(hex(section.address)));
        if !has_data {
            out.put("size", yaml::number(hex(section.stored.size)));
        }
        let mut header = section.header;
        if is_empty {
            header.sh_type = elf::SHT_NOBITS;
        }
        self.put_header(&name, header, kind, contents, &mut out);
        self.put_links(section, &mut out);
        if has_data {
            out.put("data", bytes_items(contents).collect::<Vec<_>>());
        }
        out.put_some("relocations", relocations);
        let aspects = if is_empty {
            Vec::new()
        } else {
            aspects_of_index(&name)
        };
        SectionEntry {
            name: self.names.borrow().sections[index].clone(),
            keys: out,
            aspects,
        }
    }

    /// The keys that name the section with this ELF index.
    pub(super) fn named_section(&self, index: usize) -> Mapping {
        let (name, elf_name) = (
            &self.names.borrow().sections[index],
            self.elf.sections[index].stored.name,
        );
        let mut out = Mapping::default().with("name", name.as_str());
        out.put_if(
            name.as_bytes() != elf_name,
            "elf_name",
            yaml::text(elf_name),
        );
        out
    }

    /// Adds the fields of a section header that differ from those that the producer would choose.
    fn put_header(
        &self,
        name: &str,
        mut header: SectionHeader,
        kind: SectionKind,
        contents: &[u8],
        out: &mut Mapping,
    ) {
        let usual =
            SectionHeader::usual(name, kind, contents, self.elf.machine, !self.is_relocatable);
        header.flags.remove(elf::SHF_GROUP);
        if header.sh_type != usual.sh_type {
            match SECTION_TYPES
                .iter()
                .find(|(_, known)| *known == header.sh_type)
            {
                Some(&(word, _)) => out.put("type", word),
                None => out.put("type", yaml::number(hex(header.sh_type.0))),
            }
        }
        out.put_if(
            header.flags != usual.flags,
            "flags",
            flags_value(header.flags),
        );
        out.put_if(
            header.entry_size != usual.entry_size,
            "entry_size",
            header.entry_size,
        );
        if header.alignment.count_ones() > 1 || header.alignment > MAX_ALIGNMENT {
            self.warn(format!(
                "{name} loses its alignment, {:#x}, which a model cannot state",
                header.alignment
            ));
        } else if header.alignment.max(1) != usual.alignment {
            out.put("alignment", header.alignment);
        }
    }

    /// Adds `sh_link`, `sh_info` and the section's group.
    fn put_links(&self, section: &Section<'_>, out: &mut Mapping) {
        let names = self.names.borrow();
        let name_of = |index: usize| {
            let linked = self.elf.sections.get(index)?;
            match linked.role {
                Role::Plain | Role::Debug { .. } => Some(names.sections[index].as_str()),
                _ if linked.header.sh_type == elf::SHT_SYMTAB => Some(".symtab"),
                _ => None,
            }
        };
        if let Some(name) = name_of(section.stored.link) {
            out.put("link", name);
        }
        let is_link = section.header.flags.contains(elf::SHF_INFO_LINK);
        match name_of(section.stored.info as usize) {
            Some(name) if is_link => out.put("info", name),
            _ => out.put_if(
                section.stored.info != 0,
                "info",
                u64::from(section.stored.info),
            ),
        }
        if let Some((signature, is_comdat)) = section.stored.group {
            out.put("group", names.symbols[signature].as_str());
            out.put_if(!is_comdat, "comdat", false);
        }
    }

    /// Adds to a debug section's entry what its ELF header and relocations need.
    pub fn put_debug_header(&self, debug: usize, entry: &mut SectionEntry) {
        let joined = &self.input.file.debug[debug];
        let Some(first) = self.elf.pieces(debug).next() else {
            return;
        };
        let mut header = first.header;
        if header.flags.contains(elf::SHF_COMPRESSED) || first.stored.name.starts_with(b".zdebug_")
        {
            self.note("Compressed debug sections are written uncompressed".to_owned());
            header.flags.remove(elf::SHF_COMPRESSED);
            header.alignment = 1;
        }
        if self
            .elf
            .pieces(debug)
            .any(|piece| piece.stored.group.is_some())
            || self.elf.pieces(debug).count() > 1
        {
            self.note(format!(
                "The sections called {} are joined, and in no group",
                joined.name
            ));
        }
        // A model's offsets into a section count from its address, so DWARF's own can have none.
        let is_loaded = first.address != 0 || header.flags.contains(elf::SHF_ALLOC);
        if is_loaded && joined.name != ".debug_gdb_scripts" {
            self.warn(format!("{} is loaded, and the model's is not", joined.name));
            header.flags.remove(elf::SHF_ALLOC);
        } else if first.address != 0 && !self.is_relocatable {
            entry.keys.put("kind", "other");
            entry.keys.put("address", yaml::number(hex(first.address)));
        }
        if header.sh_type == elf::SHT_NOBITS {
            header.sh_type = elf::SHT_PROGBITS;
        }
        self.put_header(
            &joined.name,
            header,
            SectionKind::Other,
            &joined.bytes,
            &mut entry.keys,
        );
        if self.is_relocatable {
            let relocations = self
                .elf
                .pieces(debug)
                .flat_map(|piece| self.stated_relocations(piece));
            let relocations: Vec<Mapping> = relocations.collect();
            entry
                .aspects
                .extend((!relocations.is_empty()).then_some(Aspect::Relocations));
            entry.keys.put_some("relocations", relocations);
        }
    }
}

fn kind_word(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::Code => "code",
        SectionKind::Data => "data",
        SectionKind::Bss => "bss",
        SectionKind::Other => "other",
    }
}

/// A section's flags as letters, or as a number if some flag has no letter.
fn flags_value(flags: elf::SectionFlags) -> yaml::Yaml {
    let (mut letters, mut rest) = (String::new(), flags);
    for (letter, flag) in SECTION_FLAGS {
        if flags.contains(flag) {
            letters.push(letter);
            rest.remove(flag);
        }
    }
    if rest.0 == 0 && !letters.is_empty() {
        letters.into()
    } else {
        yaml::number(hex(flags.0))
    }
}
