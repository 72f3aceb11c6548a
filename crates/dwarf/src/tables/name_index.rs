//! The name indexes of `.debug_names` (§6.1.1.4, §7.19).

use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, Format};

use super::contributions::Contribution;
use super::field_array::FieldArray;
use super::value::Value;
use crate::cursor::Cursor;
use crate::damage::DecodeError;

/// One name index, split into the parts that its header counts.
#[derive(Clone, Copy)]
pub struct NameIndex<'a> {
    /// The offset of the header.
    pub start: usize,
    /// 5 or 6.
    pub version: u16,
    /// The size of the index's offsets.
    pub format: Format,
    /// The augmentation string, with its padding.
    pub augmentation: &'a [u8],
    /// The offsets of compilation units in `.debug_info`.
    pub compile_units: FieldArray<'a>,
    /// The offsets of the type units that are in the same file.
    pub local_type_units: FieldArray<'a>,
    /// The signatures of the type units that are in split files.
    pub foreign_type_units: FieldArray<'a>,
    /// The number of each bucket's first name, counting from 1. Empty if there is no hash table.
    pub buckets: FieldArray<'a>,
    /// The hash of each name. Empty if there is no hash table.
    pub hashes: FieldArray<'a>,
    /// The offset of each name in `.debug_str`.
    pub string_offsets: FieldArray<'a>,
    /// The offset in the entry pool of each name's series of entries.
    pub entry_offsets: FieldArray<'a>,
    /// The abbreviations table, for [`NameAbbreviation::read`].
    pub abbreviations: Cursor<'a>,
    /// The entry pool, for [`read_entry`](Self::read_entry).
    pub entry_pool: Cursor<'a>,
}

/// Why the parts of a name index cannot be found. It displays as a clause about the index.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NameIndexError {
    /// The initial length leaves no room for the rest of the header.
    #[error("it ends inside its header")]
    HeaderTruncated,
    /// The layout of this version is not known.
    #[error("its version is {0}, not 5 or 6")]
    Version(u16),
    /// Clang's version 6 has the header of DWARF 5. The draft's has `str_format` in place of half of
    /// the padding, and two more fields.
    #[error("it has the longer header of the DWARF 6 draft, which is not read")]
    DraftHeader,
    /// The reserved field is not 0.
    #[error("the padding after its version is {0:#x}, not 0")]
    Padding(u16),
    /// A count in the header makes a part run past the end of the index.
    #[error("its header gives its {part} {size:#x} bytes, but only {available:#x} are left")]
    PartTruncated {
        /// The part's name, such as "buckets".
        part: &'static str,
        /// The size that the header gives it.
        size: u64,
        /// The bytes from its start to the end of the index.
        available: usize,
    },
}

/// The layout of some entries of a name index (§6.1.1.4.7).
#[derive(Clone, Debug)]
pub struct NameAbbreviation {
    /// Where it starts in the section.
    pub offset: usize,
    /// The number by which entries name it.
    pub code: u64,
    /// The tag of the DIEs that its entries stand for.
    pub tag: DwTag,
    /// The attributes of each entry, in order.
    pub attributes: Vec<(DwIdx, DwForm)>,
}

/// One entry of the pool, which stands for a DIE (§6.1.1.4.8). Vendors' attributes and the type hash
/// are not kept, but lie within `place`.
#[derive(Clone, Debug)]
pub struct NameEntry {
    /// The entry's bytes in the section.
    pub place: Range<usize>,
    /// The DIE's tag.
    pub tag: DwTag,
    /// An index into the list of compilation units.
    pub compile_unit: Option<u64>,
    /// An index into the local type units, which the foreign ones continue.
    pub type_unit: Option<u64>,
    /// The DIE's offset in its unit, unless `die_offset_is_absolute`.
    pub die_offset: Option<u64>,
    /// `die_offset` has `DW_FORM_ref_addr`, as gdb writes it, and counts from the section's start.
    pub die_offset_is_absolute: bool,
    /// The offset in the pool of the parent's entry. None if the parent is not indexed.
    pub parent: Option<u64>,
    /// `parent` is a constant, which table 6.1 describes as an index into the name table instead.
    pub parent_is_constant: bool,
}

