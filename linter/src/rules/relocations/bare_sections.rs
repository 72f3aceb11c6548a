//! Finds sections in which no address has a relocation.
//!
//! Where relocations carry their addends, such an address holds 0, and so does one of code that
//! `ld -r` dropped. One field cannot tell which it is, but the whole object can.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId::{self, *};
use opdwarf_dwarf::container::raw::{Home, Relocation};

use super::audit::{Audit, Holds, setter};
use super::relocation_missing;

/// What is known of one section's addresses.
#[derive(Default)]
struct Tally {
    /// Some have a relocation, if only one that does nothing.
    has_relocated: bool,
    /// The place and unit of the first that has none.
    first: Option<(Range<usize>, Option<usize>)>,
    count: usize,
    /// One of those is 0, as the start of a dropped function is.
    has_zero: bool,
}

#[derive(Default)]
pub struct Addresses {
    sections: BTreeMap<SectionId, Tally>,
    /// The units describe code that the object has.
    has_live_code: bool,
    /// A linker has emptied the relocation of a code address.
    has_emptied: bool,
}

impl Audit<'_, '_> {
    /// Counts a field, if it holds an address, with the relocations that lie in it.
    pub fn tally(&mut self, id: SectionId, place: Range<usize>, holds: Holds, all: &[Relocation]) {
        if !holds.is_address() {
            return;
        }
        let (addresses, layout) = (&mut self.addresses, self.file.units.layout());
        let tally = addresses.sections.entry(id).or_default();
        tally.has_relocated |= !all.is_empty();
        match setter(all).map(|it| self.relocations.home(it)) {
            // Code with no units may have FDEs.
            Some(Home::Loaded(index)) if !addresses.has_live_code && id != DebugFrame => {
                let section = layout.section(index);
                addresses.has_live_code = section.is_some_and(|it| it.is_code);
            }
            Some(_) => {}
            None if !all.is_empty() => addresses.has_emptied |= holds == Holds::Code,
            // Variables are dropped where code is not, as in the kernel's `.discard` sections.
            None if holds == Holds::Address && matches!(id, DebugInfo | DebugTypes) => {}
            None => {
                tally.has_zero |= self
                    .file
                    .section(id)
                    .get(place.clone())
                    .is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0));
                tally.first.get_or_insert((place, self.unit));
                tally.count += 1;
            }
        }
    }
}

pub fn find(audit: &mut Audit<'_, '_>) {
    let addresses = std::mem::take(&mut audit.addresses);
    let is_mixed = |id| {
        let tally = addresses.sections.get(&id);
        tally.is_some_and(|it| it.has_relocated && it.count > 0)
    };
    // gold removes the relocations of code that it drops, and leaves their addends in the fields.
    let starts_dropped_code = |id| is_mixed(id) && addresses.sections[&id].has_zero;
    if [DebugInfo, DebugLine, DebugAddr]
        .into_iter()
        .any(starts_dropped_code)
    {
        audit.faults.forget_addresses(&relocation_missing::RULE);
    }
    // A list may then be for dropped code alone.
    let has_dropped_code = addresses.has_emptied || is_mixed(DebugInfo) || is_mixed(DebugLine);
    if !addresses.has_live_code || has_dropped_code {
        return;
    }
    for (id, tally) in addresses.sections {
        let Some((place, unit)) = tally.first.filter(|_| !tally.has_relocated) else {
            continue;
        };
        let (rule, name) = (&relocation_missing::RULE, id.name());
        let message = || format!("no address in {name} has a relocation");
        // Fields that hold their addends have shown it already.
        if !audit.faults.spoils(rule, id) {
            audit
                .faults
                .add(rule, (id, place), name, unit, &message)
                .spoils_addresses();
        }
    }
}
