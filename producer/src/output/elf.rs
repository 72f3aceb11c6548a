//! Wraps the sections in an ELF file: an executable, or an object that keeps its relocations.

use std::collections::{BTreeMap, HashMap};

use object::build::elf::{Builder, Relocation, Section, SectionData, SectionId, SymbolId};
use object::elf;

use crate::Format;
use crate::assembly::{self, Layout, MarkKind, Object, SectionKind, Target};

pub fn write(mut object: Object, layout: &Layout) -> Result<Vec<u8>, object::build::Error> {
    let machine = object.machine;
    let endian = match machine.endian {
        gimli::RunTimeEndian::Little => object::Endianness::Little,
        gimli::RunTimeEndian::Big => object::Endianness::Big,
    };
    let mut file = File {
        builder: Builder::new(endian, machine.address_size == 8),
        written: super::written_sections(&object, layout),
        ids: HashMap::new(),
        targets: HashMap::new(),
    };
    file.builder.header.e_machine = machine.number;
    file.builder.header.e_flags = machine.flags();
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
    for id in tables {
        file.builder.sections.get_mut(id).sh_link_section = Some(symtab);
    }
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
}

impl File {
    fn add_sections(&mut self, object: &Object) {
        let is_linked = object.format == Format::Exec;
        for index in self.written.clone() {
            let from: &assembly::Section = &object.sections[index];
            let section = self.add_section(
                &from.name,
                elf::SHT_PROGBITS,
                SectionData::Data(Vec::new().into()),
            );
            section.sh_size = from.contents.bytes.len() as u64;
            section.sh_flags = match from.kind {
                SectionKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
                SectionKind::Data | SectionKind::Bss if from.name.starts_with(".rodata") => {
                    elf::SHF_ALLOC
                }
                SectionKind::Data | SectionKind::Bss => elf::SHF_ALLOC | elf::SHF_WRITE,
                SectionKind::Other if from.is_split() && !is_linked => elf::SHF_EXCLUDE,
                SectionKind::Other => elf::SectionFlags(0),
            };
            if from.holds_strings() {
                section.sh_flags |= elf::SHF_MERGE | elf::SHF_STRINGS;
                section.sh_entsize = 1;
            }
            if from.kind == SectionKind::Bss {
                section.sh_type = elf::SHT_NOBITS;
                section.sh_size = from.size.unwrap_or(0);
                section.data = SectionData::UninitializedData(section.sh_size);
            }
            match is_linked {
                true => section.sh_addr = from.address,
                false if from.kind != SectionKind::Other => section.sh_addralign = 16,
                false => {}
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

    fn add_symbols(&mut self, object: &Object, layout: &Layout) {
        // By address, with their sizes. Only an executable's sections have addresses.
        let placed: BTreeMap<u64, (u64, SectionId)> = (self.builder.sections.iter())
            .filter(|it| object.format == Format::Exec && it.is_alloc() && it.sh_size > 0)
            .map(|it| (it.sh_addr, (it.sh_size, it.id())))
            .collect();
        for from in &object.symbols {
            let home = from
                .value
                .plus
                .and_then(|label| layout.place(label))
                .map(|(section, _)| section);
            let symbol = self.builder.symbols.add();
            symbol.name = from.name.as_bytes().to_vec().into();
            (symbol.st_value, symbol.st_size) = (layout.value(&from.value) as u64, from.size);
            symbol.section = home.and_then(|home| self.ids.get(&home)).copied();
            let kind = match home.map(|home| object.sections[home].kind) {
                Some(SectionKind::Code) => elf::STT_FUNC,
                Some(_) => elf::STT_OBJECT,
                None => elf::STT_NOTYPE,
            };
            symbol.set_st_info(
                if from.is_global {
                    elf::STB_GLOBAL
                } else {
                    elf::STB_LOCAL
                },
                kind,
            );
            match from.value.plus {
                Some(label) if home.is_none() => {
                    _ = self.targets.insert(Target::Undefined(label), symbol.id())
                }
                Some(_) => {}
                None => match placed.range(..=symbol.st_value).next_back() {
                    Some((start, &(size, id))) if symbol.st_value - start < size => {
                        symbol.section = Some(id);
                    }
                    _ => symbol.st_shndx = elf::SHN_ABS,
                },
            }
        }
    }

    fn add_segments(&mut self, object: &Object, layout: &Layout) {
        let is_loaded = |index: &&usize| object.sections[**index].kind != SectionKind::Other;
        let loaded: Vec<usize> = self.written.iter().filter(is_loaded).copied().collect();
        let header_size = self.builder.file_header_size();
        let mut offset =
            header_size + loaded.len() as u64 * self.builder.encoder().program_header_size();
        for index in &loaded {
            let (from, id) = (&object.sections[*index], self.ids[index]);
            self.builder.sections.get_mut(id).sh_offset = offset;
            let segment = self.builder.segments.add();
            segment.p_type = elf::PT_LOAD;
            segment.p_flags = elf::PF_R;
            for (of_section, of_segment) in
                [(elf::SHF_WRITE, elf::PF_W), (elf::SHF_EXECINSTR, elf::PF_X)]
            {
                if self.builder.sections.get(id).sh_flags.contains(of_section) {
                    segment.p_flags |= of_segment;
                }
            }
            segment.p_align = 1;
            segment.append_section_range(self.builder.sections.get(id));
            segment.sections.push(id);
            offset += from.contents.bytes.len() as u64;
        }
        let named = |name: &str| object.symbols.iter().find(|symbol| *symbol.name == *name);
        let entry = named("_start")
            .or(named("main"))
            .map(|symbol| layout.value(&symbol.value) as u64);
        let lowest = loaded
            .iter()
            .map(|&index| &object.sections[index])
            .find(|section| section.kind == SectionKind::Code);
        self.builder.header.e_type = elf::ET_EXEC;
        self.builder.header.e_entry = entry.or(lowest.map(|section| section.address)).unwrap_or(0);
        self.builder.header.e_phoff = if loaded.is_empty() { 0 } else { header_size };
    }

    fn add_relocation_tables(&mut self, object: &mut Object, layout: &Layout) -> Vec<SectionId> {
        self.builder.header.e_type = elf::ET_REL;
        // Without this, GNU ld warns and makes the stack executable.
        self.add_section(
            ".note.GNU-stack",
            elf::SHT_PROGBITS,
            SectionData::Data(Vec::new().into()),
        );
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
            let usual = format!("{prefix}{}", section.name);
            let mut by_name = BTreeMap::from([(&*usual, table)]);
            for stated in &section.relocations {
                let target = layout.target(index, &stated.to);
                let table = by_name.entry(stated.table.as_deref().unwrap_or(&usual));
                table.or_default().push(Relocation {
                    r_offset: layout.value(&stated.at) as u64,
                    symbol: target.and_then(|target| self.targets.get(&target).copied()),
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
        name: &str,
        sh_type: elf::SectionType,
        data: SectionData<'static>,
    ) -> &mut Section<'static> {
        let section = self.builder.sections.add();
        section.name = name.as_bytes().to_vec().into();
        section.sh_type = sh_type;
        section.sh_addralign = 1;
        section.data = data;
        section
    }

    fn add_relocations(
        &mut self,
        name: &str,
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
