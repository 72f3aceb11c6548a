//! The operations' text that `dwgen` stores, in the format that `docs/program-model.md` gives.

use std::ops::Range;

use super::units::Units;
use crate::container::{DebugFile, Error, ErrorKind};
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

const SECTION: &str = ".debug_op_text";
const VERSION: u8 = 1;

/// The contents of `.debug_op_text`.
#[derive(Default)]
pub struct OpText {
    bytes: Vec<u8>,
    /// Sorted by address.
    bundles: Vec<RecordedBundle>,
}

/// A bundle whose bounds the section records.
pub struct RecordedBundle {
    /// Its addresses.
    pub code: Range<u64>,
    /// How many operations it has.
    pub operations: u8,
    /// Where its first string starts.
    strings: usize,
}

impl OpText {
    /// The name of the section.
    pub const SECTION: &str = SECTION;

    /// Reads the section of the file that holds these units. A file without one has no bundles.
    pub fn read(units: &Units<'_>) -> Result<Self, Error> {
        let damaged = |cause: String| {
            Error::new(
                ErrorKind::Damaged,
                format!("{SECTION} cannot be read: {cause}"),
            )
        };
        let Some(bytes) = units.file.relocated_section(SECTION).map_err(damaged)? else {
            return Ok(Self::default());
        };
        let mut input = Cursor::at(Slice::new(&bytes, units.endian()), 0);
        let mut bundles = Vec::new();
        while let Some(&version) = input.rest().first() {
            let offset = input.offset();
            if version != VERSION {
                return Err(damaged(format!(
                    "its entry at {offset:#x} has version {version}, not {VERSION}"
                )));
            }
            let entry = read_entry(&mut input, units.file);
            bundles.extend(entry.map_err(|_| {
                damaged(format!(
                    "its entry at {offset:#x} is malformed or cut short"
                ))
            })?);
        }
        bundles.sort_by_key(|bundle| bundle.code.start);
        // A linker that folds identical functions may leave the entry of each.
        bundles.dedup_by_key(|bundle| bundle.code.start);
        Ok(Self { bytes, bundles })
    }

    /// The bundles that hold some of this code.
    pub fn within(&self, code: Range<u64>) -> &[RecordedBundle] {
        let before_end = &self.bundles[..self
            .bundles
            .partition_point(|bundle| bundle.code.start < code.end)];
        &before_end[before_end.partition_point(|bundle| bundle.code.end <= code.start)..]
    }

    /// The text of each of a bundle's operations, where it has one.
    pub fn texts(&self, bundle: &RecordedBundle) -> impl Iterator<Item = Option<String>> {
        let strings = self.bytes[bundle.strings..].split(|&byte| byte == 0);
        strings
            .take(bundle.operations.into())
            .map(|text| (!text.is_empty()).then(|| String::from_utf8_lossy(text).into_owned()))
    }
}

/// Reads the bundles of one entry. There are none for code that the linker dropped.
fn read_entry(
    input: &mut Cursor<'_>,
    file: &DebugFile,
) -> Result<Vec<RecordedBundle>, DecodeError> {
    let (_version, address_size) = (input.read_u8()?, input.read_u8()?);
    let first = input.read_unsigned(address_size)?;
    let (mut address, mut bundles) = (first, Vec::new());
    for _ in 0..input.read_uleb128()? {
        let code = address..address.saturating_add(input.read_uleb128()?);
        let (operations, strings) = (input.read_u8()?, input.offset());
        for _ in 0..operations {
            input.read_string()?;
        }
        address = code.end;
        bundles.push(RecordedBundle {
            code,
            operations,
            strings,
        });
    }
    let is_dropped = file.layout().is_discarded(first, address_size);
    Ok(if is_dropped { Vec::new() } else { bundles })
}
