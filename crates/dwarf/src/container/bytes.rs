//! The contents of a file or of an archive's member, mapped or in memory.

use std::ops::Range;
use std::path::Path;

use super::compressed::Compression;
use super::error::Error;

/// The bytes of one file or member, together with the mapping or buffer that keeps them alive.
pub(crate) struct Bytes {
    all: Box<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    fn new(all: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self {
            range: 0..all.as_ref().len(),
            all: Box::new(all),
        }
    }

    #[allow(unsafe_code)]
    pub fn map(path: &Path) -> Result<Self, Error> {
        // Asked before opening, which would wait for ever on a pipe with no writer.
        if !path.metadata().map_err(Error::io)?.is_file() {
            return Err(Error::io("not a regular file"));
        }
        let file = std::fs::File::open(path).map_err(Error::io)?;
        // SAFETY: the map is only read, and `DebugFile::open` tells callers not to rewrite the file.
        let map = unsafe { memmap2::Mmap::map(&file) };
        map.map(Self::new).map_err(Error::io)
    }

    /// One range of the whole file. None if it runs past the end.
    pub fn part(self, range: Range<usize>) -> Option<Self> {
        (*self.all).as_ref().get(range.clone())?;
        Some(Self { range, ..self })
    }

    /// The bytes decompressed, if they are a gzip, xz or zstd stream.
    pub fn unpacked(self) -> Result<Self, Error> {
        match Compression::of(self.as_ref()) {
            Some(compression) => compression.unpack(self.as_ref()).map(Self::new),
            None => Ok(self),
        }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &(*self.all).as_ref()[self.range.clone()]
    }
}
