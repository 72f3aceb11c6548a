//! Finds sections in which no address has a relocation.
//!
//! Where relocations carry their addends, such an address holds 0, and so does one of code that
//! `ld -r` dropped. One field cannot tell which it is, but the whole object can.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId::{self, *};
use opdwarf_dwarf::container::raw::{Home, Relocation, Relocations};

use super::faults::RelocationFaults;
use super::field_kind::{FieldKind, placing_relocation};
use super::relocation_missing;
use crate::file_context::FileContext;

/// What is known of one section's addresses.
#[derive(Default)]
struct SectionCounts {
    /// Whether some address has a relocation, if only one that does nothing.
    has_relocated: bool,
    /// The place and unit of the first address that has no relocation.
    first: Option<(Range<usize>, Option<usize>)>,
    /// How many have none.
    count: usize,
    /// Whether one that has none is 0, as the start of a dropped function is.
    has_zero: bool,
}

/// A field that holds an address.
pub struct AddressField {
    pub section: SectionId,
    pub place: Range<usize>,
    pub kind: FieldKind,
    pub unit: Option<usize>,
}

/// Which of an object's addresses have relocations.
#[derive(Default)]
pub struct AddressCounts {
    sections: BTreeMap<SectionId, SectionCounts>,
    /// Whether the units describe code that the object has.
    has_live_code: bool,
    /// Whether a linker has replaced the relocation of a code address with one that does nothing.
    has_emptied: bool,
}

impl AddressCounts {
    /// Counts a field. `all` has the relocations that lie in it.
    pub fn count(
        &mut self,
        file: &FileContext<'_, '_>,
        relocations: &Relocations,
        field: AddressField,
        all: &[Relocation],
    ) {
        let (id, kind, layout) = (field.section, field.kind, file.units.layout());
        let counts = self.sections.entry(id).or_default();
        counts.has_relocated |= !all.is_empty();
        match placing_relocation(all).map(|relocation| relocations.home(relocation)) {
            // An FDE does not count, since code that no unit describes can have one.
            Some(Home::Loaded(index)) if !self.has_live_code && id != DebugFrame => {
                let section = layout.section(index);
                self.has_live_code = section.is_some_and(|section| section.is_code);
            }
            Some(_) => {}
            None if !all.is_empty() => self.has_emptied |= kind == FieldKind::CodeAddress,
            // A variable can be dropped from an object that keeps all its code, as in the kernel's `.discard` sections.
            None if kind == FieldKind::Address && matches!(id, DebugInfo | DebugTypes) => {}
            None => {
                counts.has_zero |= file
                    .section(id)
                    .get(field.place.clone())
                    .is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0));
                counts.first.get_or_insert((field.place, field.unit));
                counts.count += 1;
            }
        }
    }
}

/// Adds a fault for each section in which no address has a relocation, and removes the faults that
/// dropped code explains.
pub fn find(addresses: AddressCounts, faults: &mut RelocationFaults) {
    let is_mixed = |id| {
        let counts = addresses.sections.get(&id);
        counts.is_some_and(|counts| counts.has_relocated && counts.count > 0)
    };
    // gold removes the relocations of code that it drops, and leaves their addends in the fields.
    let starts_dropped_code = |id| is_mixed(id) && addresses.sections[&id].has_zero;
    if [DebugInfo, DebugLine, DebugAddr]
        .into_iter()
        .any(starts_dropped_code)
    {
        faults.forget_addresses(&relocation_missing::RULE);
    }
    // If code was dropped, a section of lists may describe only that code, and need no relocation.
    let has_dropped_code = addresses.has_emptied || is_mixed(DebugInfo) || is_mixed(DebugLine);
    if !addresses.has_live_code || has_dropped_code {
        return;
    }
    for (id, counts) in addresses.sections {
        let (Some((place, unit)), false) = (counts.first, counts.has_relocated) else {
            continue;
        };
        let (rule, name) = (&relocation_missing::RULE, id.name());
        let message = || format!("no address in {name} has a relocation");
        // Where fields hold their addends, each has been reported already.
        if !faults.has_wrong_address_in(rule, id) {
            faults
                .add(rule, (id, place), name, unit, &message)
                .mark_wrong_address();
        }
    }
}
