//! A section of call frame information, and the encoded pointers in it (the Linux Standard Base,
//! "DWARF Exception Header Encoding").

use std::sync::Arc;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_codes::Extensions;

use crate::cursor::{Cursor, Field, Slice, address_mask};
use crate::damage::DecodeError;

/// A signed number of the address size, which gimli has no name for.
const DW_EH_PE_signed: DwEhPe = DwEhPe(0x08);

/// A `.debug_frame` or an `.eh_frame`, with what is needed to read its addresses.
#[derive(Clone)]
pub struct FrameSection<'a> {
    /// `DebugFrame` or `EhFrame`.
    pub id: SectionId,
    /// The contents, after relocation.
    pub bytes: Slice<'a>,
    /// The section's own address, from which PC-relative pointers count.
    pub address: u64,
    /// The address size for CIEs before version 4, which do not state it.
    pub address_size: u8,
    /// Whether the low bit of a code address selects an instruction set, as for Thumb and microMIPS.
    pub has_isa_bit: bool,
    /// What proposals declare, if any are given.
    pub extensions: Option<Arc<Extensions>>,
}

/// Why a CIE, an FDE or an instruction cannot be used. It displays as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    /// A field is cut short, or its value leaves the rest unreadable.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The augmentation may add fields of unknown size.
    #[error("its augmentation `{0}` is unknown")]
    UnknownAugmentation(Arc<str>),
    /// A byte that should be a `DW_EH_PE_*` encoding is none.
    #[error("its pointer encoding {0:#x} is invalid")]
    InvalidPointerEncoding(u8),
    /// An address is legal, but is indirect or counts from a base that only the running program has.
    #[error("its pointer encoding {0:#x} needs the running program")]
    RunTimePointer(u8),
    /// An instruction's operands are unknown, so nothing after it can be read.
    #[error("its instruction {0:#x} is unknown")]
    UnknownInstruction(u8),
    /// A proposal's instruction decodes, and what it does to the rules is not known.
    #[error("it has a proposal's instruction whose effect is unknown")]
    OpaqueInstruction,
    /// `DW_CFA_restore_state` has no `DW_CFA_remember_state` before it.
    #[error("it restores a state when none is remembered")]
    NothingRemembered,
}

impl FrameSection<'_> {
    /// Whether this is `.eh_frame`, whose entries' ids differ from the standard's.
    pub fn is_eh_frame(&self) -> bool {
        self.id == SectionId::EhFrame
    }

    /// Reads an encoded pointer as it is stored, without adding its base.
    pub(super) fn read_encoded(
        &self,
        cursor: &mut Cursor<'_>,
        encoding: DwEhPe,
        address_size: u8,
    ) -> Result<Field, DecodeError> {
        if encoding.application() == DW_EH_PE_aligned {
            let address = self.address.wrapping_add(cursor.offset() as u64);
            let size = u64::from(address_size);
            cursor.skip(((size - address % size) % size) as usize)?;
        }
        let signed = |number: i64| number as u64;
        cursor.field(|cursor| match encoding.format() {
            DW_EH_PE_uleb128 => cursor.read_uleb128(),
            DW_EH_PE_udata2 => cursor.read_unsigned(2),
            DW_EH_PE_udata4 => cursor.read_unsigned(4),
            DW_EH_PE_udata8 | DW_EH_PE_sdata8 => cursor.read_u64(),
            DW_EH_PE_sleb128 => cursor.read_sleb128().map(signed),
            DW_EH_PE_sdata2 => cursor.read_signed(2).map(signed),
            DW_EH_PE_sdata4 => cursor.read_signed(4).map(signed),
            _ => cursor.read_unsigned(address_size),
        })
    }

    /// The code address that a stored pointer stands for. `None` for a PC-relative 0, which linkers
    /// leave for code that they dropped.
    pub(super) fn code_address(
        &self,
        pointer: &Field,
        encoding: DwEhPe,
        address_size: u8,
    ) -> Result<Option<u64>, FrameError> {
        let base = match encoding.application() {
            _ if encoding.is_indirect() => return Err(FrameError::RunTimePointer(encoding.0)),
            DW_EH_PE_absptr | DW_EH_PE_aligned => 0,
            DW_EH_PE_pcrel if pointer.value == 0 => return Ok(None),
            DW_EH_PE_pcrel => self.address.wrapping_add(pointer.place.start as u64),
            _ => return Err(FrameError::RunTimePointer(encoding.0)),
        };
        let mask = address_mask(address_size) & !u64::from(self.has_isa_bit);
        Ok(Some(base.wrapping_add(pointer.value) & mask))
    }
}

/// Reads the byte that says how a pointer is encoded. `None` says that the pointer is omitted.
pub(super) fn read_pointer_encoding(cursor: &mut Cursor<'_>) -> Result<Option<DwEhPe>, FrameError> {
    let encoding = DwEhPe(cursor.read_u8()?);
    let is_valid = if encoding.format() == DW_EH_PE_signed {
        DwEhPe(encoding.0 & !DW_EH_PE_signed.0).is_valid_encoding()
    } else {
        encoding.is_valid_encoding()
    };
    if !is_valid {
        return Err(FrameError::InvalidPointerEncoding(encoding.0));
    }
    Ok((encoding != DW_EH_PE_omit).then_some(encoding))
}
