//! Opens a file that has no DWARF, for the names in its symbol tables.

use std::path::Path;

use object::{Object, ObjectKind, ObjectSection};

use crate::bytes::Bytes;
use crate::compressed::Compression;
use crate::error::{Error, ErrorKind};
use crate::file::{self, DebugFile, OpenOptions};
use crate::input::Input;
use crate::layout::Layout;
use crate::symbols::Symbols;

impl DebugFile {
    /// Like [`open_with`](Self::open_with), but a file without DWARF opens too if it has symbols for
    /// code. Nothing covers its addresses, and [`Symbolizer::or_symbol`](crate::Symbolizer::or_symbol)
    /// names them.
    pub fn open_or_symbols(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Input::one(path.as_ref())?.open_or_symbols(options)
    }

    /// Why there is no DWARF, in a file that was opened for its symbols alone.
    pub fn missing_dwarf(&self) -> Option<&Error> {
        self.missing_dwarf.as_ref()
    }

    /// The ELF file in `.gnu_debugdata`, which has the symbols that `.dynsym` lacks (gdb's manual,
    /// "MiniDebugInfo").
    pub(crate) fn mini_debug_info(&self) -> Option<Result<&Self, &Error>> {
        let read = || {
            let (elf, ..) = file::parse(self.bytes()).ok()?;
            let packed = elf.section_by_name(".gnu_debugdata")?.data().ok()?;
            let load = || Self::load(Bytes::from(Compression::Xz.unpack(packed)?), None);
            (!packed.is_empty()).then(|| load().map(Box::new))
        };
        let found = self.mini_debug_info.get_or_init(read);
        found.as_ref().map(Result::as_deref)
    }
}

impl Input {
    /// See [`DebugFile::open_or_symbols`].
    pub fn open_or_symbols(&self, options: &OpenOptions) -> Result<DebugFile, Error> {
        let mut missing = match self.open(options) {
            Err(error) if error.kind() == ErrorKind::NoDwarf => error,
            opened => return opened,
        };
        let mut file = DebugFile::load(self.bytes()?, self.own_path())?;
        let (elf, ..) = file::parse(file.bytes())?;
        if elf.kind() == ObjectKind::Relocatable {
            file.layout = Layout::with_places(&elf, true);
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
