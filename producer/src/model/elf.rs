//! What a model says about the ELF file around its DWARF.

use object::elf;
use opdwarf_vocabulary::{MAX_ALIGNMENT, SECTION_FLAGS, SECTION_TYPES};
use opdwarf_yaml::{Bytes, Decode, Decoder, Name, Node, Number, Text, mapping, schema, words};

use super::scalars::{Any, ContentsOrder, Word};
use crate::assembly::{DumpOf, SectionKind};
use crate::program::MAX_CODE_BYTES;

mapping! {
    /// Fields of the ELF header.
    ElfHeader {
        /// e_flags. Default: those of the machine's usual Linux ABI.
        optional flags: Word,
        /// EI_OSABI. Default: the machine's, which as a rule is 0.
        optional os_abi: Number<0, 255>,
        /// EI_ABIVERSION. Default: 0.
        optional abi_version: Number<0, 255>,
        /// e_type in the format `exec`. Default: exec.
        optional r#type: FileType,
        /// e_entry in the format `exec`. Default: `_start`, else `main`, else the lowest code.
        optional entry: Node,
        /// The program headers in the format `exec`. Default: a segment for each loaded section, which serves readers but no loader.
        optional segments: Vec<Segment>,
    }
}

mapping! {
    /// A program header. Each loaded section is written where a PT_LOAD has its address.
    Segment {
        /// p_type.
        required r#type: Word,
        /// p_flags. Default: 0.
        optional flags: Word,
        /// p_offset. Default: 0.
        optional offset: Number<0, MAX_CODE_BYTES>,
        /// p_vaddr. Default: 0.
        optional address: Any,
        /// p_paddr. Default: `address`.
        optional physical_address: Any,
        /// p_filesz. Default: 0.
        optional file_size: Number<0, MAX_CODE_BYTES>,
        /// p_memsz. Default: `file_size`.
        optional memory_size: Any,
        /// p_align. Default: 0.
        optional alignment: Any,
    }
}

mapping! {
    /// A section.
    Section {
        /// Its name, which stands for its start in addresses and offsets.
        required name: Name,
        /// Its name in the file, where that is taken or cannot stand in an operand. Default: `name`.
        optional elf_name: Text,
        /// Default: by a name that ELF reserves, such as .text or .init_array; else data if it has an `address`, and else other.
        optional kind: SectionKind,
        /// sh_type, as a word or a number. Default: by its name and kind.
        optional r#type: SectionType,
        /// sh_flags, as readelf's letters or a number. Default: by its name and kind.
        optional flags: SectionFlags,
        /// sh_addralign, a power of two or 0. Default: by its name and kind.
        optional alignment: Number<0, MAX_ALIGNMENT>,
        /// sh_entsize. Default: by its name.
        optional entry_size: Any,
        /// The section that sh_link names.
        optional link: Name,
        /// sh_info: a number, or a section.
        optional info: Name,
        /// In an object, the symbol that is the signature of its section group.
        optional group: Name,
        /// False makes its group one that a linker keeps every copy of. Default: true.
        optional comdat: bool,
        /// Where an executable has it. Default: 0.
        optional address: Any,
        /// Cuts it short, or adds zeros.
        optional size: Any,
        /// Its contents as bytes.
        optional bytes: Bytes,
        /// Its contents as values and labels, after any `bytes`.
        optional data: Node,
        /// Its tables, if a proposal declares it. They count as its derived contents.
        optional tables: Vec<SectionTable>,
        /// Where `bytes` and `data` go among the contents that are derived for a debug section. Default: before.
        optional place: ContentsOrder,
        /// Bytes to write over the finished contents.
        optional patches: Vec<Patch>,
        /// Relocations to add to those that are derived. They need the format `rel` or `asm`.
        optional relocations: Vec<Relocation>,
        /// Checksums, which `dwgen dump` writes, of what its bytes and relocations refer to by offset.
        optional assumes: Node,
    }
}

mapping! {
    /// An ELF relocation.
    Relocation {
        /// An offset in the section, or a label in it.
        required at: Node,
        /// The machine's number for its type.
        required r#type: Word,
        /// Its target as a section and an addend, such as `.text+4`. Default: neither.
        optional to: Node,
        /// One of `symbols` as its target. `to` is then only the addend.
        optional symbol: Name,
        /// What the field holds, in place of a derived value and its relocation. Default: the bytes stay as they are.
        optional bytes: Bytes,
        /// The name of the section that holds it. Default: the one that holds those that are derived.
        optional table: Name,
    }
}

mapping! {
    /// Bytes to write over a section's contents.
    Patch {
        /// An offset in the section, or a label in it.
        required at: Node,
        /// What to write there.
        required bytes: Bytes,
    }
}

