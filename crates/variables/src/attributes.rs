//! Single attributes of a DIE, its own or its origins' (DWARF 5 §2.13.2, §3.3.8).

use gimli::{AttributeValue, DwAt};
use opdwarf_reader::internal::{Die, Slice, Unit, Units};

pub type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// The first value along the chain of origins, with the DIE that has it.
pub fn inherited<'u, 'a>(
    units: &'u Units<'a>,
    die: Die<'u, 'a>,
    name: DwAt,
) -> Option<(Die<'u, 'a>, AttributeValue<Slice<'a>>)> {
    let mut origins = die.with_origins(units);
    origins.find_map(|(die, entry)| Some((die, entry.attr_value(name)?)))
}

pub fn has_flag<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>, name: DwAt) -> bool {
    inherited(units, die, name).is_some_and(|(_, value)| is_set(value))
}

pub fn has_own_flag(entry: &Entry<'_>, name: DwAt) -> bool {
    entry.attr_value(name).is_some_and(is_set)
}

fn is_set(value: AttributeValue<Slice<'_>>) -> bool {
    value == AttributeValue::Flag(true)
}

/// `DW_AT_name`, which unlike a linkage name is what the source calls it.
pub fn name<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>) -> Option<String> {
    let (die, value) = inherited(units, die, gimli::DW_AT_name)?;
    text(die, value).filter(|name| !name.is_empty())
}

pub fn text<'a>(die: Die<'_, 'a>, value: AttributeValue<Slice<'a>>) -> Option<String> {
    let text = die.unit.dwarf.attr_string(&die.unit.raw, value).ok()?;
    Some(text.to_string_lossy().into_owned())
}

/// Whether Clang compiled the unit. None if it names no producer.
pub fn is_clangs(unit: &Unit<'_>) -> Option<bool> {
    let root = unit.root();
    let producer = root.entry().ok()?.attr_value(gimli::DW_AT_producer)?;
    Some(text(root, producer)?.contains("clang"))
}

pub fn number(entry: &Entry<'_>, name: DwAt) -> Option<u64> {
    entry.attr(name)?.udata_value()
}

/// Only the signed forms are negative: producers use the others for what needs no sign (§7.5.5).
pub fn integer(value: AttributeValue<Slice<'_>>) -> Option<i128> {
    match value {
        AttributeValue::Sdata(value) => Some(value.into()),
        AttributeValue::Data16(value) => Some(value as i128),
        _ => value.udata_value().map(Into::into),
    }
}
