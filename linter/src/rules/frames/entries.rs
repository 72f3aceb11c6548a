//! The headers of CIEs and FDEs (DWARF 5 §6.4.1, and the Linux Standard Base for `.eh_frame`).
//!
//! gimli's parser refuses a whole entry without saying which field is at fault.

use std::ops::Range;

use gimli::{DwEhPe, Format, Reader, SectionId};
use opdwarf_dwarf::{Slice, address_mask};
use opdwarf_vocabulary::Operations;

use super::faults::Fault;
use super::{cfi_entry_malformed, cie_augmentation_unknown, cie_version_unknown};

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub id: SectionId,
    pub bytes: Slice<'a>,
    /// What PC-relative pointers count from.
    pub address: u64,
    /// For CIEs that do not state it.
    pub address_size: u8,
    /// An address's low bit says Thumb, where it comes from a function's symbol.
    pub is_arm: bool,
    /// Those of expressions.
    pub operations: &'a Operations,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub offset: usize,
    /// With its length field.
    pub size: usize,
    pub format: Format,
    /// Where an FDE says that its CIE is.
    pub cie: Option<u64>,
    /// What follows the `CIE_id` or `CIE_pointer`.
    pub rest: Slice<'a>,
}

#[derive(Clone, Copy)]
pub struct Cie<'a> {
    pub format: Format,
    pub address_size: u8,
    pub segment_size: u8,
    pub code_alignment: u64,
    pub encoding: DwEhPe,
    /// Its FDEs have augmentation data, after a length.
    pub has_data: bool,
    pub instructions: Slice<'a>,
}

/// Why an entry is not read.
pub enum Unread {
    Fault(Fault),
    /// It is legal, but needs a base address that only the running program has.
    Unsupported,
}

impl From<gimli::Error> for Unread {
    fn from(error: gimli::Error) -> Self {
        malformed(match error {
            gimli::Error::UnexpectedEof(_) => "ends inside its header".to_owned(),
            _ => format!("has an invalid header: {error}"),
        })
    }
}

fn malformed(predicate: String) -> Unread {
    Unread::Fault(Fault::new(&cfi_entry_malformed::RULE, predicate))
}

impl<'a> Table<'a> {
    pub fn is_eh(&self) -> bool {
        self.id == SectionId::EhFrame
    }

    pub fn offset(&self, input: Slice<'a>) -> usize {
        input.offset_from(self.bytes)
    }

    /// The entries before any damage, and the offset and cause of that.
    pub fn entries(&self) -> (Vec<Entry<'a>>, Option<(usize, String)>) {
        let (mut input, mut entries) = (self.bytes, Vec::new());
        while input.iter().take(4).any(|&byte| byte != 0) || input.len() >= 4 {
            let offset = self.offset(input);
            match self.entry(&mut input) {
                Ok(entry) => entries.extend(entry),
                Err(cause) => return (entries, Some((offset, cause))),
            }
        }
        (entries, None)
    }

