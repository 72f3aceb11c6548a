//! The headers of Common Information Entries and Frame Description Entries (§6.4.1).

use std::ops::Range;

use gimli::{DwEhPe, Encoding, Format};

use super::section::{FrameError, FrameSection, read_pointer_encoding};
use crate::cursor::{Cursor, Field, address_mask};
use crate::damage::DecodeError;
use crate::tables::contributions::{BadLength, Contribution, contributions};

/// The fields with which both a CIE and an FDE start.
#[derive(Clone, Debug)]
pub struct FrameEntry {
    /// All its bytes, including the initial length.
    pub place: Range<usize>,
    /// The format that the initial length selects.
    pub format: Format,
    /// The `CIE_id` or `CIE_pointer` as it is stored.
    pub id: Field,
    /// For an FDE, the offset in the section at which its CIE should start. `None` for a CIE.
    pub cie_offset: Option<u64>,
}

/// An entry that cannot be told to be a CIE or an FDE.
#[derive(Clone, Copy, Debug)]
pub enum BadEntry {
    /// The initial length cannot be trusted, so no later entry can be found.
    Length(BadLength),
    /// The length leaves no room for the `CIE_id` or `CIE_pointer`.
    TooShort {
        /// The offset of the initial length.
        start: usize,
        /// The value of the initial length.
        length: usize,
    },
}

impl BadEntry {
    /// The offset of its initial length.
    pub fn start(&self) -> usize {
        match *self {
            Self::Length(BadLength { start, .. }) | Self::TooShort { start, .. } => start,
        }
    }

    /// The cause as for any other item.
    pub fn cause(&self) -> DecodeError {
        match self {
            Self::Length(bad_length) => bad_length.cause,
            Self::TooShort { .. } => DecodeError::Truncated,
        }
    }
}

/// A Common Information Entry.
#[derive(Clone, Debug)]
pub struct Cie<'a> {
    /// The format of its initial length.
    pub format: Format,
    /// 1 to 4, of which 2 was never defined (§7.24).
    pub version: u8,
    /// The augmentation string, without its NUL.
    pub augmentation: &'a [u8],
    /// Before version 4, this is the section's.
    pub address_size: u8,
    /// The size of the segment selector before each code address. It is 0 before version 4.
    pub segment_selector_size: u8,
    /// The unit of the instructions that advance the location.
    pub code_alignment_factor: Field,
    /// The unit of factored offsets. It is signed.
    pub data_alignment_factor: Field,
    /// The column that holds the return address.
    pub return_address_register: Field,
    /// How its FDEs store code addresses, from the augmentation `R`.
    pub pointer_encoding: DwEhPe,
    /// The bytes of the initial instructions, with any padding.
    pub instructions: Range<usize>,
}

impl Cie<'_> {
    /// The encoding of the expressions in it and in its FDEs.
    pub fn encoding(&self) -> Encoding {
        Encoding {
            address_size: self.address_size,
            format: self.format,
            // Expressions belong to no unit here, so they follow the latest standard.
            version: 5,
        }
    }

    /// Whether it and its FDEs have augmentation data after a length.
    fn has_augmentation_data(&self) -> bool {
        self.augmentation.starts_with(b"z")
    }
}

/// A Frame Description Entry.
#[derive(Clone, Debug)]
pub struct Fde {
    /// The first address as it is stored, after any segment selector.
    pub initial_location: Field,
    /// The size of the code as it is stored.
    pub address_range: Field,
    /// The code that it describes. `None` where a linker has cleared a PC-relative address.
    pub addresses: Option<Range<u64>>,
    /// The bytes of the instructions, with any padding.
    pub instructions: Range<usize>,
}

