//! Single attributes that a DIE has itself or through its origins (§2.13.2, §3.3.8).

use gimli::DwAt;

use super::die::Die;
use super::unit::Unit;
use super::units::Units;

impl<'u, 'a> Die<'u, 'a> {
    /// Whether the flag is set in the first DIE along the chain of origins that has it.
    pub fn inherits_flag(self, units: &'u Units<'a>, name: DwAt) -> bool {
        self.inherited(units, name)
            .is_some_and(|(_, value)| value.flag() == Some(true))
    }

    /// The `DW_AT_name` of this DIE or of an origin, unless it is empty. Unlike a linkage name, it is
    /// what the source calls the entity.
    pub fn source_name(self, units: &'u Units<'a>) -> Option<String> {
        let (die, value) = self.inherited(units, gimli::DW_AT_name)?;
        let name = die.unit.string(value)?;
        (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned())
    }
}

impl Unit<'_> {
    /// Whether Clang compiled the unit. None if it names no producer.
    pub fn is_from_clang(&self) -> Option<bool> {
        Some(self.producer()?.contains("clang"))
    }
}
