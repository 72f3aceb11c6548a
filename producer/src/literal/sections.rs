//! Reads what a model states about the ELF header and the sections.

use std::collections::HashSet;

use object::elf;
use opdwarf_vocabulary::Language;
use opdwarf_yaml::{Field, Name, Node, parse_integer};

use super::{Interpreter, Wanted, is_off};
use crate::assembly::{
    DumpOf, Group, Link, Number, Relocation, SectionKind, Segment, StatedHeader,
};
use crate::assumptions::{Aspect, Assumption};
use crate::dwarf::{Instruction, Operand, RawContents};
use crate::model::{self, ContentsOrder};
use crate::options::Format;
use crate::program::MAX_CODE_BYTES;

/// The sections that the ELF writer makes itself, which a model cannot state.
const RESERVED: [&str; 4] = [".symtab", ".strtab", ".shstrtab", ".symtab_shndx"];

fn segment(stated: &model::Segment) -> Segment {
    let address = stated.address.get().map_or(0, |address| address.0);
    let file_size = stated.file_size.get().map_or(0, |size| size.0);
    Segment {
        p_type: stated.r#type.get().map_or(0, |number| number.0 as u32),
        flags: stated.flags.get().map_or(0, |flags| flags.0 as u32),
        offset: stated.offset.get().map_or(0, |offset| offset.0),
        address,
        physical_address: (stated.physical_address.get()).map_or(address, |physical| physical.0),
        file_size,
        memory_size: stated.memory_size.get().map_or(file_size, |size| size.0),
        alignment: stated.alignment.get().map_or(0, |alignment| alignment.0),
    }
}

