//! What the lookup tables share: a length before each (DWARF 5 §7.2.2), and offsets of units.

use gimli::{Format, Reader, UnitType};
use opdwarf_reader::internal::{Slice, Unit, Units};

pub struct Contribution<'a> {
    pub start: usize,
    pub format: Format,
    /// What follows its length.
    pub body: Slice<'a>,
}

/// The tables of a section. The last is an offset and a cause, if its length cannot be trusted.
pub fn contributions(
    section: Slice<'_>,
) -> impl Iterator<Item = Result<Contribution<'_>, (usize, String)>> {
    let mut rest = section;
    let is_blank = !section.is_empty() && section.iter().all(|&byte| byte == 0);
    let cause = "its unit_length is 0, and the section holds only zeros";
    let blank = is_blank.then(|| Err((0, cause.to_owned())));
    blank.into_iter().chain(std::iter::from_fn(move || {
        // A length of 0 is a linker's padding.
        let zeros = rest.iter().position(|&byte| byte != 0)?;
        rest = rest.range_from(zeros / 4 * 4..);
        let start = rest.offset_from(section);
        let cause = match rest.read_initial_length() {
            Ok((length, format)) => match rest.split(length) {
                Ok(body) => {
                    return Some(Ok(Contribution {
                        start,
                        format,
                        body,
                    }));
                }
                Err(_) => format!(
                    "its unit_length is {length:#x}, but only {:#x} bytes of the section follow",
                    rest.len()
                ),
            },
            Err(gimli::Error::UnexpectedEof(_)) => "the section ends inside its unit_length".into(),
            Err(_) => "its unit_length is a reserved value".into(),
        };
        rest = section.range_from(section.len()..);
        Some(Err((start, cause)))
    }))
}

/// The index of the unit whose header starts at this offset of `.debug_info`.
pub fn unit_at(units: &Units<'_>, offset: u64) -> Option<usize> {
    let offset = usize::try_from(offset).ok()?;
    let index = units.index_at(offset)?;
    (units.start(index).1 == offset).then_some(index)
}

pub fn is_type_unit(units: &Units<'_>, index: usize) -> bool {
    let kind = units.header(index).map(|header| header.type_());
    matches!(kind, Ok(UnitType::Type { .. } | UnitType::SplitType { .. }))
}

/// Its entries in an index hold offsets in its split unit.
pub fn is_skeleton(unit: &Unit<'_>) -> bool {
    !unit.is_split()
        && (unit.dwo_name.is_some() || matches!(unit.raw.type_(), UnitType::Skeleton(_)))
}

/// Whether it has a link to a supplementary file, even one that leads nowhere.
pub fn names_supplementary(units: &Units<'_>) -> bool {
    units.supplementary_name().is_some() || units.bad_supplementary_link().is_some()
}
