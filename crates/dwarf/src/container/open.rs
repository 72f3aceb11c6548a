//! Opens a file together with the debug and supplementary files that it leads to.

use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::error::{Error, ErrorKind};
use super::file::DebugFile;
use super::input::Input;
use super::options::OpenOptions;
use super::symbols::Symbols;
use super::{search, separate, slices};

impl DebugFile {
    /// Maps the file into memory, with the debug, supplementary and split files that it leads to.
    /// None of them may be rewritten in place while this value lives.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Like [`open`](Self::open), with options. The file may be compressed, and `lib.a(x.o)` names an
    /// archive's member.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Input::one(path.as_ref())?.open(options)
    }

    /// Reads a file that is already in memory. Files that it names are not looked for.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &OpenOptions::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), with those options that say how to read the bytes.
    pub fn from_bytes_with(bytes: Vec<u8>, options: &OpenOptions) -> Result<Self, Error> {
        let mut options = options.clone();
        options.debug_directories.clear();
        options.fetcher = None;
        let bytes = slices::choose(
            Bytes::from(bytes).unpacked()?,
            options.architecture.as_deref(),
        )?;
        Self::load(bytes, None, &options)?.with_companions(options)
    }

    /// Like [`open_with`](Self::open_with), but a file without DWARF opens too if it has symbols for
    /// code. Nothing covers its addresses, and `Symbolizer::or_symbol`
    /// names them.
    pub fn open_or_symbols(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Input::one(path.as_ref())?.open_or_symbols(options)
    }

    /// The header of a file, which need have neither DWARF nor symbols.
    pub fn header_of(path: &Path, options: &OpenOptions) -> Result<super::FileHeader, Error> {
        let input = Input::one(path)?;
        Ok(*Self::load(input.bytes(options)?, input.own_path(), options)?.header())
    }

    /// This file or its debug file, with any supplementary file. Split files are opened later.
    pub(crate) fn with_companions(self, options: OpenOptions) -> Result<Self, Error> {
        let mut file = self;
        if !file.has_dwarf() {
            let separate = separate::find(&file, &options)?;
            if separate.layout.is_relocatable {
                file.place_like(&separate.layout);
            }
            file = Self {
                stripped: Some(Box::new(file)),
                ..*separate
            };
        }
        file.options = options;
        if let Some(Ok(link)) = &file.link {
            file.supplementary = link.follow(&file);
        }
        Ok(file)
    }

    /// The directories that this file and its stripped file lie in.
    pub(crate) fn directories(&self) -> Vec<PathBuf> {
        let files = [self].into_iter().chain(self.stripped.as_deref());
        (files.flat_map(|file| search::directories_of(file.path.as_deref()))).collect()
    }
}

impl Input {
    /// The input's bytes, or those of the slice that the options choose.
    fn slice(&self, options: &OpenOptions) -> Result<Bytes, Error> {
        slices::choose(self.bytes(options)?, options.architecture.as_deref())
    }

    /// Maps the input into memory, with the companion files that it leads to. None of them may be
    /// rewritten in place while the result lives, unless [`OpenOptions::reads_into_memory`] is set.
    pub fn open(&self, options: &OpenOptions) -> Result<DebugFile, Error> {
        let mut options = options.clone();
        let around = search::debug_directories_around(&self.path);
        options.debug_directories.extend(around);
        DebugFile::load(self.slice(&options)?, Some(&self.path), &options)?.with_companions(options)
    }

    /// Like [`open`](Self::open), but a file without `.debug_info` opens too if it has call frame
    /// information. [`DebugFile::missing_dwarf`] then says why it has no units.
    pub fn open_or_frames(&self, options: &OpenOptions) -> Result<DebugFile, Error> {
        let missing = match self.open(options) {
            Err(error) if error.kind() == ErrorKind::NoDwarf => error,
            opened => return opened,
        };
        let Ok(mut file) = self
            .slice(options)
            .and_then(|bytes| DebugFile::load(bytes, self.own_path(), options))
        else {
            return Err(missing);
        };
        let has_frames = file
            .frame_tables()
            .iter()
            .any(|table| !table.bytes.is_empty());
        if !has_frames || file.place_for_eh_frame().is_err() {
            return Err(missing);
        }
        file.missing_dwarf = Some(missing);
        Ok(file)
    }

    /// See [`DebugFile::open_or_symbols`].
    pub fn open_or_symbols(&self, options: &OpenOptions) -> Result<DebugFile, Error> {
        let mut missing = match self.open(options) {
            Err(error) if error.kind() == ErrorKind::NoDwarf => error,
            opened => return opened,
        };
        let mut file = DebugFile::load(self.slice(options)?, self.own_path(), options)?;
        if file.is_object() {
            let layout = file.format().layout(true);
            file.layout = layout;
        }
        if let Some(Err(error)) = file.mini_debug_info() {
            let message = format!("{missing}; .gnu_debugdata is not read: {error}");
            missing = Error::new(ErrorKind::NoDwarf, message);
        }
        if !Symbols::names_code(&file) {
            return Err(missing);
        }
        file.missing_dwarf = Some(missing);
        Ok(file)
    }
}
