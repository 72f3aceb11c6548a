//! The header of a line number program, with its directories and files (§6.2.4).

use std::ops::Range;
use std::sync::Arc;

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_codes::{Extensions, HeaderField};

use super::contributions::Contribution;
use super::operands::{Instructions, Operand};
use super::value::Value;
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// A line table's header, with its fields as they are stored. Offsets count from the section's start.
#[derive(Clone)]
pub struct LineHeader<'a> {
    /// The section that holds the table.
    pub section: Slice<'a>,
    /// The offset of the header.
    pub start: usize,
    /// The table's version, format and address size. Before DWARF 5 the size is the unit's.
    pub encoding: Encoding,
    /// 0 before DWARF 5. No opcode holds a segment selector, so it does not affect the decoding.
    pub segment_selector_size: u8,
    /// The bytes between this field and the first opcode.
    pub header_length: usize,
    /// The unit in which opcodes advance the address.
    pub minimum_instruction_length: u8,
    /// The number of slots in a VLIW bundle. 1 before DWARF 4, which lacks the field.
    pub maximum_operations_per_instruction: u8,
    /// The initial value of `is_stmt`, which is true unless this is 0.
    pub default_is_stmt: u8,
    /// The least that a special opcode adds to the line.
    pub line_base: i8,
    /// How many line advances the special opcodes have.
    pub line_range: u8,
    /// The first special opcode.
    pub opcode_base: u8,
    /// The number of operands of each standard opcode, from opcode 1 on.
    pub standard_opcode_lengths: &'a [u8],
    /// The include directories.
    pub directories: PathList<'a>,
    /// The file names.
    pub files: PathList<'a>,
    /// The opcodes, from where `header_length` says that they start to the end of the table.
    pub program: Range<usize>,
}

/// One pair of `directory_entry_format` or `file_name_entry_format`.
#[derive(Clone, Debug)]
pub struct EntryFormat {
    /// The pair's bytes. Empty before DWARF 5, where the format is implied.
    pub place: Range<usize>,
    /// What the field holds. A code that does not fit is `u16::MAX`.
    pub content: DwLnct,
    /// As [`Value::form`], except that it may be `DW_FORM_indirect`.
    pub form: DwForm,
    /// The code that the pair has, which differs from `form` for a proposal's form.
    pub stored_form: DwForm,
}

/// The directories or the files of a header. An entry's fields are decoded when asked for.
#[derive(Clone)]
pub struct PathList<'a> {
    /// The list's bytes, with its format and count or its terminator.
    pub place: Range<usize>,
    /// The fields of each entry.
    pub format: Vec<EntryFormat>,
    /// The offset of each entry, and then the offset past the last.
    bounds: Vec<usize>,
    cursor: Cursor<'a>,
    encoding: Encoding,
    /// None unless proposals declare forms.
    pub(super) extensions: Option<Arc<Extensions>>,
}

/// A directory or a file.
#[derive(Clone, Debug)]
pub struct PathEntry<'a> {
    /// The entry's bytes.
    pub place: Range<usize>,
    /// `DW_LNCT_path`, in a string form unless the header is invalid.
    pub path: Option<Value<'a>>,
    /// `DW_LNCT_directory_index`, if it is there and is a constant.
    pub directory_index: Option<u64>,
}

/// The fields of a file before DWARF 5. A directory has only the first (DWARF 4 §6.2.4).
const IMPLIED_FORMAT: [(DwLnct, DwForm); 4] = [
    (DW_LNCT_path, DW_FORM_string),
    (DW_LNCT_directory_index, DW_FORM_udata),
    (DW_LNCT_timestamp, DW_FORM_udata),
    (DW_LNCT_size, DW_FORM_udata),
];

