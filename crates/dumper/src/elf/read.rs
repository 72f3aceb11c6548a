//! Reads what `RawFile` leaves out: whole section headers, all symbols, and groups.

use std::collections::HashMap;

use object::read::elf::{FileHeader, SectionHeader as _, Sym};
use object::{Endianness, Object, ObjectSection, SectionIndex, elf};
use opdwarf_dwarf::container::raw::RawFile;
use opdwarf_vocabulary::{Machine, SectionHeader};

use super::{ElfFile, Role, Section, Symbol};

impl<'d> ElfFile<'d> {
    /// `raw` was parsed from `data`. It is left with just the relocations that a model derives. An
    /// excerpt states none, and so derives all that it can.
    pub fn parse(data: &'d [u8], raw: &mut RawFile<'d>, is_excerpt: bool) -> object::Result<Self> {
        let parsed = object::File::parse(data)?;
        let mut file = match &parsed {
            object::File::Elf32(file) => Self::of_class(file, raw),
            _ => Self::of_class(&object::read::elf::ElfFile64::parse(data)?, raw),
        };
        let needs_linker = |section: &Section<'_>| {
            section.name.ends_with(b".dwo")
                || section.header.flags.contains(elf::SHF_ALLOC)
                || matches!(
                    section.header.sh_type,
                    elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL
                )
        };
        let has_units = raw
            .debug
            .iter()
            .any(|section| section.name == ".debug_info");
        file.is_final_object =
            raw.is_relocatable && has_units && !file.sections.iter().any(needs_linker);
        if !file.is_final_object {
            file.read_relocations(&parsed, raw, is_excerpt);
        }
        Ok(file)
    }

    fn of_class<H: FileHeader<Endian = Endianness>>(
        parsed: &object::read::elf::ElfFile<'d, H>,
        raw: &RawFile<'_>,
    ) -> Self {
        let (header, endian) = (parsed.elf_header(), parsed.endian());
        let mut file = Self {
            machine: Machine {
                address_size: raw.address_size,
                endian: raw.endian,
                stated_flags: Some(header.e_flags(endian)),
                ..super::named_machine(raw)
            },
            file_type: header.e_type(endian),
            is_final_object: false,
            flags: header.e_flags(endian),
            os_abi: header.e_ident().os_abi,
            abi_version: header.e_ident().abi_version,
            entry: header.e_entry(endian).into(),
            segments: super::segments::read(parsed),
            sections: Vec::new(),
            loaded: Vec::new(),
            debug_pieces: vec![Vec::new(); raw.debug.len()],
            symbols: Vec::new(),
            unrelocatable: None,
            warnings: Vec::new(),
        };
        file.read_sections(parsed, raw);

        let table = parsed.elf_symbol_table();
        for (index, symbol) in table.enumerate() {
            let section = table.symbol_section(endian, symbol, index).ok().flatten();
            file.symbols.push(Symbol {
                name: table.symbol_name(endian, symbol).unwrap_or_default(),
                section: section
                    .map(|index| index.0)
                    .filter(|&index| index < file.sections.len()),
                shndx: symbol.st_shndx(endian),
                value: symbol.st_value(endian).into(),
                size: symbol.st_size(endian).into(),
                binding: symbol.st_bind(),
                symbol_type: symbol.st_type(),
                other: symbol.st_other().0,
            });
        }
        for section in parsed.elf_section_table().iter() {
            let Ok(Some((flags, members))) = section.group(endian, parsed.data()) else {
                continue;
            };
            let signature = section.sh_info(endian) as usize;
            for member in members {
                if let Some(member) = file.sections.get_mut(member.get(endian) as usize)
                    && signature < file.symbols.len()
                {
                    member.group = Some((signature, flags.contains(elf::GRP_COMDAT)));
                }
            }
        }
        file
    }

    fn read_sections<H: FileHeader<Endian = Endianness>>(
        &mut self,
        parsed: &object::read::elf::ElfFile<'d, H>,
        raw: &RawFile<'_>,
    ) {
        let (endian, data) = (parsed.endian(), parsed.data());
        let (table, symbols) = (parsed.elf_section_table(), parsed.elf_symbol_table());
        let section_names = parsed.elf_header().section_strings_index(endian, data);
        let derived = [
            SectionIndex(0),
            symbols.section(),
            symbols.string_section(),
            symbols.shndx_section(),
            section_names.unwrap_or(SectionIndex(0)),
        ];
        let debug_names = raw.debug.iter().map(|section| section.name.as_str());
        let debug_indexes: HashMap<&str, usize> = debug_names.zip(0..).collect();
        let mut joined_sizes = vec![0_usize; raw.debug.len()];

        for (index, stored) in table.enumerate() {
            let name = table.section_name(endian, stored).unwrap_or_default();
            let header = SectionHeader {
                sh_type: stored.sh_type(endian),
                flags: stored.sh_flags(endian),
                entry_size: stored.sh_entsize(endian).into(),
                alignment: stored.sh_addralign(endian).into(),
            };
            let is_loaded = header.flags.contains(elf::SHF_ALLOC);
            let is_relocations =
                matches!(header.sh_type, elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL);
            let link = stored.link(endian);
            let debug_name = String::from_utf8_lossy(name).replacen(".zdebug_", ".debug_", 1);
            let role = if let Some(&debug) = debug_indexes.get(&*debug_name) {
                let section = parsed.section_by_index(index);
                let range = section.and_then(|section| section.compressed_file_range());
                let start = joined_sizes[debug];
                self.debug_pieces[debug].push(index.0);
                joined_sizes[debug] += range.map_or(0, |range| range.uncompressed_size as usize);
                Role::Debug {
                    index: debug,
                    start,
                }
            } else if is_loaded && index.0 != 0 {
                self.loaded.push(index.0);
                Role::Plain
            } else if derived.contains(&index)
                || header.sh_type == elf::SHT_GROUP
                || (is_relocations && raw.is_relocatable)
            {
                Role::Derived
            } else if link.0 != 0 && link == symbols.section() {
                Role::LeftOut
            } else {
                Role::Plain
            };
            let mut section = Section {
                name,
                role,
                header,
                address: stored.sh_addr(endian).into(),
                size: stored.sh_size(endian).into(),
                link: link.0,
                info: stored.sh_info(endian),
                bytes: &[],
                group: None,
                relocations: Vec::new(),
            };
            match stored.data(endian, data) {
                Ok(bytes) => section.bytes = bytes,
                Err(_) if role == Role::Plain => {
                    let name = String::from_utf8_lossy(name);
                    self.warnings.push(format!(
                        "{name} lies outside the file, so its contents are left out"
                    ));
                    section.header.sh_type = elf::SHT_NOBITS;
                }
                Err(_) => {}
            }
            let highest = if self.machine.is_64() {
                u64::MAX
            } else {
                u32::MAX.into()
            };
            if section.size > highest - section.address && role != Role::Derived {
                let name = String::from_utf8_lossy(name);
                self.warnings.push(format!(
                    "{name} ends past the highest address, so the model has it at 0"
                ));
                section.address = 0;
            }
            self.sections.push(section);
        }
    }
}
