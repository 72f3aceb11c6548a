//! Sorts an object's relocations into two kinds. The producer derives those that put an address or
//! an offset into a debug section from the names in the model. The model states all others.

use std::collections::HashMap;

use object::{SectionIndex, elf};
use opdwarf_dwarf::container::RelocationTables;
use opdwarf_dwarf::container::raw::{Base, DebugSection, Effect, ElfTables, RawFile, Width};
use opdwarf_vocabulary::Relocations;

use super::elf::{ElfFile, Role, StatedRelocation};

/// Gives each section of `file` the relocations that the model states, and leaves `raw` with just
/// those that are derived. An excerpt states none in debug sections, and so derives all that it can.
pub fn read_relocations(
    file: &mut ElfFile<'_>,
    tables: &ElfTables<'_>,
    raw: &mut RawFile<'_>,
    is_excerpt: bool,
) {
    if file.is_final_object {
        return;
    }
    let Some(relocation_tables) = tables.relocations() else {
        return;
    };
    let types = file.machine.relocations();
    if types.is_none() {
        let (number, size) = (file.machine.number.0, file.machine.address_size);
        file.unrelocatable = Some(format!(
            "dwgen cannot write objects for ELF machine {number} without a description that has a relocation type for its addresses of {size} bytes"
        ));
    }
    for index in 0..file.sections.len() {
        let role = file.sections[index].role;
        if matches!(role, Role::Derived | Role::LeftOut) {
            continue;
        }
        let (mut relocations, mut fault) = (Vec::new(), None);
        let read = relocation_tables.each(SectionIndex(index), |entry| {
            let is_usual_table =
                types.is_none_or(|types| types.has_addend == entry.addend.is_some());
            if !is_usual_table && role == Role::Plain {
                fault = Some("they are of the kind, REL or RELA, that the machine does not use");
                return;
            }
            relocations.push(StatedRelocation {
                offset: entry.offset,
                r_type: entry.r_type,
                symbol: entry.symbol,
                addend: entry.addend.unwrap_or(0),
                stored: Vec::new(),
                is_derivable: false,
            });
        });
        if let (
            Role::Debug {
                index: debug,
                start,
            },
            Some(types),
        ) = (role, types)
        {
            let (joined, stored) = (&mut raw.debug[debug], tables.contents(index));
            file.undo_common_alignment(&relocations, &stored, types, joined, start);
            file.remove_derived(&mut relocations, types, joined, start);
            if is_excerpt {
                continue;
            }
            record_stored_fields(&mut relocations, &stored, &relocation_tables);
            for relocation in &mut relocations {
                relocation.offset = relocation.offset.saturating_add(start);
                if !relocation.is_derivable {
                    joined.relocations.remove(&relocation.offset);
                }
            }
        }
        let count = relocations.len();
        relocations.retain(|relocation| file.can_name_target(relocation));
        if relocations.len() < count {
            fault = Some("one has a target that a model cannot name");
        }
        if let Some(fault) = read.as_ref().err().map(String::as_str).or(fault) {
            let name = String::from_utf8_lossy(file.sections[index].stored.name);
            let message = format!("not all relocations of {name} can be kept: {fault}");
            if role == Role::Plain {
                file.unrelocatable.get_or_insert(message);
            } else {
                file.warnings.push(message);
            }
        }
        file.sections[index].relocations = relocations;
    }
}

/// Copies each field's bytes from the section's `contents`. Where consecutive relocations share a
/// field, as those of a label difference do, only the first gets them.
fn record_stored_fields(
    relocations: &mut [StatedRelocation],
    contents: &[u8],
    tables: &RelocationTables<'_, '_>,
) {
    let mut previous = None;
    for relocation in relocations {
        let field = contents.get(relocation.offset..).unwrap_or_default();
        let size = match tables.abi.meaning(relocation.r_type) {
            Some((_, Width::Bits(bits))) => usize::from(bits.div_ceil(8)),
            Some((_, Width::Uleb128)) => field.iter().take_while(|&&byte| byte >= 0x80).count() + 1,
            None => 0,
        };
        if previous.replace((relocation.offset, size)) != Some((relocation.offset, size)) {
            relocation.stored = field.get(..size).unwrap_or_default().to_vec();
        }
    }
}

