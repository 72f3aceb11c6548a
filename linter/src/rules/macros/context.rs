//! What the rules on macros know of the section that they check.

use gimli::SectionId::{self, DebugMacinfo, DebugMacro};
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_vocabulary::Class;

use super::imports::Imports;
use super::section::MacroSection;
use crate::table_faults::{Fault, Faults};

/// One macro section, and the faults found so far. Its macro units are named by their positions in
/// `section.units`.
pub struct MacroContext<'w, 'a> {
    pub units: &'w Units<'a>,
    pub section: &'w MacroSection<'a>,
    pub imports: &'w Imports,
    /// In a package, where the unit's contribution starts in the whole section. Otherwise 0.
    pub base: usize,
    pub faults: &'w mut Faults,
}

impl<'w, 'a> MacroContext<'w, 'a> {
    /// The compilation unit that leads to a macro unit.
    pub fn owner(&self, unit: usize) -> Option<&'w Unit<'a>> {
        self.units.get(self.imports.reached_by[unit]?).ok()
    }

    /// Adds a fault in a macro unit. Those of one rule in one macro unit make one finding.
    pub fn add(&mut self, unit: usize, fault: Fault) {
        let start = self.base + self.section.units[unit].place.start;
        let fault = fault
            .of_unit(self.imports.reached_by[unit])
            .moved(self.base);
        self.faults.add(self.section.id, start, fault);
    }

    /// Adds a fault that one cause repeats in many macro units, so that all make one finding.
    pub fn add_once(&mut self, unit: usize, fault: Fault) {
        let fault = fault
            .of_unit(self.imports.reached_by[unit])
            .moved(self.base);
        self.faults.add(self.section.id, 0, fault);
    }
}

/// The attributes of a unit that lead to macros, each with its section and its value.
pub fn macro_offsets(unit: &Unit<'_>) -> impl Iterator<Item = (gimli::DwAt, SectionId, u64)> {
    let attributes = [
        (gimli::DW_AT_macros, DebugMacro),
        (gimli::DW_AT_GNU_macros, DebugMacro),
        (gimli::DW_AT_macro_info, DebugMacinfo),
    ];
    let root = unit.root().entry();
    attributes.into_iter().filter_map(move |(name, id)| {
        let value = root?
            .value(name)
            .filter(|value| value.is(Class::Offset, unit.version()))?;
        Some((name, id, value.number))
    })
}
