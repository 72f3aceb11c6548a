//! Writes a section's `relocations`: those that the producer would not derive.

use opdwarf_yaml::write::{self as yaml, Mapping, hex, hex_bytes};

use crate::dumper::Dumper;
use crate::input::{Role, Section, StatedRelocation};
use crate::labels::with_addend;

impl Dumper<'_> {
    /// The section's `relocations`.
    pub(super) fn stated_relocations(&self, section: &Section<'_>) -> Vec<Mapping> {
        let written = section.relocations.iter().map(|relocation| {
            // Counted from its DIE, a field's offset stays right when other DIEs are edited.
            let die = match section.role {
                Role::Debug { index, .. } => self.input.die_containing((index, relocation.offset)),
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

    fn put_relocation_target(&self, relocation: &StatedRelocation, out: &mut Mapping) {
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
            return out.put("to", self.offset_in_elf_section(section, offset));
        }
        out.put_if(relocation.addend != 0, "to", i128::from(relocation.addend));
    }
}
