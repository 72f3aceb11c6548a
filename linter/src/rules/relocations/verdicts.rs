//! Decides which rule, if any, one field's relocation breaks (DWARF 5 §7.3.1).

use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::container::raw::{Effect, Home, Relocation, Width};
use opdwarf_dwarf::{Cursor, address_mask};

use super::checker::FieldChecker;
use super::field_kind::{FieldKind, placing_relocation};
use super::{
    relocation_misplaced, relocation_missing, relocation_symbol_undefined,
    relocation_wrong_section, relocation_wrong_type,
};
use crate::rule::Severity;

impl<'r> FieldChecker<'r, '_> {
    /// Checks a field, which messages call `name`. Gives the relocation that sets it, if that is valid.
    pub fn check_field(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        kind: FieldKind,
    ) -> Option<&'r Relocation> {
        let all = self.claim(id, place.clone());
        self.count_address(id, place.clone(), kind, all);
        let Some(relocation) = placing_relocation(all) else {
            // A linker that drops a symbol may leave a relocation that does nothing.
            if all
                .iter()
                .all(|relocation| !matches!(relocation.effect, None | Some(Effect::Nothing)))
            {
                self.check_unrelocated(id, place, name, kind);
            }
            return None;
        };
        let (home, size) = (self.relocations.home(relocation), place.len());
        let target = || self.names.target(relocation.symbol);
        let is_offset = matches!(kind, FieldKind::Offset(_) | FieldKind::UnknownOffset);
        let r_type = relocation.r_type;
        let (rule, message): (_, &dyn Fn() -> String) = match (kind, relocation.effect, home) {
            (FieldKind::Anything, ..) => return Some(relocation),
            _ if relocation.offset != place.start => (&relocation_misplaced::RULE, &|| {
                format!(
                    "a relocation starts at byte {} of {name}",
                    relocation.offset - place.start
                )
            }),
            (FieldKind::Distance | FieldKind::CodeLength, ..) => {
                (&relocation_misplaced::RULE, &|| {
                    format!(
                        "{name} needs no relocation, but has one against {}",
                        target()
                    )
                })
            }
            (FieldKind::Address, Some(Effect::ThreadLocal), _) => return Some(relocation),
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
            (FieldKind::Offset(SectionId::DebugInfo), _, Home::Undefined) => return None,
            (.., Home::Undefined) if is_offset => (&relocation_symbol_undefined::RULE, &|| {
                format!(
                    "{name} is relocated against the undefined symbol {}",
                    target()
                )
            }),
            (FieldKind::Offset(wanted), _, Home::Debug(_, found)) if wanted == found => {
                return Some(relocation);
            }
            (
                FieldKind::Offset(wanted),
                _,
                Home::Debug(..) | Home::Loaded(_) | Home::Unloaded(_),
            ) => (&relocation_wrong_section::RULE, &move || {
                format!(
                    "{name} is an offset in {}, but is relocated against {}",
                    wanted.name(),
                    target()
                )
            }),
            (FieldKind::CodeAddress, _, Home::Unloaded(_))
            | (FieldKind::CodeAddress | FieldKind::Address, _, Home::Debug(..)) => {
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
        if kind.is_address() || kind == FieldKind::CodeLength {
            fault.mark_wrong_address();
        }
        None
    }

    fn check_unrelocated(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        kind: FieldKind,
    ) {
        if matches!(
            kind,
            FieldKind::Distance | FieldKind::CodeLength | FieldKind::Anything
        ) || !(1..=8).contains(&place.len())
        {
            return;
        }
        let mut cursor = Cursor::new(self.file.section(id), place.clone());
        let value = cursor.read_unsigned(place.len() as u8).unwrap_or(0);
        let is_dropped = value <= 1 || value >= address_mask(place.len() as u8) - 1;
        let is_missing = match kind {
            // An object with no code can only describe code that lies at a fixed address.
            FieldKind::CodeAddress => !is_dropped && self.file.units.layout().is_relocatable,
            FieldKind::Address => !is_dropped && value < self.largest_section,
            _ if self.relocations.is_final => false,
            // An offset that is out of range is a fault of its own.
            FieldKind::Offset(target) => value < self.file.section(target).len() as u64,
            _ => false,
        };
        if !is_missing {
            return;
        }
        let no_offset_is_relocated =
            matches!(kind, FieldKind::Offset(_)) && !self.has_relocated_offsets;
        let subject = if no_offset_is_relocated {
            "offsets"
        } else {
            name
        };
        let message = || {
            if no_offset_is_relocated {
                format!("no offset into another section has a relocation, from {name} on")
            } else {
                format!("{name} holds {value:#x}, and has no relocation")
            }
        };
        let fault = self.faults.add(
            &relocation_missing::RULE,
            (id, place),
            subject,
            self.unit,
            &message,
        );
        if kind.is_address() {
            fault.mark_wrong_address();
        } else if no_offset_is_relocated {
            // The object reads correctly by itself, and as the first in a link.
            fault.severity = Severity::Warning;
        }
    }
}
