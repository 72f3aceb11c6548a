//! What a variable's or a type's DIE says itself or through its origins (DWARF 5 §2.13.2, §3.3.8).

use gimli::DwAt;
use opdwarf_dwarf::meaning::{Die, Unit, Units};
use opdwarf_dwarf::tables::value::Value;

/// Whether the first DIE along the chain of origins that has this flag has it set.
pub fn has_flag<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>, name: DwAt) -> bool {
    die.inherited(units, name)
        .is_some_and(|(_, value)| value.flag() == Some(true))
}

/// `DW_AT_name`, which unlike a linkage name is what the source calls it.
pub fn name<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>) -> Option<String> {
    let (die, value) = die.inherited(units, gimli::DW_AT_name)?;
    text(die, value).filter(|name| !name.is_empty())
}

/// The text of one of a DIE's values.
pub fn text<'a>(die: Die<'_, 'a>, value: Value<'a>) -> Option<String> {
    Some(String::from_utf8_lossy(die.unit.string(value)?).into_owned())
}

/// Whether Clang compiled the unit. None if it names no producer.
pub fn is_clangs(unit: &Unit<'_>) -> Option<bool> {
    Some(unit.producer()?.contains("clang"))
}