impl<'a> LineHeader<'a> {
    /// Reads the header at `start`, for a unit with addresses of this size. It may have values with
    /// which the program cannot run; [`check`](Self::check) refuses those.
    pub fn read(
        section: Slice<'a>,
        start: usize,
        address_size: u8,
        extensions: Option<&Arc<Extensions>>,
    ) -> Result<Self, DecodeError> {
        let extensions = extensions.filter(|extensions| !extensions.forms.is_empty());
        let table = Contribution::read(section, start).map_err(|bad| bad.cause)?;
        let mut body = table.body;
        let version = body.read_u16()?;
        if !super::unit_header::VERSIONS.contains(&version) {
            return Err(DecodeError::UnknownVersion(version));
        }
        let (address_size, segment_selector_size) = match version {
            5.. => (body.read_u8()?, body.read_u8()?),
            _ => (address_size, 0),
        };
        let encoding = Encoding {
            address_size,
            format: table.format,
            version,
        };
        let header_length = body.read_offset(table.format)?;
        let mut cursor = body.split(header_length as u64)?;
        let minimum_instruction_length = cursor.read_u8()?;
        let maximum_operations_per_instruction = if version >= 4 { cursor.read_u8()? } else { 1 };
        let (default_is_stmt, line_base) = (cursor.read_u8()?, cursor.read_u8()? as i8);
        let (line_range, opcode_base) = (cursor.read_u8()?, cursor.read_u8()?);
        let standard_opcodes = opcode_base.checked_sub(1);
        let standard_opcodes = standard_opcodes.ok_or(DecodeError::ZeroField("opcode_base"))?;
        let standard_opcode_lengths = cursor.split(standard_opcodes.into())?.rest();
        let directories = PathList::read(&mut cursor, encoding, &IMPLIED_FORMAT[..1], extensions)?;
        // The draft ends a format with two zeros. Here they read as no directories, and files with no fields.
        if version == 6 && directories.is_empty() && matches!(cursor.rest(), [0, 1..=0xff, ..]) {
            return Err(DecodeError::Other(
                "it has the format tables of the DWARF 6 draft, which are not read",
            ));
        }
        Ok(Self {
            section,
            start,
            encoding,
            segment_selector_size,
            header_length,
            minimum_instruction_length,
            maximum_operations_per_instruction,
            default_is_stmt,
            line_base,
            line_range,
            opcode_base,
            standard_opcode_lengths,
            directories,
            files: PathList::read(&mut cursor, encoding, &IMPLIED_FORMAT, extensions)?,
            program: body.offset()..body.end(),
        })
    }

    /// Refuses a header with which the program cannot run, or whose entries have no names. A table
    /// with no program only lists files, and needs no parameters for special opcodes.
    pub fn check(self) -> Result<Self, DecodeError> {
        let has_one_path = |list: &PathList<'_>| {
            let paths = list
                .format
                .iter()
                .filter(|field| field.content == DW_LNCT_path);
            list.is_empty() || paths.count() == 1
        };
        if !(1..=8).contains(&self.encoding.address_size) {
            Err(DecodeError::AddressSize(self.encoding.address_size))
        } else if self.minimum_instruction_length == 0 && !self.program.is_empty() {
            Err(DecodeError::ZeroField("minimum_instruction_length"))
        } else if self.maximum_operations_per_instruction == 0 {
            Err(DecodeError::ZeroField("maximum_operations_per_instruction"))
        } else if self.line_range == 0 && !self.program.is_empty() {
            Err(DecodeError::ZeroField("line_range"))
        } else if !has_one_path(&self.directories) || !has_one_path(&self.files) {
            Err(DecodeError::Other(
                "its entry format must have DW_LNCT_path once",
            ))
        } else {
            Ok(self)
        }
    }

    /// The index of the first directory and file that the header lists. Before DWARF 5, directory 0
    /// is the compilation directory and file 0 is no file.
    pub fn first_index(&self) -> u64 {
        (self.encoding.version < 5).into()
    }

    /// The indexes of the files that the header lists.
    pub fn file_indexes(&self) -> Range<u64> {
        self.first_index()..self.first_index() + self.files.len() as u64
    }

    /// The file that rows and DIEs mean by this index, if the header lists it.
    pub fn file(&self, index: u64) -> Option<PathEntry<'a>> {
        self.files.get(self.position(index)?)
    }

    /// The directory that files mean by this index, if the header lists it.
    pub fn directory(&self, index: u64) -> Option<PathEntry<'a>> {
        self.directories.get(self.position(index)?)
    }

    /// The place in its list of the directory or file with this index.
    pub fn position(&self, index: u64) -> Option<usize> {
        index.checked_sub(self.first_index())?.try_into().ok()
    }

    /// The fields that a proposal puts after the file names. None unless they fill the rest of the header.
    pub fn declared_fields(&self, fields: &[HeaderField]) -> Option<Vec<Operand>> {
        let mut rest = Instructions::new(
            self.section,
            self.files.place.end..self.program.start,
            self.encoding,
        );
        rest.header_fields(fields)
            .filter(|_| rest.rest().is_empty())
    }

    /// The offset of `standard_opcode_lengths`.
    pub fn opcode_lengths_offset(&self) -> usize {
        self.directories.place.start - self.standard_opcode_lengths.len()
    }

    /// Reads the operands of a `DW_LNE_define_file` (DWARF 4 §6.2.5.3).
    pub(crate) fn read_defined_file(
        &self,
        cursor: &mut Cursor<'a>,
    ) -> Result<PathEntry<'a>, DecodeError> {
        PathEntry::read(cursor, self.encoding, IMPLIED_FORMAT.into_iter(), None)
    }
}

