//! `.eh_frame_hdr`, the sorted table in which an unwinder finds an address's FDE (the Linux Standard
//! Base, "The .eh_frame_hdr section").

use gimli::SectionId;
use gimli::constants::*;

use super::section::{FrameError, FrameSection, read_pointer_encoding};
use crate::cursor::{Cursor, Field, Slice, address_mask};
use crate::damage::DecodeError;

/// The contents of `.eh_frame_hdr`, with each pointer as an address.
pub struct SearchTable {
    /// The address of `.eh_frame`. None if it is omitted.
    pub eh_frame_ptr: Option<Field>,
    /// The entries in their stored order. None if there is no table, and unwinders read `.eh_frame`.
    pub entries: Option<Vec<SearchEntry>>,
}

/// One entry of a [`SearchTable`].
pub struct SearchEntry {
    /// The first address of the code.
    pub initial_location: Field,
    /// The address of the code's FDE.
    pub fde_address: Field,
}

impl SearchTable {
    /// Reads the section, which is loaded at `address`.
    pub fn read(bytes: Slice<'_>, address: u64, address_size: u8) -> Result<Self, FrameError> {
        let section = FrameSection {
            id: SectionId::EhFrameHdr,
            bytes,
            address,
            address_size,
            has_isa_bit: false,
            extensions: None,
        };
        let pointer = |cursor: &mut Cursor<'_>, encoding: DwEhPe| {
            let mut field = section.read_encoded(cursor, encoding, address_size)?;
            let base = match encoding.application() {
                _ if encoding.is_indirect() => return Err(FrameError::RunTimePointer(encoding.0)),
                DW_EH_PE_absptr | DW_EH_PE_aligned => 0,
                DW_EH_PE_pcrel => address.wrapping_add(field.place.start as u64),
                DW_EH_PE_datarel => address,
                _ => return Err(FrameError::RunTimePointer(encoding.0)),
            };
            field.value = base.wrapping_add(field.value) & address_mask(address_size);
            Ok(field)
        };
        let cursor = &mut Cursor::at(bytes, 0);
        let version = cursor.read_u8()?;
        if version != 1 {
            return Err(DecodeError::UnknownVersion(version.into()).into());
        }
        let pointer_encoding = read_pointer_encoding(cursor)?;
        let count_encoding = read_pointer_encoding(cursor)?;
        let table_encoding = read_pointer_encoding(cursor)?;
        let eh_frame_ptr = pointer_encoding.map(|encoding| pointer(cursor, encoding));
        let mut table = Self {
            eh_frame_ptr: eh_frame_ptr.transpose()?,
            entries: None,
        };
        if let (Some(count_encoding), Some(encoding)) = (count_encoding, table_encoding) {
            let entries = table.entries.insert(Vec::new());
            for _ in 0..pointer(cursor, count_encoding)?.value {
                entries.push(SearchEntry {
                    initial_location: pointer(cursor, encoding)?,
                    fde_address: pointer(cursor, encoding)?,
                });
            }
        }
        Ok(table)
    }
}
