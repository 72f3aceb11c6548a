//! An open file, with the searches of its sections and symbols that both commands make.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;

use opdwarf_dwarf::container::{Section, Symbol};
use opdwarf_reader::{DebugFile, Error, ErrorKind, Loader, OpenOptions};

/// A program, library or object.
pub(crate) struct Module {
    pub loader: Loader,
    /// The `STT_FILE` name of each local symbol, by the symbol's address and name.
    source_files: OnceCell<HashMap<(u64, String), String>>,
    demangled: RefCell<HashMap<String, String>>,
}

impl Module {
    /// Opens a file. The result is None if it has neither DWARF nor symbols, which is no error to
    /// either command. `slice_advice` says how the command chooses a slice of a universal Mach-O file.
    pub fn open(
        path: &Path,
        options: &OpenOptions,
        slice_advice: &str,
    ) -> Result<Option<Self>, Error> {
        match DebugFile::open_or_symbols(path, options) {
            Ok(file) => Ok(Some(Self {
                loader: Loader::new(file),
                source_files: OnceCell::new(),
                demangled: RefCell::default(),
            })),
            Err(error) if error.kind() == ErrorKind::NoDwarf => Ok(None),
            Err(error)
                if error.kind() == ErrorKind::NoSuchArchitecture
                    && options.architecture.is_none() =>
            {
                // The message lists the slices, and then advises `--arch`, which neither command takes.
                let message = error.to_string();
                let cause = message
                    .rsplit_once("; ")
                    .map_or(&*message, |(cause, _)| cause);
                Err(Error::new(error.kind(), format!("{cause}; {slice_advice}")))
            }
            Err(error) => Err(error),
        }
    }

    pub fn sections(&self) -> &[Section] {
        self.loader.file().layout().sections()
    }

    /// A number as an address of the file's layout. In an object every section starts at 0, and the
    /// first one of code that is large enough is meant.
    pub fn place(&self, value: u64) -> Option<u64> {
        let layout = self.loader.file().layout();
        if !layout.is_relocatable {
            return Some(value);
        }
        let mut sections = self.sections().iter();
        let section = sections.find(|section| section.is_code && value < section.size)?;
        section.address.checked_add(value)
    }

    /// The inverse of [`place`](Self::place), for an address in this section.
    pub fn stated(&self, section: &Section, placed: u64) -> u64 {
        if self.loader.file().layout().is_relocatable {
            placed.wrapping_sub(section.address)
        } else {
            placed
        }
    }

    /// Each symbol of this name.
    pub fn symbols_named(&self, name: &str) -> Vec<Symbol<'_>> {
        self.loader.with_symbolizer(|symbolizer| {
            let named = symbolizer.units().symbols().named(name);
            named.into_iter().copied().collect()
        })
    }

    /// The symbols whose addresses are at most `pc`, in the order of addresses and then of sizes.
    pub fn symbols_up_to(&self, pc: u64) -> &[Symbol<'_>] {
        self.loader
            .with_symbolizer(|symbolizer| symbolizer.units().symbols().within(0..=pc))
    }

    /// The nearest symbol at or before `pc`, unless it or its section ends sooner.
    pub fn symbol_at(&self, pc: u64) -> Option<&Symbol<'_>> {
        self.loader
            .with_symbolizer(|symbolizer| symbolizer.units().symbols().at(pc))
    }

    /// The source file that the symbol table gives a local symbol.
    pub fn source_file(&self, symbol: &Symbol<'_>) -> Option<&str> {
        if !symbol.is_local {
            return None;
        }
        let files = self.source_files.get_or_init(|| {
            self.loader.with_symbolizer(|symbolizer| {
                let files = symbolizer.units().symbols().source_files().into_iter();
                files
                    .map(|((name, address), file)| ((address, name.to_owned()), file.to_owned()))
                    .collect()
            })
        });
        files
            .get(&(symbol.address, symbol.name.to_owned()))
            .map(String::as_str)
    }

    /// Demangles each name once, since that costs more than the rest of a lookup. Every call must
    /// give the same `demangle`.
    pub fn demangled(&self, name: String, demangle: fn(&str) -> String) -> String {
        if !opdwarf_demangle::is_mangled(&name) {
            return name;
        }
        let mut known = self.demangled.borrow_mut();
        known
            .entry(name)
            .or_insert_with_key(|name| demangle(name))
            .clone()
    }
}
