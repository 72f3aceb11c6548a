//! The units or tables of a section, each of which starts with its own length (§7.2.2, §7.4).

use gimli::Format;

use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// One unit or table, found from its initial length alone.
#[derive(Clone, Copy)]
pub struct Contribution<'a> {
    /// The offset of the initial length.
    pub start: usize,
    /// The format that the initial length selects.
    pub format: Format,
    /// What follows the initial length, up to the contribution's end.
    pub body: Cursor<'a>,
}

/// An initial length that cannot be trusted, so that nothing after it can be found.
#[derive(Clone, Copy, Debug)]
pub struct BadLength {
    /// The offset of the initial length.
    pub start: usize,
    /// `Truncated` or `ReservedLength`.
    pub cause: DecodeError,
    /// Where the length runs past the section: that length, and how many bytes follow it.
    pub overrun: Option<(u64, usize)>,
}

impl<'a> Contribution<'a> {
    /// Reads the initial length at `start`.
    pub fn read(section: Slice<'a>, start: usize) -> Result<Self, BadLength> {
        let bad_length = |cause, overrun| BadLength {
            start,
            cause,
            overrun,
        };
        let mut cursor = Cursor::at(section, start);
        let initial_length = cursor.read_initial_length();
        let (length, format) = initial_length.map_err(|cause| bad_length(cause, None))?;
        let overrun = Some((length, cursor.rest().len()));
        let body = cursor.split(length);
        Ok(Self {
            start,
            format,
            body: body.map_err(|cause| bad_length(cause, overrun))?,
        })
    }

    /// The offset past its last byte.
    pub fn end(&self) -> usize {
        self.body.end()
    }
}

/// Every contribution to a section. It skips lengths of 0, which are a linker's padding, and ends
/// after a bad length.
pub fn contributions(
    section: Slice<'_>,
) -> impl Iterator<Item = Result<Contribution<'_>, BadLength>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let zeros = section[offset..].iter().position(|&byte| byte != 0)?;
        let contribution = Contribution::read(section, offset + zeros / 4 * 4);
        offset = contribution.map_or(section.len(), |contribution| contribution.end());
        Some(contribution)
    })
}
