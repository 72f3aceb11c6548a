//! Names code that no DWARF describes, from the symbol tables.

use std::collections::HashSet;
use std::path::Path;

use object::{Object, ObjectKind, ObjectSection};

use crate::bytes::Bytes;
use crate::chain::{Candidate, Chain, Doubt};
use crate::compressed::Compression;
use crate::demangle::demangle;
use crate::die::Position;
use crate::error::{Error, ErrorKind};
use crate::file::{self, DebugFile, OpenOptions};
use crate::input::Input;
use crate::layout::Layout;
use crate::symbolizer::Symbolizer;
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

impl<'a> Symbolizer<'a> {
    /// Gives a chain without frames one that has the name of the symbol at its address, and the doubt
    /// [`Doubt::SymbolOnly`]. Any other chain, and one that no symbol holds, stays as it is.
    pub fn or_symbol(&self, mut chain: Chain<'a>) -> Chain<'a> {
        let Some(pc) = chain.placed().filter(|_| chain.frames().is_empty()) else {
            return chain;
        };
        let functions = self.function_symbols.at(&self.units, pc);
        let asked = chain.address.symbol();
        let innermost = functions.last().map(|symbol| symbol.address);
        let mut symbols: Vec<&str> =
            match functions.iter().find(|symbol| Some(symbol.name) == asked) {
                Some(symbol) => vec![symbol.name],
                None => (functions
                    .iter()
                    .filter(|symbol| Some(symbol.address) == innermost))
                .map(|symbol| symbol.name)
                .collect(),
            };
        // Assembly often gives its functions no size.
        if symbols.is_empty() {
            let label = self.units.symbols().at(pc);
            symbols.extend(
                label
                    .filter(|label| label.section.is_code)
                    .map(|label| label.name),
            );
        }
        // Nothing here tells aliases from folded functions, so each name is a candidate.
        let mut seen = HashSet::new();
        let names = symbols.into_iter().rev().map(demangle);
        let names = names.filter(|name| seen.insert(name.clone()));
        chain.candidates =
            Vec::from_iter(names.map(|name| Candidate::unowned(Some(name), Position::default())));
        if !chain.candidates.is_empty() {
            let cause = match self.units.file.missing_dwarf() {
                Some(error) => error.to_string(),
                None => "no function or line in the DWARF covers it".to_owned(),
            };
            chain.doubts = Vec::from_iter(chain.address.doubts());
            chain.doubts.push(Doubt::SymbolOnly { cause });
        }
        chain
    }
}
