//! Decides which rule, if any, one field's relocation breaks (DWARF 5 §7.3.1).

use std::ops::Range;

use gimli::{Reader, SectionId};
use opdwarf_dwarf::address_mask;
use opdwarf_dwarf::container::raw::{Effect, Home, Relocation, Width};

use super::audit::{Audit, Holds, setter};
use super::{
    relocation_misplaced, relocation_missing, relocation_symbol_undefined,
    relocation_wrong_section, relocation_wrong_type,
};
use crate::rule::Severity;

impl<'r> Audit<'r, '_> {
    /// Judges a field, and gives the relocation that sets it, if that is sound.
    pub fn field(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        holds: Holds,
    ) -> Option<&'r Relocation> {
        let all = self.claim(id, place.clone());
        self.tally(id, place.clone(), holds, all);
        let Some(relocation) = setter(all) else {
            // A linker that drops a symbol may leave a relocation that does nothing.
            if all
                .iter()
                .all(|it| !matches!(it.effect, None | Some(Effect::Nothing)))
            {
                self.unrelocated(id, place, name, holds);
            }
            return None;
        };
        let (home, size) = (self.relocations.home(relocation), place.len());
        let target = || self.names.target(relocation.symbol);
        let is_offset = matches!(holds, Holds::Offset(_) | Holds::SomeOffset);
        let r_type = relocation.r_type;
        let (rule, message): (_, &dyn Fn() -> String) = match (holds, relocation.effect, home) {
            (Holds::Anything, ..) => return Some(relocation),
            _ if relocation.offset != place.start => (&relocation_misplaced::RULE, &|| {
                format!(
                    "a relocation starts at byte {} of {name}",
                    relocation.offset - place.start
                )
            }),
            (Holds::Distance | Holds::Extent, ..) => (&relocation_misplaced::RULE, &|| {
                format!(
                    "{name} needs no relocation, but has one against {}",
                    target()
                )
            }),
            (Holds::Address, Some(Effect::ThreadLocal), _) => return Some(relocation),
            (_, Some(Effect::Relative), _) => (&relocation_wrong_type::RULE, &|| {
                format!("{name} has a PC-relative relocation, of type {r_type}")
            }),
            (_, Some(Effect::ThreadLocal), _) => (&relocation_wrong_type::RULE, &|| {
                format!("{name} has a thread-local relocation, of type {r_type}")
            }),
            _ if relocation.width != Width::Bits((8 * size) as u8) => {
                (&relocation_wrong_type::RULE, &|| {
                    let width = match relocation.width {
                        Width::Bits(bits) => format!("{bits} bits"),
                        Width::Uleb128 => "a ULEB128".to_owned(),
                    };
                    format!(
                        "{name} has {} bits, but its relocation of type {r_type} writes {width}",
                        8 * size
                    )
                })
            }
            // With LTO, GCC refers to DIEs in other objects.
            (Holds::Offset(SectionId::DebugInfo), _, Home::Undefined) => return None,
            (.., Home::Undefined) if is_offset => (&relocation_symbol_undefined::RULE, &|| {
                format!(
                    "{name} is relocated against the undefined symbol {}",
                    target()
                )
            }),
            (Holds::Offset(wanted), _, Home::Debug(_, found)) if wanted == found => {
                return Some(relocation);
            }
            (Holds::Offset(wanted), _, Home::Debug(..) | Home::Loaded(_) | Home::Unloaded(_)) => {
                (&relocation_wrong_section::RULE, &move || {
                    format!(
                        "{name} is an offset in {}, but is relocated against {}",
                        wanted.name(),
                        target()
                    )
                })
            }
            (Holds::Code, _, Home::Unloaded(_))
            | (Holds::Code | Holds::Address, _, Home::Debug(..)) => {
                (&relocation_wrong_section::RULE, &|| {
                    format!(
                        "{name} is an address, but is relocated against {}, which is not loaded",
                        target()
                    )
                })
            }
            _ => return Some(relocation),
        };
        let fault = self
            .faults
            .add(rule, (id, place.clone()), name, self.unit, message);
        if holds.is_address() || holds == Holds::Extent {
            fault.spoils_addresses();
        }
        None
    }

    fn unrelocated(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        holds: Holds,
    ) {
        if matches!(holds, Holds::Distance | Holds::Extent | Holds::Anything)
            || !(1..=8).contains(&place.len())
        {
            return;
        }
        let mut bytes = self.file.section(id).range(place.clone());
        let value = bytes.read_uint(place.len()).unwrap_or(0);
        let is_dropped = value <= 1 || value >= address_mask(place.len() as u8) - 1;
        let is_missing = match holds {
            // An object with no code can only describe code that lies at a fixed address.
            Holds::Code => !is_dropped && self.file.units.layout().is_relocatable,
            Holds::Address => !is_dropped && value < self.largest_section,
            _ if self.relocations.is_final => false,
            // An offset that is out of range is a fault of its own.
            Holds::Offset(target) => value < self.file.section(target).len() as u64,
            _ => false,
        };
        if !is_missing {
            return;
        }
        let is_one_of_all = matches!(holds, Holds::Offset(_)) && !self.has_relocated_offsets;
        let kind = if is_one_of_all { "offsets" } else { name };
        let message = || match is_one_of_all {
            true => format!("no offset into another section has a relocation, from {name} on"),
            false => format!("{name} holds {value:#x}, and has no relocation"),
        };
        let fault = self.faults.add(
            &relocation_missing::RULE,
            (id, place),
            kind,
            self.unit,
            &message,
        );
        if holds.is_address() {
            fault.spoils_addresses();
        } else if is_one_of_all {
            // The object reads correctly by itself, and as the first in a link.
            fault.severity = Severity::Warning;
        }
    }
}