impl Interpreter<'_, '_, '_> {
    pub fn file_header(&mut self, stated: &model::ElfHeader) {
        let entry = self.optional_number(&stated.entry, "entry");
        let header = &mut self.object.header;
        if let Some(os_abi) = stated.os_abi.get() {
            header.os_abi = elf::OsAbi(os_abi.0 as u8);
        }
        header.abi_version = stated
            .abi_version
            .get()
            .map_or(0, |version| version.0 as u8);
        header.file_type = stated.r#type.get().map_or(elf::ET_EXEC, |stated| stated.0);
        header.entry = entry;
        let segments = stated.segments.items().iter().map(segment).collect();
        header.segments = stated.segments.span().map(|span| (segments, span));
    }

    /// Declares the stated sections, and returns their indexes. This comes first, since any value may name a section.
    pub fn declare_sections(&mut self, stated: &[model::Section]) -> Vec<Option<usize>> {
        let (mut seen, mut total) = (HashSet::new(), 0_u64);
        let mut declare = |stated: &model::Section| {
            let (Name(name), span) = stated.name.spanned()?;
            if !seen.insert(name.clone()) || RESERVED.contains(&&**name) {
                return self
                    .mistake(span, format!("there is a section `{name}` already"))
                    .none();
            }
            let kind = stated
                .kind
                .copied()
                .unwrap_or_else(|| self.usual_kind(name, stated));
            let size = stated.size.get().map(|size| size.0);
            let before = total;
            if kind != SectionKind::Bss {
                let padding = stated.alignment.get().map_or(0, |alignment| alignment.0);
                total = total
                    .saturating_add(size.unwrap_or(0))
                    .saturating_add(padding);
            }
            if total > MAX_CODE_BYTES {
                if before <= MAX_CODE_BYTES {
                    let limit = MAX_CODE_BYTES >> 30;
                    let message = format!("the sections grow past the limit of {limit} GiB here");
                    self.mistake(stated.size.span().unwrap_or(span), message);
                }
                return None;
            }
            self.check_section(stated, kind);
            let section = self.object.section(name);
            section.kind = kind;
            section.address = stated.address.get().map_or(0, |address| address.0);
            section.size = size;
            section.is_wanted = true;
            section.stated = stated_header(stated);
            let index = self.object.find_section(name);
            if stated.place.copied() == Some(ContentsOrder::Instead) {
                let derived = self.object.add_section(name, SectionKind::Other);
                self.object.sections[derived].replaced_by = index;
            }
            index
        };
        stated.iter().map(&mut declare).collect()
    }

    fn usual_kind(&self, name: &str, stated: &model::Section) -> SectionKind {
        let elf_name = stated.elf_name.get();
        let name = elf_name.map_or(name.into(), |name| String::from_utf8_lossy(&name.0));
        let has_contents = !(stated.bytes.is_absent()
            && stated.data.is_absent()
            && stated.tables.is_absent()
            && stated.patches.is_absent()
            && stated.relocations.is_absent());
        let has_address = !stated.address.is_absent();
        let is_placed =
            has_address || self.object.format != Format::Exec || self.object.is_dump_of_object();
        SectionKind::usual(
            &name,
            self.object.machine,
            has_contents,
            has_address,
            is_placed,
        )
    }

    fn check_section(&mut self, stated: &model::Section, kind: SectionKind) {
        let Some((Name(name), span)) = stated.name.spanned() else {
            return;
        };
        let bits = if self.object.machine.is_64() { 64 } else { 32 };
        let address = stated.address.get().map_or(0, |address| address.0);
        let size = stated.size.get().map_or(0, |size| size.0);
        if u128::from(address) + u128::from(size.max(1)) > 1 << bits {
            self.mistake(
                span,
                format!("`{name}` would end past the limit for {bits}-bit addresses"),
            );
        }
        if kind == SectionKind::Bss {
            let contents = [
                ("bytes", stated.bytes.span()),
                ("data", stated.data.span()),
                ("tables", stated.tables.span()),
                ("patches", stated.patches.span()),
                ("relocations", stated.relocations.span()),
            ];
            self.refuse(&contents, "is for a section with contents");
        }
        if kind != SectionKind::Other && name.starts_with(".debug_") {
            self.mistake(
                span,
                "a debug section is not loaded, so it has no `address` and its `kind` is other",
            );
        }
        if let Some((alignment, span)) = stated.alignment.spanned()
            && alignment.0.count_ones() > 1
        {
            self.mistake(span, "`alignment` needs a power of two");
        }
        if stated.group.is_absent() {
            self.refuse(&[("comdat", stated.comdat.span())], "needs a `group`");
        }
    }

    pub fn section_contents(&mut self, stated: &model::Section, section: usize) -> RawContents {
        self.object.sections[section].stated.link = self.link(&stated.link);
        let number = stated
            .info
            .get()
            .and_then(|info| u32::try_from(parse_integer(&info.0)?).ok());
        self.object.sections[section].stated.info =
            number.map(Link::Number).or_else(|| self.link(&stated.info));
        self.assumptions(&stated.assumes, Some(section));
        let mut contents = RawContents {
            section,
            is_last: stated.place.copied() == Some(ContentsOrder::After),
            data: Vec::new(),
            tables: self.declared_tables(stated),
        };
        if self.object.format != Format::Exec {
            for relocation in stated.relocations.items() {
                self.relocation(relocation, section);
            }
        } else if !self.object.is_dump_of_object() {
            let key = ("relocations", stated.relocations.span());
            self.refuse(&[key], "needs the format `rel` or `asm`");
        }
        for patch in stated.patches.items() {
            let at = self.optional_number(&patch.at, "at");
            let bytes = patch.bytes.get().map(|bytes| bytes.0.clone());
            self.object.sections[section].patches.extend(at.zip(bytes));
        }
        if let Some(bytes) = stated.bytes.get() {
            let operands = [Operand::Bytes(bytes.0.clone())];
            let item = Instruction::derived(self.vocabulary, Language::Data, "bytes", operands);
            contents.data.push(item);
        }
        if let Some(node) = stated.data.get() {
            contents
                .data
                .extend(self.instructions(node, "data", Language::Data));
        }
        if self.would_lack_relocations(stated, section) {
            self.leave_out(&mut contents);
        }
        contents
    }

    /// Whether a dump is built as the other kind of file, in which the section's contents would be wrong.
    fn would_lack_relocations(&self, stated: &model::Section, section: usize) -> bool {
        let (section, is_linked) = (
            &self.object.sections[section],
            self.object.format == Format::Exec,
        );
        match self.object.dump_of {
            Some(DumpOf::Object) => {
                is_linked && !stated.relocations.is_absent() && !section.name.starts_with(".debug_")
            }
            Some(DumpOf::Linked) => !is_linked && section.kind != SectionKind::Other,
            None => false,
        }
    }

    /// Drops a section's contents. Code becomes zeros; data takes no room, and keeps its section only if something refers to it.
    fn leave_out(&mut self, contents: &mut RawContents) {
        let items = std::mem::take(&mut contents.data);
        let operands = items.iter().flat_map(|item| &item.operands);
        let sizes = operands.map(|operand| match operand {
            Operand::Bytes(bytes) => bytes.len() as u64,
            _ => 0,
        });
        let section = &mut self.object.sections[contents.section];
        section.size = section.size.or(Some(sizes.sum()));
        section.patches.clear();
        section.stated = StatedHeader {
            name: section.stated.name.take(),
            ..StatedHeader::default()
        };
        match section.kind {
            SectionKind::Code => {}
            SectionKind::Other => section.size = None,
            SectionKind::Data | SectionKind::Bss => section.kind = SectionKind::Bss,
        }
        section.is_wanted = section.kind == SectionKind::Code;
    }

    fn link(&mut self, field: &Field<Name>) -> Option<Link> {
        let (Name(name), span) = field.spanned()?;
        if &**name == ".symtab" {
            return Some(Link::SymbolTable);
        }
        let Some(index) = self.object.find_section(name) else {
            return self
                .mistake(span, format!("`sections` has no `{name}`"))
                .none();
        };
        let index = self.object.sections[index].replaced_by.unwrap_or(index);
        Some(Link::Section(index))
    }

    fn relocation(&mut self, stated: &model::Relocation, section: usize) -> Option<()> {
        let at = self.optional_number(&stated.at, "at");
        let to = self
            .optional_number(&stated.to, "to")
            .unwrap_or(Number::new(0));
        let mut symbol = None;
        if let Some((Name(name), span)) = stated.symbol.spanned() {
            symbol = self.names.symbol_positions.get(name).copied();
            if symbol.is_none() {
                self.mistake(span, format!("`symbols` has no `{name}`"));
            }
            if to.constant().is_none() {
                self.mistake(to.span, "beside `symbol`, `to` is a plain number");
            }
        }
        let section = &mut self.object.sections[section];
        if let Some(bytes) = stated.bytes.get() {
            section.patches.push((at?, bytes.0.clone()));
        }
        section.relocations.push(Relocation {
            at: at?,
            r_type: stated.r#type.get()?.0 as u32,
            to,
            symbol,
            table: stated.table.get().map(|name| name.0.clone()),
        });
        Some(())
    }

    /// Reads an `assumes`. `section` is None for the model's own.
    pub fn assumptions(&mut self, field: &Field<Node>, section: Option<usize>) {
        let Some(node) = field.get() else {
            return;
        };
        for (_, key, value) in self.entries(node, "assumes") {
            let Some(index) = self.decoder.word(key, "key", &Aspect::ALL.map(Aspect::key)) else {
                continue;
            };
            let aspect = Aspect::ALL[index];
            let number = self.number(value, aspect.key(), Wanted::Address);
            if aspect == Aspect::Relocations && self.object.format == Format::Exec {
                continue;
            }
            self.assumed.extend(number.map(|number| Assumption {
                section,
                aspect,
                checksum: number.addend() as u32,
                span: key.span,
            }));
        }
    }
}

/// The stated header fields, except `link` and `info`, which may name sections that are declared later.
fn stated_header(stated: &model::Section) -> StatedHeader {
    StatedHeader {
        name: stated.elf_name.get().map(|name| name.0.clone()),
        sh_type: stated.r#type.get().map(|sh_type| sh_type.0),
        flags: stated.flags.get().map(|flags| flags.0),
        alignment: stated.alignment.get().map(|alignment| alignment.0),
        entry_size: stated.entry_size.get().map(|size| size.0),
        link: None,
        info: None,
        group: stated.group.get().map(|signature| Group {
            signature: signature.0.clone(),
            is_comdat: !is_off(&stated.comdat),
        }),
    }
}
