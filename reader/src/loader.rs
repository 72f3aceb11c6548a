//! A handle that owns a file together with its symbolizer.

use std::path::Path;

use opdwarf_dwarf::container::{DebugFile, Error};

use crate::chain::Chain;
use crate::symbolizer::Symbolizer;

self_cell::self_cell!(
    struct FileAndSymbolizer {
        owner: DebugFile,
        #[not_covariant]
        dependent: Symbolizer,
    }
);

/// Owns a [`DebugFile`] and the [`Symbolizer`] that borrows it, so that the two can be stored and moved
/// as one value. It is `Send` and `Sync`, and keeps what it has parsed for later lookups.
///
/// ```
/// use std::collections::HashMap;
///
/// use opdwarf_reader::{DebugFile, Loader};
///
/// # let model = "
/// # version: 1
/// # target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
/// # units:
/// #   - name: main.c
/// #     functions:
/// #       - {name: main, address: 0x1000, bundles: [{size: 4, ops: [{at: main.c:2}]}]}
/// # ";
/// # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
/// let mut loaders = HashMap::new();
/// loaders.insert("a.out", Loader::new(DebugFile::from_bytes(elf)?)); // or `Loader::open("a.out")?`
///
/// let loader = &loaders["a.out"];
/// let chain = std::thread::scope(|scope| scope.spawn(|| loader.lookup(0x1000, 0)).join().unwrap())?;
/// assert_eq!(chain.frames()[0].to_string(), "main[main.c:2]");
///
/// let main = loader.with_symbolizer(|symbolizer| symbolizer.parse_address("main"))?;
/// assert_eq!(main.value(), 0x1000);
/// # std::thread::spawn(move || drop(loaders)).join().unwrap();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Loader(FileAndSymbolizer);

impl Loader {
    /// Opens a file as [`DebugFile::open`] does, and indexes its units.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        DebugFile::open(path).map(Self::new)
    }

    /// Takes a file that was opened in any other way, and indexes its units.
    pub fn new(file: DebugFile) -> Self {
        Self(FileAndSymbolizer::new(file, |file| Symbolizer::new(file)))
    }

    /// The file.
    pub fn file(&self) -> &DebugFile {
        self.0.borrow_owner()
    }

    /// The chain of one operation, at an address that is read as [`Symbolizer::address`] reads it. The
    /// op index is 0 on a machine without bundles.
    pub fn lookup(&self, address: u64, op_index: u8) -> Result<Chain<'_>, Error> {
        self.with_symbolizer(|symbolizer| {
            symbolizer.lookup(&symbolizer.address(address)?, op_index)
        })
    }

    /// The chain of every slot of the bundle at an address, as [`Symbolizer::lookup_bundle`] gives them.
    pub fn lookup_bundle(&self, address: u64) -> Result<Vec<Chain<'_>>, Error> {
        self.with_symbolizer(|symbolizer| symbolizer.lookup_bundle(&symbolizer.address(address)?))
    }

    /// Lends the symbolizer for any other query, such as one by symbol or by view. Chains and addresses
    /// may be returned from `query`.
    pub fn with_symbolizer<'s, T>(
        &'s self,
        query: impl for<'a> FnOnce(&'s Symbolizer<'a>) -> T,
    ) -> T {
        self.0.with_dependent(|_, symbolizer| query(symbolizer))
    }
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}