// In these methods, the relocations are those of the piece of `joined` that starts at `start`.
impl ElfFile<'_> {
    /// A common symbol's `st_value` is its alignment, so a field that refers to one must hold only the
    /// addend. `stored` is the piece before it was relocated.
    fn undo_common_alignment(
        &self,
        relocations: &[StatedRelocation],
        stored: &[u8],
        types: Relocations,
        joined: &mut DebugSection<'_>,
        start: usize,
    ) {
        for relocation in relocations {
            let offset = relocation.offset.saturating_add(start);
            if let Some(symbol) = self.symbols.get(relocation.symbol)
                && symbol.is_external()
                && symbol.value != 0
                && let Some(&(size, _)) = joined.relocations.get(&offset)
                && let Some(field) = joined
                    .bytes
                    .to_mut()
                    .get_mut(offset..offset + usize::from(size))
                && let Some(stored) = stored.get(relocation.offset..relocation.offset + field.len())
            {
                if types.has_addend {
                    field.copy_from_slice(&relocation.addend.to_le_bytes()[..stored.len()]);
                    if self.machine.endian == gimli::RunTimeEndian::Big {
                        field.reverse();
                    }
                } else {
                    field.copy_from_slice(stored);
                }
            }
        }
    }

    /// Removes the relocations that the producer derives from a name in the field.
    fn remove_derived(
        &self,
        relocations: &mut Vec<StatedRelocation>,
        types: Relocations,
        joined: &mut DebugSection<'_>,
        start: usize,
    ) {
        let mut counts: HashMap<usize, usize> = HashMap::new();
        for relocation in relocations.iter() {
            *counts.entry(relocation.offset).or_default() += 1;
        }
        relocations.retain_mut(|relocation| {
            let offset = relocation.offset.saturating_add(start);
            let r_type = Some(elf::RelocationType(relocation.r_type));
            // `RawFile` records the targets only of fields of 4 and 8 bytes.
            let short_size = [2, 3]
                .into_iter()
                .find(|&size| r_type == types.get(true, size));
            if let Some(size) = short_size
                && let Some(symbol) = self.symbols.get(relocation.symbol)
                && let Some(section) = symbol.section
                && self.sections[section].is_loaded()
            {
                joined
                    .relocations
                    .insert(offset, (size, Base::Loaded(section)));
            }
            let has_usual_type = joined.relocations.get(&offset).is_some_and(|(size, base)| {
                let is_address = !matches!(base, Base::Debug(_));
                r_type == types.get(is_address, *size)
            });
            relocation.is_derivable = has_usual_type && counts[&relocation.offset] == 1;
            !relocation.is_derivable || self.needs_own_symbol(relocation.symbol)
        });
    }

    /// Whether the linker may give the symbol another value than its offset from its section's start,
    /// so that the section's symbol cannot stand in for it.
    fn needs_own_symbol(&self, symbol: usize) -> bool {
        let Some(symbol) = self.symbols.get(symbol) else {
            return false;
        };
        // A thread-local symbol's value is an offset, and a weak or unique one yields to another object's.
        let is_special = matches!(symbol.symbol_type, elf::STT_TLS | elf::STT_GNU_IFUNC)
            || matches!(symbol.binding, elf::STB_WEAK | elf::STB_GNU_UNIQUE);
        // On these machines the linker relaxes code. It then moves the symbols in that code, but not
        // what a relocation gives as an offset from the section's start.
        let is_code = |section: usize| {
            self.sections[section]
                .header
                .flags
                .contains(elf::SHF_EXECINSTR)
        };
        let relaxes = match self
            .description
            .and_then(|machine| machine.relocations.as_ref())
        {
            Some(described) => {
                (described.types.iter()).any(|known| known.effect == Effect::Subtract)
            }
            None => matches!(self.machine.number, elf::EM_RISCV | elf::EM_LOONGARCH),
        };
        let may_move = relaxes && symbol.value != 0 && symbol.section.is_some_and(is_code);
        may_move || (is_special && !symbol.is_external())
    }

    /// Whether a model can name the relocation's symbol, or give its target as a section and an offset.
    fn can_name_target(&self, relocation: &StatedRelocation) -> bool {
        if relocation.symbol == 0 || self.lists_symbol(relocation.symbol) {
            return true;
        }
        let start = match self.role_of_symbol(relocation.symbol) {
            Some(Role::Plain) => 0,
            Some(Role::Debug { start, .. }) => start as u64,
            _ => return false,
        };
        // With REL, the section's own symbol can stand in only for one at its start.
        let has_addend = self
            .machine
            .relocations()
            .is_none_or(|types| types.has_addend);
        has_addend || start.wrapping_add(self.symbols[relocation.symbol].value) == 0
    }
}
