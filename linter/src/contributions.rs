//! What the rules on lookup tables share: the initial length before each table (DWARF 5 §7.2.2), and
//! the offsets by which tables name units.

use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::contributions::{BadLength, Contribution, contributions};
use opdwarf_dwarf::{DecodeError, Slice};

/// The contributions to a section. After a bad `unit_length`, the last item is that contribution's
/// offset and a clause that explains the fault. Zeros are padding, unless the section holds nothing
/// else.
pub fn checked_contributions(
    section: Slice<'_>,
) -> impl Iterator<Item = Result<Contribution<'_>, (usize, String)>> {
    let cause = "its unit_length is 0, and the section holds only zeros";
    let blank = holds_only_zeros(section).then(|| Err((0, cause.to_owned())));
    let tables = contributions(section).map(|table| table.map_err(|bad| (bad.start, explain(bad))));
    blank.into_iter().chain(tables)
}

/// Whether a section has bytes, all of which are 0.
pub fn holds_only_zeros(section: Slice<'_>) -> bool {
    !section.is_empty() && section.iter().all(|&byte| byte == 0)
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

/// Whether the file links to a supplementary file, even if the link is malformed or the file is
/// missing.
pub fn names_supplementary(units: &Units<'_>) -> bool {
    units.supplementary_name().is_some() || units.bad_supplementary_link().is_some()
}