#[inline(always)]
fn read_field<'a>(
    form: DwForm,
    cursor: &mut Cursor<'a>,
    encoding: Encoding,
    extensions: Option<&Extensions>,
) -> Result<Value<'a>, DecodeError> {
    match extensions {
        Some(extensions) => Value::read_with((DW_AT_null, form), cursor, encoding, extensions),
        None => Value::read((DW_AT_null, form, 0), cursor, encoding),
    }
}

impl<'a> PathEntry<'a> {
    #[inline(always)]
    fn read(
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
        format: impl Iterator<Item = (DwLnct, DwForm)>,
        extensions: Option<&Extensions>,
    ) -> Result<Self, DecodeError> {
        let (start, mut path, mut directory_index) = (cursor.offset(), None, None);
        for (content, form) in format {
            let value = read_field(form, cursor, encoding, extensions)?;
            match content {
                DW_LNCT_path => path = Some(value),
                DW_LNCT_directory_index => directory_index = value.unsigned(),
                _ => {}
            }
        }
        Ok(Self {
            place: start..cursor.offset(),
            path,
            directory_index,
        })
    }
}

impl<'a> PathList<'a> {
    fn read(
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
        implied: &[(DwLnct, DwForm)],
        extensions: Option<&Arc<Extensions>>,
    ) -> Result<Self, DecodeError> {
        let (start, mut format, mut count) = (cursor.offset(), Vec::new(), None);
        if encoding.version >= 5 {
            for _ in 0..cursor.read_u8()? {
                let start = cursor.offset();
                let content = DwLnct(cursor.read_uleb128()?.try_into().unwrap_or(u16::MAX));
                let stored_form = DwForm(cursor.read_uleb128_u16()?);
                let declared =
                    extensions.and_then(|extensions| extensions.forms.get(&stored_form.0));
                let place = start..cursor.offset();
                format.push(EntryFormat {
                    place,
                    content,
                    form: declared.map_or(stored_form, |declared| declared.standard_form()),
                    stored_form,
                });
            }
            count = Some(cursor.read_uleb128()?);
        } else {
            format.extend(implied.iter().map(|&(content, form)| EntryFormat {
                place: start..start,
                content,
                form,
                stored_form: form,
            }));
        }
        let mut bounds = vec![cursor.offset()];
        let is_finished = |entries: usize, cursor: &Cursor<'_>| match count {
            Some(count) => entries as u64 == count,
            None => cursor.rest().first() == Some(&0),
        };
        while !is_finished(bounds.len() - 1, cursor) {
            for field in &format {
                match extensions {
                    Some(extensions) => {
                        _ = read_field(field.stored_form, cursor, encoding, Some(extensions))?
                    }
                    None => Value::skip(field.form, cursor, encoding)?,
                }
            }
            // Otherwise a few bytes could claim more entries than memory holds.
            if bounds.last() == Some(&cursor.offset()) {
                return Err(DecodeError::Other(
                    "its entry format gives an entry no bytes",
                ));
            }
            bounds.push(cursor.offset());
        }
        cursor.skip(count.is_none().into())?;
        Ok(Self {
            place: start..cursor.offset(),
            format,
            bounds,
            cursor: *cursor,
            encoding,
            extensions: extensions.cloned(),
        })
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether the list has no entry.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entry at this place in the list, counting from 0 in every version.
    #[inline]
    pub fn get(&self, position: usize) -> Option<PathEntry<'a>> {
        let format = self
            .format
            .iter()
            .map(|field| (field.content, field.stored_form));
        PathEntry::read(
            &mut self.cursor_at(position)?,
            self.encoding,
            format,
            self.extensions.as_deref(),
        )
        .ok()
    }

    /// Every entry, in order.
    pub fn iter(&self) -> impl Iterator<Item = PathEntry<'a>> {
        (0..self.len()).filter_map(|position| self.get(position))
    }

    /// Every field of one entry, in the order of `format`.
    pub fn fields(&self, position: usize) -> impl Iterator<Item = Value<'a>> {
        let mut cursor = self.cursor_at(position);
        let fields = self.format.iter();
        fields.map_while(move |field| {
            read_field(
                field.stored_form,
                cursor.as_mut()?,
                self.encoding,
                self.extensions.as_deref(),
            )
            .ok()
        })
    }

    #[inline]
    fn cursor_at(&self, position: usize) -> Option<Cursor<'a>> {
        (position < self.len()).then(|| self.cursor.moved_to(self.bounds[position]))
    }
}
