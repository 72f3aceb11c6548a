//! Tells what an input is from its headers, which cost far less than opening it.

use super::any_format::{self, AnyFile};
use super::compressed::Compression;
use super::input::Input;
use super::options::OpenOptions;

/// What a file holds, by its section headers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// It has no DWARF.
    Stripped,
    /// It has DWARF, and the code that it describes.
    Whole,
    /// It is a separate debug file, which has DWARF and only the header of `.text`.
    Debug,
    /// It is a `.dwo` or `.dwp` file.
    Split,
    /// The whole file is compressed, so its headers have not been read.
    Compressed,
}

impl Input {
    pub(crate) fn build_id(&self) -> Option<Vec<u8>> {
        let bytes = self.bytes(&OpenOptions::default()).ok()?;
        let description = any_format::describe(bytes.as_ref()).ok()?;
        let format = AnyFile::new(bytes.as_ref(), description.as_ref()).ok()?;
        Some(format.build_id()?.to_vec())
    }

    pub(crate) fn kind(&self) -> Option<FileKind> {
        let bytes = self.stored_bytes(&OpenOptions::default()).ok()?;
        if Compression::of(bytes.as_ref()).is_some() {
            return Some(FileKind::Compressed);
        }
        let description = any_format::describe(bytes.as_ref()).ok()?;
        let format = AnyFile::new(bytes.as_ref(), description.as_ref()).ok()?;
        let has = |name| format.section_named(name).is_some();
        let text = format
            .section_named(".text")
            .or_else(|| format.section_named("__text"));
        let lacks_code = text.is_some_and(|text| text.file_offset.is_none());
        Some(if has(".debug_info") || has(".zdebug_info") {
            if lacks_code {
                FileKind::Debug
            } else {
                FileKind::Whole
            }
        } else if has(".debug_info.dwo") || has(".zdebug_info.dwo") {
            FileKind::Split
        } else {
            FileKind::Stripped
        })
    }
}
