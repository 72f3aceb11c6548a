//! The operations' text that `dwgen` stores, in the format that `docs/program-model.md` gives.

use std::ops::Range;

use gimli::Reader;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::container::{DebugFile, Error, ErrorKind};

const SECTION: &str = ".debug_op_text";
const VERSION: u8 = 1;

#[derive(Default)]
pub struct OpText {
    bytes: Vec<u8>,
    /// By address.
    bundles: Vec<Recorded>,
}

pub struct Recorded {
    pub code: Range<u64>,
    pub operations: u8,
    /// Where its first string starts.
    strings: usize,
}

impl OpText {
    pub fn read(units: &opdwarf_dwarf::meaning::Units<'_>) -> Result<Self, Error> {
        let damaged = |cause: String| {
            Error::new(
                ErrorKind::Damaged,
                format!("{SECTION} cannot be read: {cause}"),
            )
        };
        let Some(bytes) = units.file.relocated_section(SECTION).map_err(damaged)? else {
            return Ok(Self::default());
        };
        let (mut input, mut bundles) = (Slice::new(&bytes, units.endian()), Vec::new());
        while !input.is_empty() {
            let offset = bytes.len() - input.len();
            if input[0] != VERSION {
                return Err(damaged(format!(
                    "its entry at {offset:#x} has version {}, not {VERSION}",
                    input[0]
                )));
            }
            let entry = read_entry(&mut input, bytes.len(), units.file);
            bundles.extend(entry.map_err(|_| {
                damaged(format!(
                    "its entry at {offset:#x} is malformed or cut short"
                ))
            })?);
        }
        bundles.sort_by_key(|bundle| bundle.code.start);
        Ok(Self { bytes, bundles })
    }

    /// Those that hold some of this code.
    pub fn within(&self, code: Range<u64>) -> &[Recorded] {
        let before_end =
            &self.bundles[..self.bundles.partition_point(|it| it.code.start < code.end)];
        &before_end[before_end.partition_point(|it| it.code.end <= code.start)..]
    }

    pub fn texts(&self, bundle: &Recorded) -> impl Iterator<Item = Option<String>> {
        let strings = self.bytes[bundle.strings..].split(|&byte| byte == 0);
        strings
            .take(bundle.operations.into())
            .map(|text| (!text.is_empty()).then(|| String::from_utf8_lossy(text).into_owned()))
    }
}

/// Empty for code that the linker dropped.
fn read_entry(
    input: &mut Slice<'_>,
    section_size: usize,
    file: &DebugFile,
) -> gimli::Result<Vec<Recorded>> {
    let (_version, address_size) = (input.read_u8()?, input.read_u8()?);
    let first = input.read_address(address_size)?;
    let (mut address, mut bundles) = (first, Vec::new());
    for _ in 0..input.read_uleb128()? {
        let code = address..address.saturating_add(input.read_uleb128()?);
        let (operations, strings) = (input.read_u8()?, section_size - input.len());
        (0..operations).try_for_each(|_| input.read_null_terminated_slice().map(drop))?;
        address = code.end;
        bundles.push(Recorded {
            code,
            operations,
            strings,
        });
    }
    let is_dropped = file.layout().is_discarded(first, address_size);
    Ok(if is_dropped { Vec::new() } else { bundles })
}
