//! The owners of a view in a unit that has view masks (`spec/view-masks.md`, "Lookup").

use std::collections::BTreeMap;

use opdwarf_dwarf::meaning::{Masks, ScopeId, Scopes, Unit, view_masks};

use crate::units::Claims;
use crate::units::Touching;

/// The scopes that touch one address, each with its view masks.
pub(crate) struct StatedOwners<'a> {
    pc: u64,
    scopes: Vec<(ScopeId, Touching, Masks<'a>)>,
}

impl<'a> StatedOwners<'a> {
    pub fn new(
        unit: &Unit<'a>,
        scopes: &Scopes<'a>,
        pc: u64,
        touching: BTreeMap<ScopeId, Touching>,
    ) -> Self {
        let with_masks = |(id, touching)| (id, touching, view_masks(unit, scopes, id));
        let scopes = touching.into_iter().map(with_masks).collect();
        Self { pc, scopes }
    }

    /// The scopes that own this view of the address.
    pub fn claims(&self, view: usize) -> Claims {
        Claims::among(self.scopes.iter().filter_map(|(id, touching, masks)| {
            let owns = touching.entries.iter().any(|&(index, entry)| match masks {
                Masks::Valid { .. } if entry.begin == self.pc => {
                    (masks.get(index).zip(u8::try_from(view).ok()))
                        .is_some_and(|(mask, view)| mask.contains(view))
                }
                Masks::Valid { .. } | Masks::Absent => self.pc < entry.end,
                // Whatever rewrote the ranges may have joined entries, or dropped empty ones.
                Masks::Stale { .. } | Masks::Malformed(_) => true,
            });
            let is_certain = matches!(masks, Masks::Valid { .. } | Masks::Absent);
            owns.then_some((*id, touching.parent, is_certain))
        }))
    }
}
