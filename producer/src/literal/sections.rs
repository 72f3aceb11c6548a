//! Reads the sections and symbols that a model states.

use std::collections::HashSet;

use opdwarf_vocabulary::internal::Language;

use super::{Interpreter, Wanted, is_off};
use crate::Format;
use crate::assembly::{Number, Relocation, SectionKind, Symbol};
use crate::dwarf::{Instruction, Operand, RawContents};
use crate::model::{self, Place};
use crate::program::MAX_CODE_BYTES;

/// The ELF writer makes these.
const RESERVED: [&str; 5] = [
    ".symtab",
    ".strtab",
    ".shstrtab",
    ".symtab_shndx",
    ".note.GNU-stack",
];

impl Interpreter<'_, '_, '_> {
    /// Before all else, since any value may name a section. Returns each one's index.
    pub fn declare_sections(&mut self, stated: &[model::Section]) -> Vec<Option<usize>> {
        let (mut seen, mut total) = (HashSet::new(), 0_u64);
        let mut declare = |stated: &model::Section| {
            let (name, span) = stated.name.spanned().map(|(name, span)| (&name.0, span))?;
            if !seen.insert(name.clone()) || RESERVED.contains(&&**name) {
                return self
                    .mistake(span, format!("there is a section `{name}` already"))
                    .none();
            }
            let usual = match name.split('.').nth(1).filter(|_| name.starts_with('.')) {
                Some("bss") if stated.bytes.is_absent() && stated.data.is_absent() => {
                    SectionKind::Bss
                }
                Some("text") => SectionKind::Code,
                Some("data" | "rodata") => SectionKind::Data,
                _ if stated.address.is_absent() => SectionKind::Other,
                _ => SectionKind::Data,
            };
            let kind = stated.kind.copied().unwrap_or(usual);
            let (address, size) = (
                stated.address.get().map_or(0, |address| address.0),
                stated.size.get().map(|size| size.0),
            );
            let before = total;
            total = total.saturating_add(size.filter(|_| kind != SectionKind::Bss).unwrap_or(0));
            if total > MAX_CODE_BYTES {
                let message = format!(
                    "the sections grow past the limit of {} GiB here",
                    MAX_CODE_BYTES >> 30
                );
                return stated
                    .size
                    .span()
                    .filter(|_| before <= MAX_CODE_BYTES)
                    .and_then(|span| self.mistake(span, message).none());
            }
            let bits = 8 * u32::from(self.object.machine.address_size);
            if u128::from(address) + u128::from(size.unwrap_or(0).max(1)) > 1 << bits {
                self.mistake(
                    span,
                    format!("`{name}` would end past the limit for {bits}-bit addresses"),
                );
            }
            if kind == SectionKind::Bss {
                let contents = [
                    ("bytes", stated.bytes.span()),
                    ("data", stated.data.span()),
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
            let section = self.object.section(name);
            (
                section.kind,
                section.address,
                section.size,
                section.is_wanted,
            ) = (kind, address, size, true);
            let index = self.object.find_section(name);
            if stated.place.copied() == Some(Place::Instead) {
                let derived = self.object.add_section(name, SectionKind::Other);
                self.object.sections[derived].replaced_by = index;
            }
            index
        };
        stated.iter().map(&mut declare).collect()
    }

    pub fn section_contents(&mut self, stated: &model::Section, section: usize) -> RawContents {
        for patch in stated.patches.items() {
            let at = patch
                .at
                .get()
                .and_then(|node| self.number(node, "at", Wanted::Address));
            self.object.sections[section]
                .patches
                .extend(at.zip(patch.bytes.get().map(|bytes| bytes.0.clone())));
        }
        self.relocations(stated, section);
        let bytes = stated.bytes.get().map(|bytes| {
            Instruction::derived(
                self.vocabulary,
                Language::Data,
                "bytes",
                [Operand::Bytes(bytes.0.clone())],
            )
        });
        let data = stated
            .data
            .get()
            .map(|node| self.instructions(node, "data", Language::Data));
        RawContents {
            section,
            is_last: stated.place.copied() == Some(Place::After),
            data: bytes
                .into_iter()
                .chain(data.into_iter().flatten())
                .collect(),
        }
    }

    fn relocations(&mut self, stated: &model::Section, section: usize) {
        if self.object.format != Format::Rel {
            let key = ("relocations", stated.relocations.span());
            return self.refuse(&[key], "needs the format `rel`");
        }
        for relocation in stated.relocations.items() {
            let at = self.optional_number(&relocation.at, "at");
            let to = self.optional_number(&relocation.to, "to");
            if let (Some(at), Some(r_type)) = (at, relocation.r#type.get()) {
                self.object.sections[section].relocations.push(Relocation {
                    at,
                    r_type: r_type.0 as u32,
                    to: to.unwrap_or(Number::new(0)),
                    table: relocation.table.get().map(|name| name.0.clone()),
                });
            }
        }
    }

    pub fn symbols(&mut self, stated: &[model::Symbol]) {
        let is_linked = self.object.format == Format::Exec;
        let loaded = self
            .object
            .sections
            .iter()
            .filter(|section| is_linked && section.kind != SectionKind::Other);
        let mut loaded: Vec<_> = loaded
            .map(|section| (i128::from(section.address), section.size, section.start))
            .collect();
        loaded.sort_by_key(|&(address, size, _)| (address, size));
        for symbol in stated {
            let Some((name, span)) = symbol.name.spanned() else {
                continue;
            };
            if symbol.address.is_absent() && is_linked {
                let help = "give it an `address`, or build with the format `rel` or `asm`";
                self.mistake(
                    span,
                    format!("an executable cannot leave `{}` undefined", name.0),
                )
                .help(help);
            }
            let address = self.optional_number(&symbol.address, "address");
            if address.is_some_and(|address| address.minus.is_some()) {
                self.mistake(span, "a symbol's address cannot be a difference");
            }
            let written = address.unwrap_or_else(|| self.object.label("undefined").into());
            // ELF wants to know which section an address lies in.
            let placed = written.constant().and_then(|address| {
                let &(start, size, label) =
                    loaded[..loaded.partition_point(|section| section.0 <= address)].last()?;
                size.is_none_or(|size| address - start < size.into())
                    .then(|| Number::from(label).add(address - start))
            });
            self.names.symbols.entry(name.0.clone()).or_insert(written);
            self.object.symbols.push(Symbol {
                name: name.0.clone(),
                value: placed.unwrap_or(written),
                size: symbol.size.get().map_or(0, |size| size.0),
                is_global: address.is_none() || !is_off(&symbol.global),
            });
        }
    }
}
