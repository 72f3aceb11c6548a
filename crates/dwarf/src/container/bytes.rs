//! The contents of a file or of an archive's member, mapped or in memory.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use super::compressed::Compression;
use super::error::Error;
use super::options::OpenOptions;

/// A mapped file of at least this size stays open for [`Bytes::peek`]. Smaller ones do not, since a
/// caller may keep thousands.
const MIN_PEEKED_SIZE: usize = 32 << 20;

/// The bytes of one file or member, together with the mapping or buffer that keeps them alive.
pub(crate) struct Bytes {
    all: Box<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
    /// The file that `all` maps, if it is large.
    file: Option<File>,
}

impl Bytes {
    fn new(all: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self {
            range: 0..all.as_ref().len(),
            all: Box::new(all),
            file: None,
        }
    }

    /// Maps the file or reads it, as the options say.
    pub fn open(path: &Path, options: &OpenOptions) -> Result<Self, Error> {
        if !options.reads_into_memory {
            return Self::map(path);
        }
        let read = |file: File| {
            // Some files of `/proc` state a size of 0 and never end.
            let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
            bytes.try_reserve_exact(size.try_into().unwrap_or(usize::MAX))?;
            file.take(size).read_to_end(&mut bytes)?;
            std::io::Result::Ok(bytes)
        };
        read(open_regular(path)?).map(Self::new).map_err(Error::io)
    }

    #[allow(unsafe_code)]
    pub fn map(path: &Path) -> Result<Self, Error> {
        let file = open_regular(path)?;
        // SAFETY: the map is only read, and `DebugFile::open` tells callers not to rewrite the file.
        let map = unsafe { memmap2::Mmap::map(&file) };
        let mut bytes = Self::new(map.map_err(Error::io)?);
        bytes.file = (bytes.range.len() >= MIN_PEEKED_SIZE).then_some(file);
        Ok(bytes)
    }

    /// Copies the start of `part` with a system call, which costs far less than a page fault and maps
    /// no pages. None unless `part` lies in a large mapped file.
    pub fn peek<const N: usize>(&self, part: &[u8]) -> Option<[u8; N]> {
        let (file, all) = (self.file.as_ref()?, (*self.all).as_ref());
        if part.len() < N || !all.as_ptr_range().contains(&part.as_ptr()) {
            return None;
        }
        let (offset, mut copy) = (part.as_ptr().addr() - all.as_ptr().addr(), [0; N]);
        read_at(file, &mut copy, offset as u64).then_some(copy)
    }

    /// One range of the whole file. None if it runs past the end.
    pub fn part(self, range: Range<usize>) -> Option<Self> {
        (*self.all).as_ref().get(range.clone())?;
        Some(Self { range, ..self })
    }

    /// A range of these bytes, which must lie inside them.
    pub fn within(self, part: Range<usize>) -> Self {
        let range = self.range.start + part.start..self.range.start + part.end;
        Self { range, ..self }
    }

    /// The bytes decompressed, if they are a gzip, xz or zstd stream.
    pub fn unpacked(self) -> Result<Self, Error> {
        match Compression::of(self.as_ref()) {
            Some(compression) => compression.unpack(self.as_ref()).map(Self::new),
            None => Ok(self),
        }
    }
}

fn open_regular(path: &Path) -> Result<File, Error> {
    // Asked before opening, which would wait for ever on a pipe with no writer.
    if !path.metadata().map_err(Error::io)?.is_file() {
        return Err(Error::io("not a regular file"));
    }
    File::open(path).map_err(Error::io)
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> bool {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset).is_ok()
}

#[cfg(not(unix))]
fn read_at(_: &File, _: &mut [u8], _: u64) -> bool {
    false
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
