//! Wraps the sections in an ELF file: an executable, or an object that keeps its relocations.

mod groups;
mod segments;
pub mod stated_segments;

use std::collections::{BTreeMap, HashMap};

use object::build::elf::{Builder, Relocation, Section, SectionData, SectionId, SymbolId};
use object::elf;

use crate::assembly::{self, Group, Layout, Link, MarkKind, Object, SectionKind, Target};
use crate::options::Format;

pub fn write(mut object: Object, layout: &Layout) -> Result<Vec<u8>, object::build::Error> {
    let machine = object.machine;
    let endian = match machine.endian {
        gimli::RunTimeEndian::Little => object::Endianness::Little,
        gimli::RunTimeEndian::Big => object::Endianness::Big,
    };
    let mut file = File {
        builder: Builder::new(endian, machine.is_64()),
        written: super::written_sections(&object, layout),
        ids: HashMap::new(),
        targets: HashMap::new(),
        symbols: Vec::new(),
        groups: Vec::new(),
    };
    let header = &mut file.builder.header;
    header.e_machine = machine.number;
    header.e_flags = object.header.flags;
    header.os_abi = object.header.os_abi;
    header.abi_version = object.header.abi_version;
    if object.format != Format::Exec {
        file.add_groups(&object);
    }
    file.add_sections(&object);
    file.add_symbols(&object, layout);
    let mut tables = Vec::new();
    match object.format {
        Format::Exec => file.add_segments(&object, layout),
        _ => tables = file.add_relocation_tables(&mut object, layout),
    }
    for (&index, &id) in &file.ids {
        if let SectionData::Data(data) = &mut file.builder.sections.get_mut(id).data {
            *data = std::mem::take(&mut object.sections[index].contents.bytes).into();
        }
    }
    let symtab = file.add_tables();
    for &id in &tables {
        file.builder.sections.get_mut(id).sh_link_section = Some(symtab);
    }
    file.link_sections(&object, symtab);
    file.fill_groups(&object, &tables, symtab);
    let mut bytes = Vec::new();
    file.builder.write(&mut bytes)?;
    Ok(bytes)
}

struct File {
    builder: Builder<'static>,
    /// Indexes of the object's sections.
    written: Vec<usize>,
    ids: HashMap<usize, SectionId>,
    targets: HashMap<Target, SymbolId>,
    /// The builder's id for each of the object's symbols.
    symbols: Vec<SymbolId>,
    /// Each section group, with its SHT_GROUP section.
    groups: Vec<(Group, SectionId)>,
}

impl File {
    fn add_sections(&mut self, object: &Object) {
        let is_linked = object.format == Format::Exec;
        for index in self.written.clone() {
            let from: &assembly::Section = &object.sections[index];
            let header = object.header_of(from);
            let data = SectionData::Data(Vec::new().into());
            let section = self.add_section(from.elf_name(), header.sh_type, data);
            section.sh_size = from.contents.bytes.len() as u64;
            section.sh_flags = header.flags;
            section.sh_entsize = header.entry_size;
            section.sh_addralign = header.alignment;
            if from.kind == SectionKind::Bss {
                section.sh_size = from.size.unwrap_or(0);
                section.data = SectionData::UninitializedData(section.sh_size);
            }
            if is_linked {
                section.sh_addr = from.address;
            }
            let id = section.id();
            self.ids.insert(index, id);
            if !is_linked {
                let symbol = self.builder.symbols.add();
                symbol.section = Some(id);
                symbol.set_st_info(elf::STB_LOCAL, elf::STT_SECTION);
                self.targets.insert(Target::Section(index), symbol.id());
            }
        }
    }

    fn link_sections(&mut self, object: &Object, symtab: SectionId) {
        let section_of = |link: Option<Link>| match link? {
            Link::Section(index) => self.ids.get(&index).copied(),
            Link::SymbolTable => Some(symtab),
            Link::Number(_) => None,
        };
        for (&index, &id) in &self.ids {
            let stated = &object.sections[index].stated;
            let section = self.builder.sections.get_mut(id);
            section.sh_link_section = section_of(stated.link);
            section.sh_info_section = section_of(stated.info);
            if let Some(Link::Number(number)) = stated.info {
                section.sh_info = number;
            }
        }
    }

    fn add_symbols(&mut self, object: &Object, layout: &Layout) {
        let is_linked = object.format == Format::Exec;
        // By address, with their sizes. Only an executable's sections have addresses.
        let placed: BTreeMap<u64, (u64, SectionId)> = (self.builder.sections.iter())
            .filter(|section| is_linked && section.is_alloc() && section.sh_size > 0)
            .map(|section| (section.sh_addr, (section.sh_size, section.id())))
            .collect();
        let thread_local_start = self
            .thread_local_sections()
            .map(|section| section.sh_addr)
            .min();
        for from in &object.symbols {
            let (section, symbol_type) = (
                super::defining_section(from, layout),
                super::symbol_type(from, object, layout),
            );
            let symbol = self.builder.symbols.add();
            self.symbols.push(symbol.id());
            symbol.name = from.elf_name().to_vec().into();
            (symbol.st_value, symbol.st_size) = (layout.value(&from.value) as u64, from.size);
            symbol.set_st_info(from.binding, symbol_type);
            symbol.st_other = elf::SymbolOther(from.other);
            symbol.section = section.and_then(|section| self.ids.get(&section)).copied();
            // gABI, "Symbol Values": once linked, it counts from the start of the TLS template.
            if symbol_type == elf::STT_TLS && section.is_some() {
                symbol.st_value = symbol
                    .st_value
                    .wrapping_sub(thread_local_start.unwrap_or(0));
            }
            if let (Some(label), None) = (from.value.plus, section) {
                self.targets.insert(Target::Undefined(label), symbol.id());
            }
            if let Some((index, value)) = from.index {
                (symbol.st_shndx, symbol.st_value) = (index, value);
            } else if from.value.plus.is_none() {
                match placed.range(..=symbol.st_value).next_back() {
                    Some((start, &(size, id))) if symbol.st_value - start < size => {
                        symbol.section = Some(id);
                    }
                    _ => symbol.st_shndx = elf::SHN_ABS,
                }
            }
        }
    }

