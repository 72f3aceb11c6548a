//! What a file says of its supplementary file: `.debug_sup` (§7.3.6), or dwz's older link.

use super::elf;
use crate::cursor::{Cursor, Slice};

const STANDARD: &str = ".debug_sup";
pub(super) const GNU: &str = ".gnu_debugaltlink";

/// What a file's `.debug_sup` or `.gnu_debugaltlink` says.
pub(crate) struct SupplementaryLink {
    pub(super) section: &'static str,
    /// The supplementary file's name. None in the supplementary file itself.
    pub name: Option<String>,
    /// A checksum, or in GNU's form a build id.
    pub(super) id: Vec<u8>,
}

/// Why a file's `.debug_sup` or `.gnu_debugaltlink` cannot be used.
pub struct BadLink {
    /// The section's name.
    pub section: &'static str,
    /// The offset in the section of the field that is wrong.
    pub offset: usize,
    /// What is wrong with that field.
    pub message: String,
}

/// An offset in the section, and what is wrong there.
type Fault = (usize, String);

impl SupplementaryLink {
    pub fn read(format: &elf::File<'_>) -> Option<Result<Self, BadLink>> {
        let named = |name| Some((name, format.section_named(name)?));
        let (section, header) = named(GNU).or_else(|| named(STANDARD))?;
        let contents = format
            .decompressed(header.index)
            .map_err(|cause| (0, cause));
        let link = contents.and_then(|bytes| match section {
            GNU => Self::gnu(Cursor::at(Slice::new(&bytes, format.endian), 0)),
            _ => Self::standard(Cursor::at(Slice::new(&bytes, format.endian), 0)),
        });
        Some(link.map_err(|(offset, message)| BadLink {
            section,
            offset,
            message,
        }))
    }

    fn gnu(mut rest: Cursor<'_>) -> Result<Self, Fault> {
        let name = rest.read_string();
        let name = name.map_err(|_| (0, "the file name has no NUL at its end".to_owned()))?;
        if rest.is_empty() {
            return Err((name.len() + 1, "no build id follows the file name".into()));
        }
        Ok(Self {
            section: GNU,
            name: Some(String::from_utf8_lossy(name).into_owned()),
            id: rest.rest().to_vec(),
        })
    }

    fn standard(mut rest: Cursor<'_>) -> Result<Self, Fault> {
        let cut = |offset: usize, field: &'static str| {
            move |_| (offset, format!("{field} runs past the end of the section"))
        };
        let version = rest.read_u16().map_err(cut(0, "version"))?;
        if version != 5 {
            return Err((0, format!("the version is {version}, not 5")));
        }
        let flag = rest.read_u8().map_err(cut(2, "is_supplementary"))?;
        let name = rest.read_string();
        let name = String::from_utf8_lossy(name.map_err(cut(3, "sup_filename"))?);
        match (flag, name.is_empty()) {
            (0, false) | (1, true) => {}
            (0, true) => return Err((3, "is_supplementary is 0, but no file is named".into())),
            (1, false) => return Err((3, format!("is_supplementary is 1, but `{name}` is named"))),
            _ => return Err((2, format!("is_supplementary is {flag}, not 0 or 1"))),
        }
        let at = rest.offset();
        let length = rest.read_uleb128().map_err(cut(at, "sup_checksum_len"))?;
        let id = rest.split(length);
        Ok(Self {
            section: STANDARD,
            name: (flag == 0).then(|| name.into_owned()),
            id: id.map_err(cut(at, "sup_checksum"))?.rest().to_vec(),
        })
    }
}
