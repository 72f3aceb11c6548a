//! A line header's directories and files, with the place of each (DWARF 5 §6.2.4).

use std::ops::Range;

use gimli::constants::*;
use gimli::{AttributeSpecification, Encoding, Reader};
use opdwarf_reader::internal::Slice;

use crate::rules::strings::pools::Pool;
use crate::tree::Value;

/// One pair of an entry format.
pub struct Field {
    pub place: Range<usize>,
    pub content: DwLnct,
    pub form: DwForm,
}

pub struct PathEntry {
    pub place: Range<usize>,
    /// Where its name is, if that is given as an offset.
    pub string: Option<(Pool, u64)>,
    pub directory: Option<u64>,
}

#[derive(Default)]
pub struct PathList {
    /// Empty before DWARF 5.
    pub format: Vec<Field>,
    pub entries: Vec<PathEntry>,
}

pub struct Paths {
    pub directories: PathList,
    pub files: PathList,
    /// Just past the files.
    pub end: usize,
}

struct Cursor<'a> {
    input: Slice<'a>,
    /// The offset at which `input` ends.
    end: usize,
    encoding: Encoding,
}

impl Paths {
    /// `place` is the rest of a header that gimli has read, so each entry has a path and a size.
    pub fn parse(
        section: Slice<'_>,
        place: Range<usize>,
        encoding: Encoding,
    ) -> gimli::Result<Self> {
        let mut cursor = Cursor {
            end: place.end,
            input: section.range(place),
            encoding,
        };
        let (directories, files) = match encoding.version {
            5.. => (cursor.described()?, cursor.described()?),
            _ => (cursor.terminated(false)?, cursor.terminated(true)?),
        };
        Ok(Self {
            directories,
            files,
            end: cursor.offset(),
        })
    }
}

impl Cursor<'_> {
    fn offset(&self) -> usize {
        self.end - self.input.len()
    }

    fn described(&mut self) -> gimli::Result<PathList> {
        let mut list = PathList::default();
        for _ in 0..self.input.read_u8()? {
            let start = self.offset();
            let content = DwLnct(self.input.read_uleb128()?.try_into().unwrap_or(u16::MAX));
            let form = DwForm(self.input.read_uleb128_u16()?);
            let place = start..self.offset();
            list.format.push(Field {
                place,
                content,
                form,
            });
        }
        for _ in 0..self.input.read_uleb128()? {
            let (start, mut string, mut directory) = (self.offset(), None, None);
            for field in &list.format {
                let spec = AttributeSpecification::new(DW_AT_null, field.form, None);
                let value = Value::read(&spec, &mut self.input, self.end, self.encoding)?;
                match field.content {
                    DW_LNCT_path => string = Pool::of(value.form).zip(Some(value.number)),
                    DW_LNCT_directory_index => directory = value.unsigned(),
                    _ => {}
                }
            }
            let place = start..self.offset();
            list.entries.push(PathEntry {
                place,
                string,
                directory,
            });
        }
        Ok(list)
    }

    /// DWARF 4 §6.2.4
    fn terminated(&mut self, are_files: bool) -> gimli::Result<PathList> {
        let mut list = PathList::default();
        loop {
            let start = self.offset();
            if self.input.read_null_terminated_slice()?.is_empty() {
                return Ok(list);
            }
            let mut directory = None;
            if are_files {
                directory = Some(self.input.read_uleb128()?);
                // Its time and its size.
                self.input.skip_leb128()?;
                self.input.skip_leb128()?;
            }
            list.entries.push(PathEntry {
                place: start..self.offset(),
                string: None,
                directory,
            });
        }
    }
}
