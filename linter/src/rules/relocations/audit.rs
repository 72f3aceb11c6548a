//! Sets each field that dwlint can find beside the relocations that touch it (DWARF 5 §7.3.1).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{Reader, SectionId};
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::container::raw::{Effect, ElfNames, Home, Relocated, Relocation, Relocations};

use super::bare_sections::Addresses;
use super::faults::Faults;
use super::{relocated_pair_mismatch, relocation_misplaced};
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
    /// The length of some code.
    Extent,
    /// Another length, or an offset in its own unit.
    Distance,
    /// Whatever the producer likes.
    Anything,
}

impl Holds {
    pub fn is_address(self) -> bool {
        matches!(self, Self::Code | Self::Address)
    }
}

pub struct Audit<'r, 'a> {
    pub file: &'r FileContext<'r, 'a>,
    pub relocations: &'r Relocations,
    pub names: ElfNames<'a>,
    pub faults: Faults,
    pub addresses: Addresses,
    /// The index of the unit whose fields these are.
    pub unit: Option<usize>,
    /// By section, whether each relocation lies in a field.
    claimed: BTreeMap<SectionId, Vec<bool>>,
    /// Fields mostly come in order, so the next one's relocation is tried first.
    next: usize,
    /// Of those into another debug section. Within one, even hand-written assembly uses labels.
    pub has_relocated_offsets: bool,
    pub largest_section: u64,
}

impl<'r, 'a> Audit<'r, 'a> {
    pub fn new(file: &'r FileContext<'r, 'a>, relocations: &'r Relocations) -> Self {
        let sections = relocations.sections.iter();
        let leads_out = |(id, relocated): (&SectionId, &Relocated)| {
            let mut homes = relocated.list.iter().map(|it| relocations.home(it));
            homes.any(|home| matches!(home, Home::Debug(_, target) if target != *id))
        };
        let sizes = file.units.layout().sections().iter().map(|it| it.size);
        Self {
            file,
            relocations,
            names: ElfNames::new(file.units.elf()),
            faults: Faults::default(),
            addresses: Addresses::default(),
            unit: None,
            claimed: sections
                .map(|(id, it)| (*id, vec![false; it.list.len()]))
                .collect(),
            next: 0,
            has_relocated_offsets: relocations.sections.iter().any(leads_out),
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
            self.faults
                .add(
                    &relocated_pair_mismatch::RULE,
                    (id, place),
                    name,
                    self.unit,
                    &message,
                )
                .spoils_addresses();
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
