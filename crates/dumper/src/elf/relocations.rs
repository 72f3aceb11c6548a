//! An object's relocations. A model derives those that put an address or an offset into a debug
//! section, and states all others.

use std::collections::HashMap;

use object::{Object, ObjectSection, SectionIndex, elf};
use opdwarf_dwarf::container::RelocationTables;
use opdwarf_dwarf::container::raw::{Base, RawFile, Width};
use opdwarf_vocabulary::Relocations;

use super::{ElfFile, Relocation, Role, Section};
use crate::model::Dumper;
use crate::names::with_addend;
use crate::parse::Place;
use crate::yaml::{self, Mapping, hex, hex_bytes};

impl ElfFile<'_> {
    pub(super) fn read_relocations(
        &mut self,
        parsed: &object::File<'_>,
        raw: &mut RawFile<'_>,
        is_excerpt: bool,
    ) {
        let Some(tables) = RelocationTables::new(parsed, self.machine.number) else {
            return;
        };
        let types = self.machine.relocations();
        if types.is_none() {
            let number = self.machine.number.0;
            self.unrelocatable = Some(format!(
                "dwgen cannot write objects for ELF machine {number}"
            ));
        }
        for index in 0..self.sections.len() {
            let role = self.sections[index].role;
            if matches!(role, Role::Derived | Role::LeftOut) {
                continue;
            }
            let (mut all, mut fault) = (Vec::new(), None);
            let read = tables.each(SectionIndex(index), |entry| {
                let relocation = Relocation {
                    offset: entry.offset,
                    r_type: entry.r_type,
                    symbol: entry.symbol,
                    addend: entry.addend.unwrap_or(0),
                    stored: Vec::new(),
                    is_derivable: false,
                };
                let is_usual_table =
                    types.is_none_or(|types| types.has_addend == entry.addend.is_some());
                if is_usual_table || matches!(role, Role::Debug { .. }) {
                    all.push(relocation);
                } else {
                    fault = Some(
                        "they are of the kind, REL or RELA, that the machine does not use"
                            .to_owned(),
                    );
                }
            });
            if let (
                Role::Debug {
                    index: debug,
                    start,
                },
                Some(types),
            ) = (role, types)
            {
                let section = parsed.section_by_index(SectionIndex(index));
                let stored = section
                    .and_then(|section| section.uncompressed_data())
                    .unwrap_or_default();
                self.undo_common_alignment(&all, &stored, (debug, start), raw);
                self.remove_derived(&mut all, types, (debug, start), raw);
                if is_excerpt {
                    continue;
                }
                for relocation in all.iter().filter(|stated| !stated.is_derivable) {
                    raw.debug[debug]
                        .relocations
                        .remove(&relocation.offset.saturating_add(start));
                }
                let mut previous = None;
                for relocation in &mut all {
                    let field = stored.get(relocation.offset..).unwrap_or_default();
                    let size = match tables.abi.meaning(relocation.r_type) {
                        Some((_, Width::Bits(bits))) => usize::from(bits.div_ceil(8)),
                        Some((_, Width::Uleb128)) => {
                            field.iter().take_while(|&&byte| byte >= 0x80).count() + 1
                        }
                        None => 0,
                    };
                    if previous.replace((relocation.offset, size))
                        != Some((relocation.offset, size))
                    {
                        relocation.stored = field.get(..size).unwrap_or_default().to_vec();
                    }
                    relocation.offset = relocation.offset.saturating_add(start);
                }
            }
            let count = all.len();
            all.retain(|relocation| self.can_state(relocation));
            if all.len() < count {
                fault = Some("one has a target that a model cannot name".to_owned());
            }
            if let Some(fault) = read.err().or(fault) {
                let name = String::from_utf8_lossy(self.sections[index].name);
                let message = format!("not all relocations of {name} can be kept: {fault}");
                match role {
                    Role::Debug { .. } => self.warnings.push(message),
                    _ => _ = self.unrelocatable.get_or_insert(message),
                }
            }
            self.sections[index].relocations = all;
        }
    }

    /// A common symbol's st_value is its alignment, so a field that refers to one holds only the addend.
    fn undo_common_alignment(
        &self,
        all: &[Relocation],
        stored: &[u8],
        (debug, start): Place,
        raw: &mut RawFile<'_>,
    ) {
        let section = &mut raw.debug[debug];
        for relocation in all {
            let offset = relocation.offset.saturating_add(start);
            if self
                .symbols
                .get(relocation.symbol)
                .is_some_and(|symbol| symbol.is_external() && symbol.value != 0)
                && let Some(&(size, _)) = section.relocations.get(&offset)
                && let Some(field) = section
                    .bytes
                    .to_mut()
                    .get_mut(offset..offset + usize::from(size))
                && let Some(stored) = stored.get(relocation.offset..relocation.offset + field.len())
            {
                if self
                    .machine
                    .relocations()
                    .is_some_and(|types| types.has_addend)
                {
                    field.copy_from_slice(&relocation.addend.to_le_bytes()[..stored.len()]);
                    if raw.endian == gimli::RunTimeEndian::Big {
                        field.reverse();
                    }
                } else {
                    field.copy_from_slice(stored);
                }
            }
        }
    }

    /// Takes out of `all` the relocations that a name in the field gives.
    fn remove_derived(
        &self,
        all: &mut Vec<Relocation>,
        types: Relocations,
        (debug, start): Place,
        raw: &mut RawFile<'_>,
    ) {
        let derived = &mut raw.debug[debug].relocations;
        let mut counts: HashMap<usize, usize> = HashMap::new();
        for relocation in all.iter() {
            *counts.entry(relocation.offset).or_default() += 1;
        }
        all.retain_mut(|relocation| {
            let offset = relocation.offset.saturating_add(start);
            let r_type = Some(elf::RelocationType(relocation.r_type));
            // The reader names the targets only of fields of 4 and 8 bytes.
            if r_type == types.get(true, 2)
                && let Some(section) = self
                    .symbols
                    .get(relocation.symbol)
                    .and_then(|symbol| symbol.section)
                && let Ok(loaded) = self.loaded.binary_search(&section)
            {
                derived.insert(offset, (2, Base::Loaded(loaded)));
            }
            let is_derived = counts[&relocation.offset] == 1
                && derived.get(&offset).is_some_and(|(size, base)| {
                    r_type == types.get(!matches!(base, Base::Debug(_)), *size)
                });
            relocation.is_derivable = is_derived;
            !is_derived
                || self.moves_when_linked(relocation.symbol)
                || self.is_more_than_a_place(relocation.symbol)
        });
    }

    /// Whether the linker may give the symbol another value than its place in this object. That of a
    /// thread-local one is an offset, and a weak or unique one yields to another object's.
    fn is_more_than_a_place(&self, symbol: usize) -> bool {
        self.symbols.get(symbol).is_some_and(|symbol| {
            !symbol.is_external()
                && (matches!(symbol.symbol_type, elf::STT_TLS | elf::STT_GNU_IFUNC)
                    || matches!(symbol.binding, elf::STB_WEAK | elf::STB_GNU_UNIQUE))
        })
    }

    /// On these machines the linker shortens code. It then moves the symbols in that code, but not
    /// what a relocation gives as an offset from the section's start.
    fn moves_when_linked(&self, symbol: usize) -> bool {
        let is_inside_code = self.symbols.get(symbol).is_some_and(|symbol| {
            let flags = symbol
                .section
                .map(|index| self.sections[index].header.flags);
            symbol.value != 0 && flags.is_some_and(|flags| flags.contains(elf::SHF_EXECINSTR))
        });
        is_inside_code && matches!(self.machine.number, elf::EM_RISCV | elf::EM_LOONGARCH)
    }

    fn can_state(&self, relocation: &Relocation) -> bool {
        if relocation.symbol == 0 || self.lists_symbol(relocation.symbol) {
            return true;
        }
        let Some(symbol) = self.symbols.get(relocation.symbol) else {
            return false;
        };
        let start = match symbol.section.map(|index| self.sections[index].role) {
            Some(Role::Plain) => 0,
            Some(Role::Debug { start, .. }) => start as u64,
            _ => return false,
        };
        // With REL, the section's own symbol can stand in only for one at its start.
        let has_addend = self
            .machine
            .relocations()
            .is_none_or(|types| types.has_addend);
        has_addend || start.wrapping_add(symbol.value) == 0
    }

    /// Whether a stated relocation or a symbol holds an offset in this one of `RawFile::debug`.
    pub fn refers_into(&self, debug: usize) -> bool {
        let is_inside = |symbol: usize| {
            let section = self.symbols.get(symbol).and_then(|symbol| symbol.section);
            let role = section.map(|index| self.sections[index].role);
            matches!(role, Some(Role::Debug { index, .. }) if index == debug)
        };
        let mut stated = self
            .sections
            .iter()
            .flat_map(|section| &section.relocations);
        stated.any(|relocation| is_inside(relocation.symbol))
            || (0..self.symbols.len()).any(|symbol| is_inside(symbol) && self.lists_symbol(symbol))
    }

    /// The ELF sections that were joined into this one of `RawFile::debug`.
    pub(super) fn pieces(&self, debug: usize) -> impl Iterator<Item = &Section<'_>> {
        self.debug_pieces[debug]
            .iter()
            .map(|&index| &self.sections[index])
    }

    /// The offsets of the stated relocations in this one of `RawFile::debug`.
    pub fn stated_offsets(&self, debug: usize) -> impl Iterator<Item = usize> {
        let stated = self.pieces(debug).flat_map(|section| &section.relocations);
        stated.map(|relocation| relocation.offset)
    }
}

