//! Wraps the debug sections in an ELF file, with zeros for the code and a symbol for each function.

use std::collections::HashMap;

use gimli::write::{RelocationTarget, Writer};
use gimli::{RunTimeEndian, SectionId as DebugSectionId};
use object::build::elf::{Builder, Relocation, Section, SectionData, SectionId, SymbolId};
use object::elf;

use crate::Format;
use crate::encode;
use crate::machine::Relocations;
use crate::program::{Code, MAX_PADDING, Program};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Dwarf(#[from] gimli::write::Error),
    #[error(transparent)]
    Elf(#[from] object::build::Error),
}

pub fn write(
    program: &Program,
    debug: Vec<(DebugSectionId, encode::Section)>,
) -> Result<Vec<u8>, Error> {
    let machine = program.target.machine;
    let endian = match machine.endian {
        RunTimeEndian::Little => object::Endianness::Little,
        RunTimeEndian::Big => object::Endianness::Big,
    };
    let mut file = File {
        builder: Builder::new(endian, machine.address_size == 8),
        program,
    };
    file.builder.header.e_machine = machine.number;
    file.builder.header.e_flags = machine.flags();
    match machine
        .relocations()
        .filter(|_| program.format == Format::Rel)
    {
        Some(types) => file.relocatable(debug, types)?,
        None => file.executable(debug)?,
    }
    let mut bytes = Vec::new();
    file.builder.write(&mut bytes)?;
    Ok(bytes)
}

struct File<'p> {
    builder: Builder<'static>,
    program: &'p Program,
}

