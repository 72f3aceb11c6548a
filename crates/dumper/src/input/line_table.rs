//! A line table's header, with the strings of its directories and files (§6.2.4).

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::line_header::{EntryFormat, LineHeader, PathList};
use opdwarf_dwarf::tables::operands::Operand;

use super::address::SectionOffset;
use super::dies::fits_in_model;
use super::file::Input;

/// A line table whose header a model can state.
pub struct LineTable<'f> {
    /// Its section's index in `RawFile::debug`.
    pub section: usize,
    /// The header, with the address size of the table's unit in place of its own.
    pub header: LineHeader<'f>,
    /// The name and value of each header field that the model must override.
    pub unusual_fields: Vec<(&'static str, u8)>,
    pub directories: PathTable<'f>,
    pub files: PathTable<'f>,
    /// For each file name, the position in `files` that the producer gives it.
    positions_by_name: HashMap<&'f [u8], usize>,
}

/// The directories or the files of a line table.
pub struct PathTable<'f> {
    pub format: Vec<(DwLnct, DwForm)>,
    /// Each entry's fields, in the order of `format`.
    pub entries: Vec<Vec<PathField<'f>>>,
}

/// One field of a directory or a file.
pub enum PathField<'f> {
    /// A string, and where it lies.
    Text(&'f [u8], SectionOffset),
    /// A block or an MD5 digest.
    Bytes(&'f [u8]),
    Number(Operand),
    /// The bytes of a value in a proposal's form that is like no standard one.
    Opaque(Range<usize>),
}

impl<'f> PathTable<'f> {
    fn field(&self, position: usize, wanted: DwLnct) -> Option<&PathField<'f>> {
        let column = self
            .format
            .iter()
            .position(|(content, _)| *content == wanted)?;
        Some(&self.entries.get(position)?[column])
    }

    fn path(&self, position: usize) -> Option<&'f [u8]> {
        match self.field(position, DW_LNCT_path)? {
            PathField::Text(path, _) => Some(path),
            _ => None,
        }
    }
}

impl<'f> LineTable<'f> {
    /// Reads the table at this offset, for a unit with addresses of this size.
    pub fn read(
        input: &Input<'f>,
        (section, start): SectionOffset,
        address_size: u8,
    ) -> Option<Self> {
        let mut header = LineHeader::read(
            input.slice(section),
            start,
            address_size,
            Some(&input.extensions),
        )
        .ok()?;
        let stored_size = std::mem::replace(&mut header.encoding.address_size, address_size);
        let mut unusual_fields = Vec::new();
        if stored_size != address_size {
            unusual_fields.push(("address_size", stored_size));
        }
        if header.segment_selector_size != 0 {
            unusual_fields.push(("segment_selector_size", header.segment_selector_size));
        }
        if header.default_is_stmt > 1 {
            unusual_fields.push(("default_is_stmt", header.default_is_stmt));
        }
        let directories = read_paths(input, section, &header.directories, header.encoding)?;
        let files = read_paths(input, section, &header.files, header.encoding)?;

        // The producer takes the first file with a name, but DWARF 5's file 0 only as a last resort.
        let skipped = usize::from(header.encoding.version >= 5);
        let mut positions_by_name = HashMap::new();
        for position in (skipped..files.entries.len()).chain([0]) {
            if let Some(name) = files.path(position) {
                positions_by_name.entry(name).or_insert(position);
            }
        }
        Some(Self {
            section,
            header,
            unusual_fields,
            directories,
            files,
            positions_by_name,
        })
    }

    /// Where the strings of its directories and files lie.
    pub fn string_offsets(&self) -> impl Iterator<Item = SectionOffset> {
        let entries = self.directories.entries.iter().chain(&self.files.entries);
        entries.flatten().filter_map(|field| match field {
            PathField::Text(_, offset) => Some(*offset),
            _ => None,
        })
    }

    /// The name of the file with this index, without its directory.
    pub fn file_name(&self, index: u64) -> Option<&'f [u8]> {
        self.files.path(self.header.position(index)?)
    }

    /// The name of the file with this index, if a model that gives the name gets that index back.
    pub fn unambiguous_file_name(&self, index: u64) -> Option<&'f [u8]> {
        let name = self.file_name(index)?;
        (self.positions_by_name.get(name).copied() == self.header.position(index)).then_some(name)
    }

    /// The file's name with its directory, unless that is the compilation directory.
    pub fn file_path(&self, index: u64) -> Option<Vec<u8>> {
        let name = self.file_name(index)?;
        let directory = self
            .files
            .field(self.header.position(index)?, DW_LNCT_directory_index);
        if let Some(PathField::Number(directory)) = directory
            && directory.value > 0
            && !name.starts_with(b"/")
            && let Some(directory) = self
                .directories
                .path(self.header.position(directory.value as u64)?)
        {
            return Some([directory, name].join(&b'/'));
        }
        Some(name.to_vec())
    }
}

/// None if a model cannot state the list, or a string of it is missing.
fn read_paths<'f>(
    input: &Input<'f>,
    section: usize,
    list: &PathList<'f>,
    encoding: Encoding,
) -> Option<PathTable<'f>> {
    let format: Vec<_> = list
        .format
        .iter()
        .map(|pair| (pair.content, pair.stored_form))
        .collect();
    // In a model the format is a mapping, so it cannot repeat a content type.
    let mut seen = HashSet::new();
    let can_state = |pair: &EntryFormat| {
        pair.content.0 != u16::MAX && seen.insert(pair.content) && is_path_form(pair.form)
    };
    if !list.format.iter().all(can_state) || (encoding.version >= 5 && list.has_padded_format()) {
        return None;
    }
    let read_field = |(operand, pair): (Operand, &EntryFormat)| {
        let text = |offset: SectionOffset| Some(PathField::Text(input.string(offset)?, offset));
        let text_in = |id, is_split| text((input.section(id, is_split)?, operand.value as usize));
        match pair.form {
            DW_FORM_null => Some(PathField::Opaque(operand.place)),
            DW_FORM_string => text((section, operand.place.start)),
            DW_FORM_strp => text_in(SectionId::DebugStr, input.is_dwo(section)),
            DW_FORM_line_strp => text_in(SectionId::DebugLineStr, false),
            DW_FORM_block if operand.padded_size().is_some() => None,
            DW_FORM_block | DW_FORM_data16 => {
                Some(PathField::Bytes(&input.bytes(section)[operand.place]))
            }
            _ => fits_in_model(&operand).then_some(PathField::Number(operand)),
        }
    };
    let read_entry = |position| {
        let fields = list.operands(position, encoding).zip(&list.format);
        fields.map(read_field).collect::<Option<Vec<_>>>()
    };
    let entries = (0..list.len()).map(read_entry).collect::<Option<_>>()?;
    Some(PathTable { format, entries })
}

/// Whether a model can give a directory or a file a field in this form.
fn is_path_form(form: DwForm) -> bool {
    matches!(
        form,
        DW_FORM_null
            | DW_FORM_string
            | DW_FORM_strp
            | DW_FORM_line_strp
            | DW_FORM_udata
            | DW_FORM_data1
            | DW_FORM_data2
            | DW_FORM_data4
            | DW_FORM_data8
            | DW_FORM_data16
            | DW_FORM_block
    )
}