impl Dumper<'_> {
    /// The start of the DIE that holds a relocated field. Counted from there, the field's place
    /// stays right when other DIEs are edited.
    pub fn relocated_die(&self, (section, offset): Place) -> Option<Place> {
        let entries = self.input.entries(self.input.unit_at((section, offset))?);
        let after = entries.list.partition_point(|entry| entry.offset <= offset);
        let entry = entries.list[..after].last()?;
        (entry.abbreviation.is_some() && offset < entries.end).then_some((section, entry.offset))
    }

    /// The section's `relocations`.
    pub(super) fn stated_relocations(&self, section: &Section<'_>) -> Vec<Mapping> {
        let written = section.relocations.iter().map(|relocation| {
            let die = match section.role {
                Role::Debug { index, .. } => self.relocated_die((index, relocation.offset)),
                _ => None,
            };
            let at = match die {
                Some(die) => with_addend(
                    &self.label(die, "relocated"),
                    (relocation.offset - die.1) as i64,
                ),
                None => hex(relocation.offset as u64),
            };
            let mut out = Mapping::default()
                .with("at", yaml::number(at))
                .with("type", u64::from(relocation.r_type));
            self.put_relocation_target(relocation, &mut out);
            out.put_if(
                !relocation.stored.is_empty(),
                "bytes",
                hex_bytes(&relocation.stored),
            );
            out
        });
        written.collect()
    }

    fn put_relocation_target(&self, relocation: &Relocation, out: &mut Mapping) {
        let symbol = self.elf.symbols.get(relocation.symbol);
        if self.elf.lists_symbol(relocation.symbol) {
            out.put(
                "symbol",
                self.names.borrow().symbols[relocation.symbol].as_str(),
            );
        } else if let Some(symbol) = symbol
            && let Some(section) = symbol.section
        {
            let offset = symbol.value.wrapping_add_signed(relocation.addend);
            return out.put("to", self.place_in(section, offset));
        }
        out.put_if(relocation.addend != 0, "to", i128::from(relocation.addend));
    }
}