impl<'a> FrameSection<'a> {
    /// Every entry. A length of 0, which ends an `.eh_frame` and pads a `.debug_frame`, is skipped.
    pub fn entries(&self) -> impl Iterator<Item = Result<FrameEntry, BadEntry>> + use<'a> {
        let section = self.clone();
        let has_body = |entry: &Result<Contribution<'_>, BadLength>| {
            !entry.is_ok_and(|entry| entry.body.is_empty())
        };
        (contributions(self.bytes).filter(has_body))
            .map(move |entry| section.read_id(entry.map_err(BadEntry::Length)?))
    }

    /// The entry whose initial length is at `offset`.
    pub fn entry_at(&self, offset: usize) -> Result<FrameEntry, BadEntry> {
        self.read_id(Contribution::read(self.bytes, offset).map_err(BadEntry::Length)?)
    }

    fn read_id(&self, entry: Contribution<'a>) -> Result<FrameEntry, BadEntry> {
        let Contribution {
            start,
            format,
            mut body,
        } = entry;
        let length = body.rest().len();
        // In `.eh_frame` the id has 4 bytes in both formats, and counts back from itself.
        let size = if self.is_eh_frame() {
            4
        } else {
            format.word_size()
        };
        let id = body.field(|body| body.read_unsigned(size));
        let id = id.map_err(|_| BadEntry::TooShort { start, length })?;
        let cie_offset = if self.is_eh_frame() {
            (id.value != 0).then(|| (id.place.start as u64).wrapping_sub(id.value))
        } else {
            (id.value != address_mask(size)).then_some(id.value)
        };
        Ok(FrameEntry {
            place: start..entry.end(),
            format,
            id,
            cie_offset,
        })
    }

    fn after_id(&self, entry: &FrameEntry) -> Cursor<'a> {
        Cursor::new(self.bytes, entry.id.place.end..entry.place.end)
    }

    /// Reads the header of an entry that is a CIE.
    pub fn cie(&self, entry: &FrameEntry) -> Result<Cie<'a>, FrameError> {
        let mut cursor = self.after_id(entry);
        let version = cursor.read_u8()?;
        if !(1..=4).contains(&version) {
            return Err(DecodeError::UnknownVersion(version.into()).into());
        }
        let augmentation = cursor.read_string()?;
        match augmentation {
            // GCC 2 put the address of its exception table here.
            b"eh" => cursor.skip(self.address_size.into())?,
            // Arm's compiler changed the meaning of offsets, but not the layout.
            [] | [b'z', ..] | b"S" | b"armcc" | b"armcc+" => {}
            // LLVM's extensions for heterogeneous debugging name themselves, and add no field.
            _ if augmentation.starts_with(b"[llvm:") => {}
            _ => return Err(unknown_augmentation(augmentation)),
        }
        let (address_size, segment_selector_size) = match version {
            4 => (cursor.read_u8()?, cursor.read_u8()?),
            _ => (self.address_size, 0),
        };
        if !(1..=8).contains(&address_size) {
            return Err(DecodeError::AddressSize(address_size).into());
        }
        let mut cie = Cie {
            format: entry.format,
            version,
            augmentation,
            address_size,
            segment_selector_size,
            code_alignment_factor: cursor.field(Cursor::read_uleb128)?,
            data_alignment_factor: cursor.field(|cursor| Ok(cursor.read_sleb128()? as u64))?,
            return_address_register: cursor.field(|cursor| match version {
                1 => cursor.read_unsigned(1),
                _ => cursor.read_uleb128(),
            })?,
            pointer_encoding: gimli::DW_EH_PE_absptr,
            instructions: cursor.offset()..cursor.end(),
        };
        if cie.has_augmentation_data() {
            let length = cursor.read_uleb128()?;
            self.read_augmentation_data(&mut cie, cursor.split(length)?)?;
            cie.instructions.start = cursor.offset();
        }
        Ok(cie)
    }

    /// Reads the fields that the letters after a `z` announce.
    fn read_augmentation_data(
        &self,
        cie: &mut Cie<'a>,
        mut data: Cursor<'a>,
    ) -> Result<(), FrameError> {
        let letters = &cie.augmentation[1..];
        for (index, letter) in letters.iter().enumerate() {
            match letter {
                b'R' => {
                    let omitted = FrameError::InvalidPointerEncoding(gimli::DW_EH_PE_omit.0);
                    cie.pointer_encoding = read_pointer_encoding(&mut data)?.ok_or(omitted)?;
                }
                // The encoding of the FDEs' pointers to language-specific data.
                b'L' => _ = read_pointer_encoding(&mut data)?,
                // The personality routine.
                b'P' => {
                    if let Some(encoding) = read_pointer_encoding(&mut data)? {
                        self.read_encoded(&mut data, encoding, cie.address_size)?;
                    }
                }
                // A signal frame, and AArch64's B key and tagged stack. None has data.
                b'S' | b'B' | b'G' => {}
                // The length skips an unknown letter's data, unless the FDEs' encoding comes after it.
                _ if letters[index..].contains(&b'R') => {
                    return Err(unknown_augmentation(cie.augmentation));
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// Reads the header of an entry that is an FDE of `cie`.
    pub fn fde(&self, entry: &FrameEntry, cie: &Cie<'_>) -> Result<Fde, FrameError> {
        let mut cursor = self.after_id(entry);
        let (initial_location, start) = self.read_location(&mut cursor, cie)?;
        let size_encoding = cie.pointer_encoding.format();
        let address_range = self.read_encoded(&mut cursor, size_encoding, cie.address_size)?;
        if cie.has_augmentation_data() {
            let length = cursor.read_uleb128()?;
            cursor.split(length)?;
        }
        let size = address_range.value & address_mask(cie.address_size);
        Ok(Fde {
            initial_location,
            address_range,
            addresses: start.map(|start| start..start.saturating_add(size)),
            instructions: cursor.offset()..cursor.end(),
        })
    }

    /// Reads an `initial_location` or the operand of `DW_CFA_set_loc`, as stored and as an address.
    pub(super) fn read_location(
        &self,
        cursor: &mut Cursor<'_>,
        cie: &Cie<'_>,
    ) -> Result<(Field, Option<u64>), FrameError> {
        cursor.skip(cie.segment_selector_size.into())?;
        let pointer = self.read_encoded(cursor, cie.pointer_encoding, cie.address_size)?;
        let address = self.code_address(&pointer, cie.pointer_encoding, cie.address_size)?;
        Ok((pointer, address))
    }
}

fn unknown_augmentation(augmentation: &[u8]) -> FrameError {
    FrameError::UnknownAugmentation(String::from_utf8_lossy(augmentation).into())
}
