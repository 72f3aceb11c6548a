//! What the lookup tables share: a length before each (DWARF 5 §7.2.2), and offsets of units.

use gimli::Format;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::contributions::{self, BadLength};
use opdwarf_dwarf::tables::value::Value;
use opdwarf_dwarf::{Cursor, DecodeError, Slice};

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
    let is_blank = !section.is_empty() && section.iter().all(|&byte| byte == 0);
    let cause = "its unit_length is 0, and the section holds only zeros";
    let blank = is_blank.then(|| Err((0, cause.to_owned())));
    blank.into_iter().chain(
        contributions::contributions(section).map(move |table| match table {
            Ok(table) => Ok(Contribution {
                start: table.start,
                format: table.format,
                body: section.range(table.body.offset()..table.end()),
            }),
            Err(bad) => Err((bad.start, explain(bad))),
        }),
    )
}

fn explain(bad: BadLength) -> String {
    match (bad.overrun, bad.cause) {
        (Some((length, available)), _) => {
            format!(
                "its unit_length is {length:#x}, but only {available:#x} bytes of the section follow"
            )
        }
        (None, DecodeError::Truncated) => "the section ends inside its unit_length".into(),
        (None, _) => "its unit_length is a reserved value".into(),
    }
}

/// The index of the unit whose header starts at this offset of `.debug_info`.
pub fn unit_at(units: &Units<'_>, offset: u64) -> Option<usize> {
    let offset = usize::try_from(offset).ok()?;
    let index = units.index_at(offset)?;
    (units.start(index).1 == offset).then_some(index)
}

/// Whether it has a link to a supplementary file, even one that leads nowhere.
pub fn names_supplementary(units: &Units<'_>) -> bool {
    units.supplementary_name().is_some() || units.bad_supplementary_link().is_some()
}

/// Reads a value from the start of `input`, and moves past it.
pub fn read_value<'a>(
    form: gimli::DwForm,
    input: &mut Slice<'a>,
    encoding: gimli::Encoding,
) -> gimli::Result<Value<'a>> {
    let mut cursor = Cursor::at(*input, 0);
    let value = Value::read_field(form, &mut cursor, encoding).map_err(|cause| match cause {
        DecodeError::UnknownForm(form) => gimli::Error::UnknownForm(form),
        DecodeError::Truncated => gimli::Error::UnexpectedEof(gimli::Reader::offset_id(input)),
        _ => gimli::Error::BadUnsignedLeb128,
    })?;
    *input = input.range_from(cursor.offset()..);
    Ok(value)
}
