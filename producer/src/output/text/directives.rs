//! The directives that describe the file, a section or a symbol.

use std::fmt::{self, Write};

use object::elf;

use super::Printer;
use crate::assembly::{Link, SectionKind, Symbol};
use crate::output::spelling::{Spelling, commented, quoted, writable};

/// The letters of `.section`. Those for a link and a group are added with their operands.
const FLAG_LETTERS: [(char, elf::SectionFlags); 8] = [
    ('a', elf::SHF_ALLOC),
    ('e', elf::SHF_EXCLUDE),
    ('w', elf::SHF_WRITE),
    ('x', elf::SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('T', elf::SHF_TLS),
    ('R', elf::SHF_GNU_RETAIN),
];

/// The assemblers refuse to make sections with these stems take no room, so they get zeros.
const WITH_CONTENTS: [&str; 15] = [
    "comment",
    "data",
    "dynamic",
    "eh_frame",
    "fini_array",
    "gcc_except_table",
    "got",
    "init_array",
    "interp",
    "note",
    "preinit_array",
    "rodata",
    "sdata",
    "tdata",
    "text",
];

impl Printer<'_> {
    /// The assembler's options decide most of e_flags. Directives give the rest.
    pub(super) fn file_flags(&mut self) -> fmt::Result {
        let flags = self.object.header.flags.0;
        if flags != 0 {
            writeln!(
                self.out,
                "/* Assemble it with the options that give e_flags {flags:#x}. */"
            )?;
        }
        match self.object.machine.number {
            elf::EM_PPC64 if flags & 3 != 0 => writeln!(self.out, "\t.abiversion {}", flags & 3),
            elf::EM_MIPS => {
                let directives = [
                    (elf::EF_MIPS_CPIC, ".abicalls"),
                    (elf::EF_MIPS_NOREORDER, ".set noreorder"),
                ];
                for (flag, directive) in directives {
                    if flags & flag.0 != 0 {
                        writeln!(self.out, "\t{directive}")?;
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Starts a paragraph, which says so if the assembler will give another name.
    fn introduce(&mut self, spelling: &Spelling, name: &[u8]) -> fmt::Result {
        writeln!(self.out)?;
        if spelling.is_changed {
            let name = commented(&String::from_utf8_lossy(name));
            writeln!(
                self.out,
                "\t/* Renamed, since no assembler can call it \"{name}\" here. */"
            )?;
        }
        Ok(())
    }

    pub(super) fn section_directive(&mut self, index: usize) -> fmt::Result {
        let section = &self.object.sections[index];
        let mut header = self.object.header_of(section);
        // gas warns of these flags here. They only save room.
        if matches!(section.elf_name(), b".comment" | b".rodata") {
            header.flags.remove(elf::SHF_MERGE | elf::SHF_STRINGS);
        }
        let (name, unique) = &self.spellings.sections[&index];
        self.introduce(name, section.elf_name())?;

        let has = |(_, flag): &(char, elf::SectionFlags)| header.flags.contains(*flag);
        let mut letters: String = FLAG_LETTERS
            .into_iter()
            .filter(has)
            .map(|(letter, _)| letter)
            .collect();
        let mut operands = match header.sh_type {
            // The assemblers choose MIPS's type by the name, and gas warns if it is stated.
            elf::SHT_PROGBITS => "%progbits".to_owned(),
            elf::SHT_MIPS_DWARF if self.object.machine.number == elf::EM_MIPS => {
                "%progbits".to_owned()
            }
            elf::SHT_NOBITS => "%nobits".to_owned(),
            elf::SHT_NOTE => "%note".to_owned(),
            elf::SHT_INIT_ARRAY => "%init_array".to_owned(),
            elf::SHT_FINI_ARRAY => "%fini_array".to_owned(),
            elf::SHT_PREINIT_ARRAY => "%preinit_array".to_owned(),
            other => format!("%{:#x}", other.0),
        };
        if header.flags.contains(elf::SHF_MERGE) {
            write!(operands, ",{}", header.entry_size)?;
        }
        if let Some(Link::Section(linked)) = section.stated.link
            && header.flags.contains(elf::SHF_LINK_ORDER)
        {
            letters.push('o');
            write!(
                operands,
                ",{}",
                self.label(self.object.sections[linked].start)
            )?;
        }
        if let Some(group) = &section.stated.group {
            letters.push('G');
            let signature = match self.spellings.by_name.get(&group.signature) {
                Some(&symbol) => self.spellings.symbols[symbol].text.clone(),
                None => quoted(&writable(group.signature.as_bytes())),
            };
            write!(
                operands,
                ",{signature}{}",
                if group.is_comdat { ",comdat" } else { "" }
            )?;
        }
        if let Some(number) = unique {
            write!(operands, ",unique,{number}")?;
        }

        let stem = name
            .text
            .strip_prefix('.')
            .and_then(|rest| rest.split('.').next());
        let has_contents_by_name = stem.is_some_and(|stem| WITH_CONTENTS.contains(&stem));
        if section.kind == SectionKind::Bss && unique.is_none() && has_contents_by_name {
            writeln!(self.out, "\t.section {}", name.text)?;
        } else {
            writeln!(
                self.out,
                "\t.section {},\"{letters}\",{operands}",
                name.text
            )?;
        }
        if header.alignment > 1 {
            writeln!(self.out, "\t.balign {}", header.alignment)?;
        }
        Ok(())
    }

    pub(super) fn symbol(&mut self, symbol: &Symbol, spelling: &Spelling) -> fmt::Result {
        let symbol_type = crate::output::symbol_type(symbol, self.object, self.layout);
        if symbol_type == elf::STT_FILE {
            return writeln!(
                self.out,
                "\n\t.file {}",
                super::string_literal(symbol.elf_name())
            );
        }
        self.introduce(spelling, symbol.elf_name())?;
        let name = &spelling.text;
        match symbol.binding {
            elf::STB_LOCAL => {}
            elf::STB_WEAK => writeln!(self.out, "\t.weak {name}")?,
            elf::STB_GNU_UNIQUE => writeln!(self.out, "\t.type {name},%gnu_unique_object")?,
            _ => writeln!(self.out, "\t.globl {name}")?,
        }
        let type_name = match symbol_type {
            elf::STT_FUNC => Some("function"),
            elf::STT_OBJECT => Some("object"),
            elf::STT_TLS => Some("tls_object"),
            elf::STT_GNU_IFUNC => Some("gnu_indirect_function"),
            _ => None,
        };
        if let Some(type_name) = type_name {
            writeln!(self.out, "\t.type {name},%{type_name}")?;
        }
        if let Some(visibility) = [None, Some("internal"), Some("hidden"), Some("protected")]
            [usize::from(symbol.other & 3)]
        {
            writeln!(self.out, "\t.{visibility} {name}")?;
        }
        let is_defined = symbol
            .value
            .plus
            .is_none_or(|label| self.layout.place(label).is_some());
        // The machines' own reserved indexes are for common symbols in small or large data.
        if let Some((index, alignment)) = symbol.index
            && !matches!(index, elf::SHN_ABS | elf::SHN_UNDEF)
        {
            writeln!(
                self.out,
                "\t.comm {name},{},{}",
                symbol.size,
                alignment.max(1)
            )?;
        } else if is_defined {
            writeln!(
                self.out,
                "\t.set {name}, {}",
                self.expression(&symbol.value)
            )?;
            writeln!(self.out, "\t.size {name}, {}", symbol.size)?;
        }
        // The psABIs' bits of st_other.
        match (self.object.machine.number, symbol.other >> 5) {
            (elf::EM_PPC64, 1) => writeln!(self.out, "\t.localentry {name}, 1"),
            (elf::EM_PPC64, log2 @ 2..) => {
                writeln!(self.out, "\t.localentry {name}, {}", 1 << log2)
            }
            (elf::EM_AARCH64, 4..) => writeln!(self.out, "\t.variant_pcs {name}"),
            (elf::EM_RISCV, 4..) => writeln!(self.out, "\t.variant_cc {name}"),
            _ => Ok(()),
        }
    }
}