    fn add_relocation_tables(&mut self, object: &mut Object, layout: &Layout) -> Vec<SectionId> {
        self.builder.header.e_type = elf::ET_REL;
        if !super::states_stack_note(object) {
            let data = SectionData::Data(Vec::new().into());
            self.add_section(super::STACK_NOTE, elf::SHT_PROGBITS, data);
        }
        let Some(types) = object.machine.relocations() else {
            return Vec::new();
        };
        let mut tables = Vec::new();
        for index in self.written.clone() {
            let mut table = Vec::new();
            for mark in std::mem::take(&mut object.sections[index].contents.marks) {
                if let MarkKind::Number { number, size, .. } = mark.kind
                    && let Some(target) = layout.target(index, &number)
                    && let Some(r_type) = types.get(target.is_address(object), size)
                {
                    if types.has_addend {
                        object.sections[index].contents.bytes[mark.at..][..size.into()].fill(0);
                    }
                    table.push(Relocation {
                        r_offset: mark.at as u64,
                        symbol: self.targets.get(&target).copied(),
                        r_type,
                        r_addend: layout.value(&number) as i64,
                    });
                }
            }
            let section = &object.sections[index];
            let prefix = if types.has_addend { ".rela" } else { ".rel" };
            let usual = [prefix.as_bytes(), section.elf_name()].concat();
            let mut by_name = BTreeMap::from([(&usual[..], table)]);
            for stated in &section.relocations {
                let target = layout.target(index, &stated.to);
                let symbol = stated.symbol.map(|index| self.symbols[index]);
                let table =
                    by_name.entry(stated.table.as_deref().map_or(&usual[..], str::as_bytes));
                table.or_default().push(Relocation {
                    r_offset: layout.value(&stated.at) as u64,
                    symbol: symbol.or_else(|| self.targets.get(&target?).copied()),
                    r_type: elf::RelocationType(stated.r_type),
                    r_addend: layout.value(&stated.to) as i64,
                });
            }
            for (name, table) in by_name.into_iter().filter(|(_, table)| !table.is_empty()) {
                tables.push(self.add_relocations(name, self.ids[&index], table, types.has_addend));
            }
        }
        tables
    }

    fn add_section(
        &mut self,
        name: impl AsRef<[u8]>,
        sh_type: elf::SectionType,
        data: SectionData<'static>,
    ) -> &mut Section<'static> {
        let section = self.builder.sections.add();
        section.name = name.as_ref().to_vec().into();
        section.sh_type = sh_type;
        section.sh_addralign = 1;
        section.data = data;
        section
    }

    fn add_relocations(
        &mut self,
        name: &[u8],
        target: SectionId,
        table: Vec<Relocation>,
        has_addend: bool,
    ) -> SectionId {
        let sh_type = if has_addend {
            elf::SHT_RELA
        } else {
            elf::SHT_REL
        };
        let encoder = self.builder.encoder();
        let section = self.add_section(name, sh_type, SectionData::Relocation(table));
        section.sh_flags = elf::SHF_INFO_LINK;
        section.sh_info_section = Some(target);
        section.sh_addralign = encoder.address_size();
        section.sh_entsize = encoder.rel_size(has_addend);
        section.id()
    }

    /// Adds the symbol and string tables, and returns the first.
    fn add_tables(&mut self) -> SectionId {
        let encoder = self.builder.encoder();
        let strtab = self
            .add_section(".strtab", elf::SHT_STRTAB, SectionData::String)
            .id();
        let symtab = self.add_section(".symtab", elf::SHT_SYMTAB, SectionData::Symbol);
        symtab.sh_link_section = Some(strtab);
        symtab.sh_addralign = encoder.address_size();
        symtab.sh_entsize = encoder.sym_size();
        let symtab = symtab.id();
        if self.builder.sections.count() >= usize::from(elf::SHN_LORESERVE) {
            let indexes = self.add_section(
                ".symtab_shndx",
                elf::SHT_SYMTAB_SHNDX,
                SectionData::SymbolSectionIndex,
            );
            indexes.sh_link_section = Some(symtab);
            (indexes.sh_addralign, indexes.sh_entsize) = (4, 4);
        }
        self.add_section(".shstrtab", elf::SHT_STRTAB, SectionData::SectionString);
        symtab
    }
}
