//! The header of one contribution to a table's section (DWARF 5 §7.26 to §7.29).

use gimli::{Format, Reader};
use opdwarf_dwarf::Slice;

use super::kind::Kind;

#[derive(Clone, Copy)]
pub struct Contribution {
    pub start: usize,
    /// Just past the header.
    pub base: usize,
    pub end: usize,
    pub format: Format,
    /// None in `.debug_str_offsets`.
    pub address_size: Option<u8>,
    /// How many entries an index can name.
    pub count: u64,
}

impl Contribution {
    /// The error is a predicate whose subject is the table.
    pub fn parse(kind: Kind, section: Slice<'_>, start: usize) -> Result<Self, String> {
        let mut input = section.range_from(start.min(section.len())..);
        let (length, format) = input.read_initial_length().map_err(|error| match error {
            gimli::Error::UnknownReservedLength(length) => {
                format!("has the reserved length {length:#x}")
            }
            _ => "is cut short in its length".to_owned(),
        })?;
        let left = input.len();
        let mut input = input.split(length).map_err(|_| {
            format!("has the length {length:#x}, but the section has {left:#x} bytes left")
        })?;
        let short = |_| format!("has the length {length:#x}, which is too short for its header");
        let version = input.read_u16().map_err(short)?;
        if version != 5 {
            return Err(format!("has version {version}, not 5"));
        }
        let address_size = if kind == Kind::StringOffsets {
            match input.read_u16().map_err(short)? {
                0 => None,
                padding => return Err(format!("has {padding:#x} in its padding, not 0")),
            }
        } else {
            match input.read_u8_array::<[u8; 2]>().map_err(short)? {
                [size @ (1 | 2 | 4 | 8), 0] => Some(size),
                [size, 0] => return Err(format!("has the address size {size}")),
                [_, size] => return Err(format!("has the segment selector size {size}, not 0")),
            }
        };
        let entry_size = address_size.filter(|_| kind == Kind::Addresses);
        let entry_size = usize::from(entry_size.unwrap_or(format.word_size()));
        let count = if kind.holds_lists() {
            let count = u64::from(input.read_u32().map_err(short)?);
            let room = input.len() / entry_size;
            if count > room as u64 {
                return Err(format!(
                    "has the offset_entry_count {count}, but room for only {room}"
                ));
            }
            count
        } else if input.len().is_multiple_of(entry_size) {
            (input.len() / entry_size) as u64
        } else {
            return Err(format!(
                "has {} bytes of entries, which is no multiple of {entry_size}",
                input.len()
            ));
        };
        let base = start + kind.header_size(format);
        Ok(Self {
            start,
            base,
            end: base + input.len(),
            format,
            address_size,
            count,
        })
    }

    /// The contribution whose header ends at `base`.
    pub fn before(kind: Kind, section: Slice<'_>, base: usize) -> Option<Self> {
        [Format::Dwarf64, Format::Dwarf32]
            .into_iter()
            .filter_map(|format| base.checked_sub(kind.header_size(format)))
            .filter_map(|start| Self::parse(kind, section, start).ok())
            .find(|found| found.base == base)
    }
}