mapping! {
    /// An ELF symbol.
    Symbol {
        /// Its name, which stands for its address.
        required name: Name,
        /// Its name in the file, where that is taken or cannot stand in an operand. Default: `name`.
        optional elf_name: Text,
        /// Without one, another file defines it. For a common symbol, its alignment.
        optional address: Node,
        /// In bytes. Default: 0.
        optional size: Any,
        /// False is short for `binding: local`.
        optional global: bool,
        /// Default: global.
        optional binding: Binding,
        /// A word or a number. Default: func in code, tls in thread-local storage, object in other sections, and else notype.
        optional r#type: SymbolType,
        /// Default: default.
        optional visibility: Visibility,
        /// The machine's own bits of st_other. Default: 0.
        optional other: Number<0, 255>,
        /// A reserved section index: absolute, common, undefined, or a number. Default: by `address`.
        optional index: SpecialIndex,
    }
}

words!(DumpOf { "object" => Self::Object, "linked" => Self::Linked });

#[derive(Clone, Copy)]
pub struct FileType(pub elf::FileType);

words!(FileType { "exec" => Self(elf::ET_EXEC), "dyn" => Self(elf::ET_DYN), "rel" => Self(elf::ET_REL) });

#[derive(Clone, Copy)]
pub struct Binding(pub elf::SymbolBind);

words!(Binding {
    "local" => Self(elf::STB_LOCAL),
    "global" => Self(elf::STB_GLOBAL),
    "weak" => Self(elf::STB_WEAK),
    "unique" => Self(elf::STB_GNU_UNIQUE),
});

#[derive(Clone, Copy)]
pub struct Visibility(pub u8);

words!(Visibility { "default" => Self(0), "internal" => Self(1), "hidden" => Self(2), "protected" => Self(3) });

/// A number up to `largest`, or one of the words.
fn code<T: Copy>(
    (node, key): (&Node, &str),
    words: &[(&str, T)],
    (largest, from_number): (u32, fn(u32) -> T),
    decoder: &mut Decoder<'_, '_>,
) -> Option<T> {
    let Some(number) = decoder.integer(node) else {
        let names: Vec<&str> = words.iter().map(|(name, _)| *name).collect();
        return Some(words[decoder.word(node, key, &names)?].1);
    };
    match u32::try_from(number) {
        Ok(number) if number <= largest => Some(from_number(number)),
        _ => decoder.expected(node, key, &format!("a word, or a number up to {largest}")),
    }
}

#[derive(Clone, Copy)]
pub struct SpecialIndex(pub elf::SymbolSection);

schema!(; SpecialIndex, {"type": ["string", "integer"]});

impl Decode for SpecialIndex {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let words = [
            ("absolute", elf::SHN_ABS),
            ("common", elf::SHN_COMMON),
            ("undefined", elf::SHN_UNDEF),
        ];
        let from_number = |number: u32| elf::SymbolSection(number as u16);
        code((&node, key), &words, (0xffff, from_number), decoder).map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct SymbolType(pub elf::SymbolType);

schema!(; SymbolType, {"type": ["string", "integer"]});

impl Decode for SymbolType {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let words = &opdwarf_vocabulary::SYMBOL_TYPES;
        let from_number = |number: u32| elf::SymbolType(number as u8);
        code((&node, key), words, (15, from_number), decoder).map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct SectionType(pub elf::SectionType);

schema!(; SectionType, {"type": ["string", "integer"]});

impl Decode for SectionType {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let numbers = (u32::MAX, elf::SectionType as fn(u32) -> _);
        code((&node, key), &SECTION_TYPES, numbers, decoder).map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct SectionFlags(pub elf::SectionFlags);

schema!(; SectionFlags, {"type": ["string", "integer"]});

impl Decode for SectionFlags {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let add_letter = |bits: u64, letter: char| {
            let (_, flag) = SECTION_FLAGS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(&letter))?;
            Some(bits | flag.0)
        };
        let bits = match decoder.integer(&node) {
            Some(number) => u64::try_from(number).ok(),
            None => decoder
                .scalar(&node)
                .and_then(|letters| letters.chars().try_fold(0, add_letter)),
        };
        let Some(bits) = bits else {
            let letters = String::from_iter(SECTION_FLAGS.map(|(letter, _)| letter));
            let wanted = format!("a number, or some of the letters {letters}");
            return decoder.expected(&node, key, &wanted);
        };
        Some(Self(elf::SectionFlags(bits)))
    }
}

mapping! {
    /// A table of a section that a proposal declares.
    SectionTable {
        /// What offsets call its start.
        optional label: Name,
        /// Whether it has the 64-bit format. Default: false.
        optional dwarf64: bool,
        /// The values of its header's fields, by name. Default: what the proposal fixes, or else 0.
        optional header: Node,
        /// The table's entries as instructions, with any labels.
        optional entries: Node,
    }
}