impl File<'_> {
    fn executable(&mut self, debug: Vec<(DebugSectionId, encode::Section)>) -> Result<(), Error> {
        let program = self.program;
        let is_near = |a: &Code, b: &Code| b.address - (a.address + a.size) <= MAX_PADDING;
        let groups: Vec<&[Code]> = program.code.chunk_by(is_near).collect();
        let header_size = self.builder.file_header_size();
        let mut offset =
            header_size + groups.len() as u64 * self.builder.encoder().program_header_size();
        for (index, group) in groups.iter().enumerate() {
            let (start, last) = (group[0].address, &group[group.len() - 1]);
            let name = if index == 0 {
                ".text".to_owned()
            } else {
                format!(".text.{index}")
            };
            let size = last.address + last.size - start;
            let section = self.add_code(&name, size);
            (section.sh_addr, section.sh_offset) = (start, offset);
            let id = section.id();
            let segment = self.builder.segments.add();
            segment.p_type = elf::PT_LOAD;
            segment.p_flags = elf::PF_R | elf::PF_X;
            segment.p_align = 1;
            segment.append_section_range(self.builder.sections.get(id));
            segment.sections.push(id);
            offset += size;
            for code in *group {
                self.add_function(code, id, code.address);
            }
        }
        let named = |name: &str| {
            program
                .code
                .iter()
                .find(|code| *program.function(code.function).name == *name)
        };
        let entry = named("_start").or(named("main")).or(program.code.first());
        self.builder.header.e_type = elf::ET_EXEC;
        self.builder.header.e_entry = entry.map_or(0, |code| code.address);
        self.builder.header.e_phoff = header_size;

        for (id, mut section) in debug {
            for relocation in section.relocations {
                let base = match relocation.target {
                    RelocationTarget::Symbol(index) => program.code[index].address,
                    RelocationTarget::Section(_) => 0,
                };
                let value = base.wrapping_add_signed(relocation.addend);
                section
                    .bytes
                    .write_udata_at(relocation.offset, value, relocation.size)?;
            }
            self.add_debug(id).data = SectionData::Data(section.bytes.into_vec().into());
        }
        self.add_tables();
        Ok(())
    }

    fn relocatable(
        &mut self,
        debug: Vec<(DebugSectionId, encode::Section)>,
        types: Relocations,
    ) -> Result<(), Error> {
        let program = self.program;
        self.builder.header.e_type = elf::ET_REL;
        let mut code_symbols = Vec::new();
        for code in &program.code {
            // A section each, as `-ffunction-sections` gives, so that `--gc-sections` can drop one.
            let name = format!(".text.{}", program.function(code.function).name);
            let section = self.add_code(&name, code.size);
            section.sh_addralign = 16;
            let id = section.id();
            code_symbols.push(self.add_section_symbol(id));
            self.add_function(code, id, 0);
        }
        let mut targets = HashMap::new();
        for (name, _) in &debug {
            let id = self.add_debug(*name).id();
            targets.insert(*name, (id, self.add_section_symbol(id)));
        }
        // Without this, GNU ld warns and makes the stack executable.
        self.add_section(
            ".note.GNU-stack",
            elf::SHT_PROGBITS,
            SectionData::Data(Vec::new().into()),
        );

        let mut tables = Vec::new();
        for (name, mut section) in debug {
            let mut table = Vec::with_capacity(section.relocations.len());
            section
                .relocations
                .sort_by_key(|relocation| relocation.offset);
            for relocation in section.relocations {
                let (symbol, r_type) = match relocation.target {
                    RelocationTarget::Symbol(index) => (code_symbols[index], types.address),
                    RelocationTarget::Section(name) => (targets[&name].1, types.offset),
                };
                if !types.has_addend {
                    section.bytes.write_udata_at(
                        relocation.offset,
                        relocation.addend as u64,
                        relocation.size,
                    )?;
                }
                table.push(Relocation {
                    r_offset: relocation.offset as u64,
                    symbol: Some(symbol),
                    r_type,
                    r_addend: relocation.addend,
                });
            }
            let id = targets[&name].0;
            self.builder.sections.get_mut(id).data =
                SectionData::Data(section.bytes.into_vec().into());
            if !table.is_empty() {
                tables.push(self.add_relocations(name, id, table, types.has_addend));
            }
        }
        let symtab = self.add_tables();
        for id in tables {
            self.builder.sections.get_mut(id).sh_link_section = Some(symtab);
        }
        Ok(())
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

    fn add_code(&mut self, name: &str, size: u64) -> &mut Section<'static> {
        let zeros = SectionData::Data(vec![0; size as usize].into());
        let section = self.add_section(name, elf::SHT_PROGBITS, zeros);
        section.sh_flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        section.sh_size = size;
        section
    }

    fn add_debug(&mut self, id: DebugSectionId) -> &mut Section<'static> {
        let section = self.add_section(
            id.name(),
            elf::SHT_PROGBITS,
            SectionData::Data(Vec::new().into()),
        );
        if matches!(id, DebugSectionId::DebugStr | DebugSectionId::DebugLineStr) {
            section.sh_flags = elf::SHF_MERGE | elf::SHF_STRINGS;
            section.sh_entsize = 1;
        }
        section
    }

    fn add_relocations(
        &mut self,
        name: DebugSectionId,
        target: SectionId,
        table: Vec<Relocation>,
        has_addend: bool,
    ) -> SectionId {
        let (prefix, sh_type) = if has_addend {
            (".rela", elf::SHT_RELA)
        } else {
            (".rel", elf::SHT_REL)
        };
        let encoder = self.builder.encoder();
        let section = self.add_section(
            &format!("{prefix}{}", name.name()),
            sh_type,
            SectionData::Relocation(table),
        );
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

    fn add_section_symbol(&mut self, section: SectionId) -> SymbolId {
        let symbol = self.builder.symbols.add();
        symbol.section = Some(section);
        symbol.set_st_info(elf::STB_LOCAL, elf::STT_SECTION);
        symbol.id()
    }

    fn add_function(&mut self, code: &Code, section: SectionId, value: u64) {
        let function = self.program.function(code.function);
        let symbol = self.builder.symbols.add();
        symbol.name = function.name.as_bytes().to_vec().into();
        symbol.section = Some(section);
        symbol.set_st_info(
            if function.is_external {
                elf::STB_GLOBAL
            } else {
                elf::STB_LOCAL
            },
            elf::STT_FUNC,
        );
        (symbol.st_value, symbol.st_size) = (value, code.size);
    }
}
