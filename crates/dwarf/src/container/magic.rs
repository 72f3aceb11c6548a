//! Tells a file's format from its first bytes.

use super::error::{Error, ErrorKind};
use super::format::Container;

/// Enough of a file's first bytes for [`container_of`].
pub(super) const START_SIZE: u64 = 1024;

/// The format of a file that starts with these bytes. A universal file has none of its own.
pub(super) fn container_of(start: &[u8]) -> Option<Container> {
    match start {
        [0x7f, b'E', b'L', b'F', ..] => Some(Container::Elf),
        [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => {
            Some(Container::MachO)
        }
        [0, b'a', b's', b'm', ..] => Some(Container::Wasm),
        _ if is_pe_image(start) || is_coff_object(start) => Some(Container::Coff),
        _ => None,
    }
}

/// Whether this is a universal Mach-O file. A Java class has the same magic number, but in place
/// of the count of slices it has a version of 45 or more.
pub(super) fn is_universal(start: &[u8]) -> bool {
    matches!(start, [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, 0..45, ..])
}

/// An image starts with an MS-DOS header, whose last field locates the PE signature.
fn is_pe_image(start: &[u8]) -> bool {
    let field = start.get(0x3c..).and_then(<[u8]>::first_chunk);
    let Some(offset) = field.map(|field| u32::from_le_bytes(*field) as usize) else {
        return false;
    };
    let signature = start.get(offset..).and_then(<[u8]>::first_chunk);
    start.starts_with(b"MZ") && signature.map_or(offset < 1 << 16, |found| found == b"PE\0\0")
}

/// An object has no magic number. It starts with its machine and has no optional header, or else
/// it has the header of `/bigobj`.
fn is_coff_object(start: &[u8]) -> bool {
    match object::FileKind::parse(start) {
        Ok(object::FileKind::Coff) => start.get(16..18) == Some(&[0, 0]),
        Ok(object::FileKind::CoffBig) => true,
        _ => false,
    }
}

/// The error for a file of no known format.
pub(super) fn unknown_format() -> Error {
    let message = "not an ELF file, nor Mach-O, PE, COFF or Wasm";
    Error::new(ErrorKind::NotElf, message)
}
