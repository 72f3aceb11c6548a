//! Matches each field that dwlint can find with the relocations that lie in it (DWARF 5 §7.3.1).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::container::raw::{Home, Relocated, Relocation, Relocations, StoredNames};

use super::bare_sections::{AddressCounts, AddressField};
use super::faults::RelocationFaults;
use super::field_kind::{FieldKind, placing_relocation};
use super::relocation_misplaced;
use crate::file_context::FileContext;

/// The state of the walk over one object: which relocations lie in known fields, and the faults so far.
pub struct FieldChecker<'r, 'a> {
    pub file: &'r FileContext<'r, 'a>,
    pub relocations: &'r Relocations,
    pub names: StoredNames<'a>,
    pub faults: RelocationFaults,
    pub addresses: AddressCounts,
    /// The index of the unit whose fields these are.
    pub unit: Option<usize>,
    /// For each section, whether each relocation lies in a field.
    claimed: BTreeMap<SectionId, Vec<bool>>,
    /// The position of the relocation after the last field. Fields mostly come in order, so it is
    /// tried before a search.
    next: usize,
    /// Whether any offset from one debug section into another has a relocation. Offsets within one
    /// section do not count, since there even hand-written assembly uses labels.
    pub has_relocated_offsets: bool,
    /// The size of the largest section, past which no offset in a section can lie.
    pub largest_section: u64,
}

impl<'r, 'a> FieldChecker<'r, 'a> {
    pub fn new(file: &'r FileContext<'r, 'a>, relocations: &'r Relocations) -> Self {
        let sections = relocations.sections.iter();
        let leads_out = |(id, relocated): (&SectionId, &Relocated)| {
            let mut homes = relocated
                .list
                .iter()
                .map(|relocation| relocations.home(relocation));
            homes.any(|home| matches!(home, Home::Debug(_, target) if target != *id))
        };
        let sizes = file
            .units
            .layout()
            .sections()
            .iter()
            .map(|section| section.size);
        Self {
            file,
            relocations,
            names: file.units.names(),
            faults: RelocationFaults::default(),
            addresses: AddressCounts::default(),
            unit: None,
            claimed: sections
                .map(|(id, section)| (*id, vec![false; section.list.len()]))
                .collect(),
            next: 0,
            has_relocated_offsets: relocations.sections.iter().any(leads_out),
            largest_section: sizes.max().unwrap_or(0),
        }
    }

    pub fn relocations_in(&self, id: SectionId) -> &'r [Relocation] {
        self.relocations
            .sections
            .get(&id)
            .map_or(&[], |section| &section.list)
    }

    /// The relocations that start in these bytes, which `report_unclaimed` then skips.
    pub fn claim(&mut self, id: SectionId, place: Range<usize>) -> &'r [Relocation] {
        let list = self.relocations_in(id);
        let is_next = list
            .get(self.next)
            .is_some_and(|relocation| relocation.offset >= place.start)
            && self
                .next
                .checked_sub(1)
                .is_none_or(|last| list[last].offset < place.start);
        let start = if is_next {
            self.next
        } else {
            list.partition_point(|relocation| relocation.offset < place.start)
        };
        self.next = start
            + list[start..]
                .iter()
                .take_while(|relocation| relocation.offset < place.end)
                .count();
        if self.next > start
            && let Some(claimed) = self.claimed.get_mut(&id)
        {
            claimed[start..self.next].fill(true);
        }
        &list[start..self.next]
    }

    /// Counts a field, if it holds an address, with the relocations that lie in it.
    pub fn count_address(
        &mut self,
        id: SectionId,
        place: Range<usize>,
        kind: FieldKind,
        all: &[Relocation],
    ) {
        if kind.is_address() {
            let field = AddressField {
                section: id,
                place,
                kind,
                unit: self.unit,
            };
            self.addresses
                .count(self.file, self.relocations, field, all);
        }
    }

    /// Reports the relocations that no field has claimed, in a section whose fields are all known.
    pub fn report_unclaimed(&mut self, id: SectionId) {
        let mut index = 0;
        for group in self
            .relocations_in(id)
            .chunk_by(|a, b| a.offset == b.offset)
        {
            if !self.claimed[&id][index]
                && let Some(relocation) = placing_relocation(group)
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
