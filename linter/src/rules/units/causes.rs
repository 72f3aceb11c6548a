//! Says why a unit does not open, in terms of its fields (DWARF 5 §7.5.1, §7.5.3).

use gimli::{Error, Reader, SectionId};
use opdwarf_reader::internal::{Damage, Units};

use crate::rules::abbreviations::table::Table;

/// The same damage with a more exact place and cause, where one can be told.
pub fn explain(units: &Units<'_>, index: usize, damage: &Damage) -> Damage {
    let (offset, message) = match (damage.section, units.header(index)) {
        (_, Err(error)) => (damage.offset, header(units, index, error)),
        (SectionId::DebugAbbrev, Ok(_)) if !units.is_split() => {
            abbreviations(units, damage.offset).unwrap_or((damage.offset, None))
        }
        (_, Ok(header)) => (
            damage.offset,
            match damage.cause {
                Some(
                    Error::NoEntryAtGivenOffset(_)
                    | Error::MissingUnitDie
                    | Error::OffsetOutOfBounds(_),
                ) => Some("the unit holds no DIE".to_owned()),
                Some(Error::InvalidAbbreviationCode(code)) => Some(format!(
                    "the unit's first DIE has the abbreviation code {code}, which is not in the table that its header names, at .debug_abbrev+{:#x}",
                    header.debug_abbrev_offset().0
                )),
                _ => None,
            },
        ),
    };
    Damage {
        offset,
        message: message.unwrap_or_else(|| damage.message.clone()),
        ..damage.clone()
    }
}

fn header(units: &Units<'_>, index: usize, error: Error) -> Option<String> {
    let (section, offset) = units.start(index);
    let mut input = units.section(section);
    input.skip(offset).ok()?;
    Some(match (input.read_initial_length(), error) {
        (Ok((length, _)), _) if length > input.len() => format!(
            "the unit's length is {length:#x}, and only {:#x} bytes of {} follow",
            input.len(),
            section.name()
        ),
        (Ok((length, _)), Error::UnexpectedEof(_)) => {
            format!("the unit's length of {length} has no room for its header")
        }
        (_, Error::UnknownReservedLength(length)) => {
            format!("the unit's length is the reserved value {length:#x}")
        }
        (_, Error::UnknownVersion(version)) => {
            format!("the unit's version is {version}, not 2 to 5")
        }
        (_, Error::UnknownUnitType(kind)) => format!(
            "the unit's type {:#x} is unknown, and so is the rest of its header",
            kind.0
        ),
        (_, Error::UnsupportedAddressSize(size)) => {
            format!("the unit's address size is {size}, not 1, 2, 4 or 8")
        }
        _ => return None,
    })
}

fn abbreviations(units: &Units<'_>, start: usize) -> Option<(usize, Option<String>)> {
    let section = units.section(SectionId::DebugAbbrev);
    if start >= section.len() {
        let message = format!(
            "a unit's abbreviations are to start at {start:#x}, and .debug_abbrev has {:#x} bytes",
            section.len()
        );
        return Some((start, Some(message)));
    }
    let (offset, cause) = Table::read(section, start).fault?;
    Some((
        offset,
        Some(format!("the abbreviation cannot be read: {cause}")),
    ))
}
