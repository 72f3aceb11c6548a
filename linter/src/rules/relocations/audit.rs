//! Sets each field that dwlint can find beside the relocations that touch it (DWARF 5 §7.3.1).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{Reader, SectionId};
use opdwarf_reader::internal::{
    Effect, ElfNames, Home, Relocation, Relocations, Slice, Width, address_mask,
};

use super::faults::Faults;
use super::{
    relocated_pair_mismatch, relocation_misplaced, relocation_missing, relocation_symbol_undefined,
    relocation_wrong_section, relocation_wrong_type,
};
use crate::file_context::FileContext;

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Code,
    /// The address of code or data, which may be an absolute one.
    Address,
    Offset(SectionId),
    /// An offset in a section that dwlint does not know.
    SomeOffset,
    /// A length, or an offset in its own unit.
    Distance,
    /// Whatever the producer likes.
    Anything,
}

pub struct Audit<'r, 'a> {
    pub file: &'r FileContext<'r, 'a>,
    pub relocations: &'r Relocations,
    pub names: ElfNames<'a>,
    pub faults: Faults,
    /// The index of the unit whose fields these are.
    pub unit: Option<usize>,
    /// By section, whether each relocation lies in a field.
    claimed: BTreeMap<SectionId, Vec<bool>>,
    /// Fields mostly come in order, so the next one's relocation is tried first.
    next: usize,
    has_relocated_offsets: bool,
    largest_section: u64,
}

impl<'r, 'a> Audit<'r, 'a> {
    pub fn new(file: &'r FileContext<'r, 'a>, relocations: &'r Relocations) -> Self {
        let sections = relocations.sections.iter();
        let mut all = relocations.sections.values().flat_map(|it| &it.list);
        let sizes = file.units.layout().sections().iter().map(|it| it.size);
        Self {
            file,
            relocations,
            names: ElfNames::new(file.units.elf()),
            faults: Faults::default(),
            unit: None,
            claimed: sections
                .map(|(id, it)| (*id, vec![false; it.list.len()]))
                .collect(),
            next: 0,
            has_relocated_offsets: all.any(|it| matches!(relocations.home(it), Home::Debug(..))),
            largest_section: sizes.max().unwrap_or(0),
        }
    }

    pub fn list(&self, id: SectionId) -> &'r [Relocation] {
        self.relocations
            .sections
            .get(&id)
            .map_or(&[], |it| &it.list)
    }

    /// The relocations that start in these bytes, which `leftovers` then passes over.
    pub fn claim(&mut self, id: SectionId, place: Range<usize>) -> &'r [Relocation] {
        let list = self.list(id);
        let is_next = list
            .get(self.next)
            .is_some_and(|it| it.offset >= place.start)
            && self
                .next
                .checked_sub(1)
                .is_none_or(|last| list[last].offset < place.start);
        let start = match is_next {
            true => self.next,
            false => list.partition_point(|it| it.offset < place.start),
        };
        self.next = start
            + list[start..]
                .iter()
                .take_while(|it| it.offset < place.end)
                .count();
        if let Some(claimed) = self.claimed.get_mut(&id).filter(|_| self.next > start) {
            claimed[start..self.next].fill(true);
        }
        &list[start..self.next]
    }

    /// Reads a field from `input`, which lies in this section, and judges it. Gives its value, and
    /// the relocation that sets it.
    pub fn read(
        &mut self,
        id: SectionId,
        input: &mut Slice<'a>,
        size: u8,
        (name, holds): (&'static str, Holds),
    ) -> gimli::Result<(u64, Option<&'r Relocation>)> {
        if !(1..=8).contains(&size) {
            return Err(gimli::Error::UnsupportedAddressSize(size));
        }
        let start = input.offset_from(self.file.section(id));
        let value = input.read_uint(size.into())?;
        Ok((
            value,
            self.field(id, start..start + usize::from(size), name, holds),
        ))
    }

    /// Judges a field, and gives the relocation that sets it, if that is sound.
    pub fn field(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        holds: Holds,
    ) -> Option<&'r Relocation> {
        let all = self.claim(id, place.clone());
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
            (Holds::Distance, ..) => (&relocation_misplaced::RULE, &|| {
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
        self.faults.add(rule, (id, place.clone()), name, self.unit, message);
        None
    }

    fn unrelocated(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        holds: Holds,
    ) {
        if matches!(holds, Holds::Distance | Holds::Anything) || !(1..=8).contains(&place.len()) {
            return;
        }
        let mut bytes = self.file.section(id).range(place.clone());
        let value = bytes.read_uint(place.len()).unwrap_or(0);
        let is_dropped = value <= 1 || value >= address_mask(place.len() as u8) - 1;
        let is_missing = match holds {
            Holds::Code => !is_dropped,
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
            true => format!("no offset in a debug section has a relocation, from {name} on"),
            false => format!("{name} holds {value:#x}, and has no relocation"),
        };
        self.faults.add(
            &relocation_missing::RULE,
            (id, place),
            kind,
            self.unit,
            &message,
        );
    }

    /// Judges the relocations of a range's start and end, which lie at `place`.
    pub fn pair(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        name: &'static str,
        ends: [Option<&Relocation>; 2],
    ) {
        if let [Some(start), Some(end)] = ends
            && let (Home::Loaded(first), Home::Loaded(second)) =
                (self.relocations.home(start), self.relocations.home(end))
            && first != second
        {
            let message = || {
                let (first, second) = (self.names.section(first), self.names.section(second));
                format!("{name} starts in {first} and ends in another section, {second}")
            };
            self.faults.add(
                &relocated_pair_mismatch::RULE,
                (id, place),
                name,
                self.unit,
                &message,
            );
        }
    }

    /// Reports the relocations that no field has claimed, in a section whose fields are all known.
    pub fn leftovers(&mut self, id: SectionId) {
        let mut index = 0;
        for group in self.list(id).chunk_by(|a, b| a.offset == b.offset) {
            if !self.claimed[&id][index]
                && let Some(relocation) = setter(group)
            {
                let message = || {
                    let target = self.names.target(relocation.symbol);
                    format!("a relocation against {target} lies in no address or offset")
                };
                let place = (id, relocation.offset..relocation.offset + 1);
                self.faults.add(
                    &relocation_misplaced::RULE,
                    place,
                    id.name(),
                    None,
                    &message,
                );
            }
            index += group.len();
        }
    }
}

/// The first relocation that makes its field depend on where a section goes. A distance does not.
pub fn setter(relocations: &[Relocation]) -> Option<&Relocation> {
    relocations
        .chunk_by(|a, b| a.offset == b.offset)
        .find_map(|group| {
            let subtracts = |it: &Relocation| {
                matches!(it.effect, Some(Effect::Subtract | Effect::SubtractFromNext))
            };
            let sets = |it: &&Relocation| {
                matches!(
                    it.effect,
                    Some(Effect::Set | Effect::Add | Effect::Relative | Effect::ThreadLocal)
                )
            };
            group
                .iter()
                .find(sets)
                .filter(|_| !group.iter().any(subtracts))
        })
}