    /// None for a length of 0, which ends an `.eh_frame` and pads a `.debug_frame`.
    fn entry(&self, input: &mut Slice<'a>) -> Result<Option<Entry<'a>>, String> {
        let offset = self.offset(*input);
        let (length, format) = input
            .read_initial_length()
            .map_err(|_| "has a length that is cut short or reserved")?;
        if length == 0 {
            return Ok(None);
        }
        let (left, place) = (input.len(), self.offset(*input) as u64);
        let mut rest = input
            .split(length)
            .map_err(|_| format!("has the length {length:#x}, but only {left:#x} bytes follow"))?;
        let id_size = if self.is_eh() { 4 } else { format.word_size() };
        let id = rest
            .read_uint(id_size.into())
            .map_err(|_| format!("has the length {length}, too short for a CIE or an FDE"))?;
        Ok(Some(Entry {
            offset,
            size: self.offset(*input) - offset,
            format,
            cie: match self.is_eh() {
                true => (id != 0).then(|| place.wrapping_sub(id)),
                false => (id != address_mask(id_size)).then_some(id),
            },
            rest,
        }))
    }

    pub fn cie(&self, entry: &Entry<'a>) -> Result<Cie<'a>, Unread> {
        let mut input = entry.rest;
        let version = input.read_u8()?;
        if !matches!(version, 1 | 3 | 4) {
            let predicate = format!("has version {version}, and the only ones are 1, 3 and 4");
            return Err(Unread::Fault(Fault::new(
                &cie_version_unknown::RULE,
                predicate,
            )));
        }
        let augmentation = input.read_null_terminated_slice()?.slice();
        let unknown = || {
            let text = String::from_utf8_lossy(augmentation);
            let predicate = format!("has the unknown augmentation `{text}`");
            Unread::Fault(Fault::new(&cie_augmentation_unknown::RULE, predicate))
        };
        match augmentation {
            // GCC 2 put the address of its exception table here.
            b"eh" => input.skip(self.address_size.into())?,
            // Arm's compiler changed the meaning of offsets, but not the layout.
            [] | [b'z', ..] | b"S" | b"armcc" | b"armcc+" => {}
            // LLVM's extensions for heterogeneous debugging name themselves, and add no field.
            _ if augmentation.starts_with(b"[llvm:") => {}
            _ => return Err(unknown()),
        }
        let (address_size, segment_size) = match version {
            4 => (input.read_u8()?, input.read_u8()?),
            _ => (self.address_size, 0),
        };
        if !(1..=8).contains(&address_size) {
            return Err(malformed(format!("has the address size {address_size}")));
        }
        let code_alignment = input.read_uleb128()?;
        input.read_sleb128()?;
        match version {
            1 => input.skip(1)?,
            _ => input.skip_leb128()?,
        }
        let mut cie = Cie {
            format: entry.format,
            address_size,
            segment_size,
            code_alignment,
            encoding: gimli::DW_EH_PE_absptr,
            has_data: augmentation.starts_with(b"z"),
            instructions: input,
        };
        if let [b'z', letters @ ..] = augmentation {
            let mut data = counted(&mut cie.instructions)?;
            for (place, letter) in letters.iter().enumerate() {
                match letter {
                    b'R' => cie.encoding = encoding(data.read_u8()?, false)?,
                    b'L' => _ = encoding(data.read_u8()?, true)?,
                    b'P' => {
                        let encoding = encoding(data.read_u8()?, true)?;
                        self.stored(&mut data, encoding, address_size)?;
                    }
                    // A signal frame, and AArch64's B key and tagged stack.
                    b'S' | b'B' | b'G' => {}
                    // The length skips the rest, unless that says how to read addresses.
                    _ if letters[place..].contains(&b'R') => return Err(unknown()),
                    _ => break,
                }
            }
        }
        Ok(cie)
    }

    /// Its addresses, or None where the linker has cleared them, and its instructions.
    pub fn fde(
        &self,
        entry: &Entry<'a>,
        cie: &Cie<'a>,
    ) -> Result<(Option<Range<u64>>, Slice<'a>), Unread> {
        let mut input = entry.rest;
        let start = self.pointer(&mut input, cie)?;
        let size = self.stored(&mut input, cie.encoding.format(), cie.address_size)?;
        if cie.has_data {
            counted(&mut input)?;
        }
        let size = size & address_mask(cie.address_size);
        Ok((start.map(|start| start..start.saturating_add(size)), input))
    }

    /// None for a PC-relative 0, which unwinders take for no address.
    pub fn pointer(&self, input: &mut Slice<'a>, cie: &Cie<'a>) -> Result<Option<u64>, Unread> {
        input.skip(cie.segment_size.into())?;
        let place = self.address.wrapping_add(self.offset(*input) as u64);
        let value = self.stored(input, cie.encoding, cie.address_size)?;
        let address = match cie.encoding.application() {
            _ if cie.encoding.is_indirect() => return Err(Unread::Unsupported),
            gimli::DW_EH_PE_absptr | gimli::DW_EH_PE_aligned => Some(value),
            gimli::DW_EH_PE_pcrel => (value != 0).then(|| place.wrapping_add(value)),
            _ => return Err(Unread::Unsupported),
        };
        let mask = address_mask(cie.address_size) & !u64::from(self.is_arm);
        Ok(address.map(|address| address & mask))
    }

    fn stored(&self, input: &mut Slice<'a>, encoding: DwEhPe, size: u8) -> gimli::Result<u64> {
        if encoding.is_absent() {
            return Ok(0);
        }
        if encoding.application() == gimli::DW_EH_PE_aligned {
            let offset = self.offset(*input);
            input.skip(offset.next_multiple_of(size.into()) - offset)?;
        }
        Ok(match encoding.format() {
            gimli::DW_EH_PE_uleb128 => input.read_uleb128()?,
            gimli::DW_EH_PE_sleb128 => input.read_sleb128()? as u64,
            gimli::DW_EH_PE_udata2 => input.read_u16()?.into(),
            gimli::DW_EH_PE_sdata2 => input.read_i16()? as u64,
            gimli::DW_EH_PE_udata4 => input.read_u32()?.into(),
            gimli::DW_EH_PE_sdata4 => input.read_i32()? as u64,
            gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => input.read_u64()?,
            _ => input.read_uint(size.into())?,
        })
    }
}

fn encoding(byte: u8, may_be_absent: bool) -> Result<DwEhPe, Unread> {
    let encoding = DwEhPe(byte);
    // gimli lacks DW_EH_PE_signed, a signed number of the address size.
    let is_valid =
        encoding.is_valid_encoding() || byte & 0xf == 8 && DwEhPe(byte & 0xf0).is_valid_encoding();
    match is_valid && (may_be_absent || !encoding.is_absent()) {
        true => Ok(encoding),
        false => Err(malformed(format!(
            "has the invalid pointer encoding {byte:#x}"
        ))),
    }
}

/// The bytes after a ULEB128 length.
pub fn counted<'a>(input: &mut Slice<'a>) -> gimli::Result<Slice<'a>> {
    let length = input.read_uleb128()?;
    input.split(usize::try_from(length).unwrap_or(usize::MAX))
}