impl<'a> NameIndex<'a> {
    /// Reads the header, and finds the other parts.
    pub fn read(contribution: Contribution<'a>) -> Result<Self, NameIndexError> {
        let mut cursor = contribution.body;
        let truncated = |_| NameIndexError::HeaderTruncated;
        let version = cursor.read_u16().map_err(truncated)?;
        if !matches!(version, 5 | 6) {
            return Err(NameIndexError::Version(version));
        }
        if version == 6 && matches!(cursor.rest(), [1..=0xff, 0, ..]) {
            return Err(NameIndexError::DraftHeader);
        }
        if let padding @ 1.. = cursor.read_u16().map_err(truncated)? {
            return Err(NameIndexError::Padding(padding));
        }
        let mut read_count = || cursor.read_u32().map(u64::from).map_err(truncated);
        let (compile_units, local_types, foreign_types) =
            (read_count()?, read_count()?, read_count()?);
        let (buckets, names) = (read_count()?, read_count()?);
        let (abbreviations_size, augmentation_size) = (read_count()?, read_count()?);

        let read_part = |cursor: &mut Cursor<'a>, part, size| {
            let available = cursor.rest().len();
            cursor.split(size).or(Err(NameIndexError::PartTruncated {
                part,
                size,
                available,
            }))
        };
        // LLVM's reader rounds the size up where the producer has not.
        let augmentation_size = augmentation_size.next_multiple_of(4);
        let augmentation = read_part(&mut cursor, "augmentation string", augmentation_size)?;
        let mut read_array = |part, count: u64, size: u8| {
            let bytes = read_part(&mut cursor, part, count * u64::from(size));
            bytes.map(|bytes| FieldArray::new(bytes, size))
        };
        let offset_size = contribution.format.word_size();
        Ok(Self {
            start: contribution.start,
            version,
            format: contribution.format,
            augmentation: augmentation.rest(),
            compile_units: read_array("list of compilation units", compile_units, offset_size)?,
            local_type_units: read_array("list of local type units", local_types, offset_size)?,
            foreign_type_units: read_array("list of foreign type units", foreign_types, 8)?,
            buckets: read_array("buckets", buckets, 4)?,
            hashes: read_array("hashes", if buckets == 0 { 0 } else { names }, 4)?,
            string_offsets: read_array("string offsets", names, offset_size)?,
            entry_offsets: read_array("entry offsets", names, offset_size)?,
            abbreviations: read_part(&mut cursor, "abbreviations table", abbreviations_size)?,
            entry_pool: cursor,
        })
    }

    /// Whether its names are those of §6.1.1.1. An augmentation string can announce other rules,
    /// as gdb's does: it respells C++ and Ada names, and leaves out what is local.
    pub fn has_standard_names(&self) -> bool {
        self.augmentation.is_empty() || self.augmentation.starts_with(b"LLVM")
    }

    /// A cursor at this offset from the start of the entry pool, if the pool has a byte there.
    pub fn entries_at(&self, entry_offset: u64) -> Option<Cursor<'a>> {
        let mut cursor = self.entry_pool;
        cursor.split(entry_offset).ok()?;
        (!cursor.is_empty()).then_some(cursor)
    }

    /// Reads the entry at the cursor. None for the code 0, which ends a name's series.
    pub fn read_entry<'t>(
        &self,
        cursor: &mut Cursor<'a>,
        abbreviation_with_code: impl FnOnce(u64) -> Option<&'t NameAbbreviation>,
    ) -> Result<Option<NameEntry>, DecodeError> {
        let start = cursor.offset();
        let code = cursor.read_uleb128()?;
        if code == 0 {
            return Ok(None);
        }
        let abbreviation =
            abbreviation_with_code(code).ok_or(DecodeError::UnknownAbbreviation(code))?;
        let mut entry = NameEntry {
            place: start..start,
            tag: abbreviation.tag,
            compile_unit: None,
            type_unit: None,
            die_offset: None,
            die_offset_is_absolute: false,
            parent: None,
            parent_is_constant: false,
        };
        for &(name, form) in &abbreviation.attributes {
            let value = self.read_value(form, cursor)?;
            match name {
                DW_IDX_compile_unit => entry.compile_unit = Some(value.number),
                DW_IDX_type_unit => entry.type_unit = Some(value.number),
                DW_IDX_die_offset => {
                    entry.die_offset = Some(value.number);
                    entry.die_offset_is_absolute = form == DW_FORM_ref_addr;
                }
                // LLVM writes a flag to say that the parent is not indexed.
                DW_IDX_parent if form != DW_FORM_flag_present => {
                    entry.parent = Some(value.number);
                    entry.parent_is_constant = value.integer().is_some();
                }
                _ => {}
            }
        }
        entry.place.end = cursor.offset();
        Ok(Some(entry))
    }

    /// Whether an entry's attribute in this form can be read.
    pub fn can_read_form(&self, form: DwForm) -> bool {
        let result = self.read_value(form, &mut self.entry_pool.moved_to(usize::MAX));
        !matches!(result, Err(DecodeError::UnknownForm(_)))
    }

    fn read_value(&self, form: DwForm, cursor: &mut Cursor<'a>) -> Result<Value<'a>, DecodeError> {
        // An index has no address size, and its abbreviations hold no constants.
        if matches!(form, DW_FORM_addr | DW_FORM_implicit_const) {
            return Err(DecodeError::UnknownForm(form));
        }
        let encoding = Encoding {
            format: self.format,
            version: 5,
            address_size: 0,
        };
        Value::read_field(form, cursor, encoding)
    }
}

impl NameAbbreviation {
    /// Reads the abbreviation at the cursor. None for the code 0, which ends the table.
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Option<Self>, DecodeError> {
        let offset = cursor.offset();
        let code = cursor.read_uleb128()?;
        if code == 0 {
            return Ok(None);
        }
        let mut abbreviation = Self {
            offset,
            code,
            tag: DwTag(cursor.read_uleb128_u16()?),
            attributes: Vec::new(),
        };
        loop {
            match (cursor.read_uleb128_u16()?, cursor.read_uleb128_u16()?) {
                (0, 0) => return Ok(Some(abbreviation)),
                (name, form) => abbreviation.attributes.push((DwIdx(name), DwForm(form))),
            }
        }
    }

    /// Whether its entries have this attribute.
    pub fn has(&self, name: DwIdx) -> bool {
        self.attributes.iter().any(|&(other, _)| other == name)
    }
}
