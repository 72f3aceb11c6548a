//! The file as a tracer meets it: a kernel, a module or a user's program.

use std::collections::HashMap;
use std::ffi::CStr;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use opdwarf_dwarf::container::{Architecture, Program};
use opdwarf_dwarf::meaning::Units;
use opdwarf_variables::cfi::Cfi;

use crate::names;

/// A statically linked program has one of these.
const USER_SYMBOLS: [&str; 3] = ["_start", "__libc_start_main", "runtime.main"];

/// What runs the file's code, which decides between kprobes and uprobes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetKind {
    Kernel,
    Module,
    User,
    /// An object or a test fixture, which shows no sign of the other kinds. It gets kprobes.
    Bare,
}

impl TargetKind {
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::Kernel | Self::Module)
    }
}

/// The file that probes are placed in, with the indexes that all its units share.
pub struct Target<'t, 'a> {
    /// The file's own units, not a split file's.
    pub(crate) units: &'t Units<'a>,
    pub(crate) cfi: Cfi<'a>,
    pub(crate) machine: Architecture,
    pub(crate) is_little_endian: bool,
    /// Whether the file that has the DWARF also has call frame information. perf reads no other file's.
    pub(crate) has_own_cfi: bool,
    kind: OnceLock<TargetKind>,
    functions: OnceLock<HashMap<&'a str, Vec<u64>>>,
    symbol_index: OnceLock<SymbolIndex<'a>>,
    program: OnceLock<Program<'a>>,
}

/// The symbols by name. The reader lists a name's symbols anew for each question, which is
/// quadratic where thousands of static functions have one name.
struct SymbolIndex<'a> {
    /// The distinct addresses of each name, in order.
    addresses: HashMap<&'a str, Vec<u64>>,
    /// The code symbols that a kprobe's place can count from, by address.
    anchors: Vec<(u64, &'a str)>,
}

impl<'t, 'a> Target<'t, 'a> {
    /// Reads only the file's headers. Each index is built when it is first needed.
    pub fn new(units: &'t Units<'a>) -> Self {
        let has = |name| {
            units
                .file
                .named_section(name)
                .is_some_and(|bytes| !bytes.is_empty())
        };
        Self {
            units,
            cfi: Cfi::new(units),
            machine: units.architecture(),
            is_little_endian: !units.file.header().is_big_endian,
            has_own_cfi: has(".eh_frame") || has(".debug_frame"),
            kind: OnceLock::new(),
            functions: OnceLock::new(),
            symbol_index: OnceLock::new(),
            program: OnceLock::new(),
        }
    }

    pub(crate) fn kind(&self) -> TargetKind {
        *self.kind.get_or_init(|| {
            let sections = self.units.layout().sections();
            let has = |name: &str| sections.iter().any(|section| section.name == name);
            let defines = |name: &&str| !self.units.symbols().named(name).is_empty();
            let is_object = self.units.file.is_object();
            if is_object && (has(".modinfo") || has(".gnu.linkonce.this_module")) {
                TargetKind::Module
            } else if has("__ksymtab") || has(".init.text") {
                TargetKind::Kernel
            } else if is_object {
                TargetKind::Bare
            } else if has(".dynamic") || USER_SYMBOLS.iter().any(defines) {
                TargetKind::User
            } else {
                TargetKind::Bare
            }
        })
    }

    /// The name of the symbol that holds an address.
    pub(crate) fn symbol_at(&self, pc: u64) -> Option<&'a str> {
        self.units.symbols().at(pc).map(|symbol| symbol.name)
    }

    /// Where the functions of this name and their clones start, leaving out `.cold` and `.part`
    /// symbols.
    pub(crate) fn functions_named(&self, name: &str) -> &[u64] {
        let index = || {
            let mut index = HashMap::<&str, Vec<u64>>::new();
            for symbol in self.units.symbols().within(0..=u64::MAX) {
                let is_part = [".cold", ".part"]
                    .iter()
                    .any(|suffix| symbol.name.contains(suffix));
                if symbol.section.is_code && symbol.size > 0 && !is_part {
                    let plain = symbol.name.split('.').next().unwrap_or_default();
                    index.entry(plain).or_default().push(symbol.address);
                }
            }
            index.values_mut().for_each(Vec::dedup);
            index
        };
        let found = self.functions.get_or_init(index).get(name);
        found.map_or(&[], Vec::as_slice)
    }

    /// The addresses of the symbols of this name, in order.
    pub(crate) fn addresses_of(&self, name: &str) -> &[u64] {
        let found = self.symbol_index().addresses.get(name);
        found.map_or(&[], Vec::as_slice)
    }

    /// The last symbol in `range` that a kprobe can name: the kernel refuses a name that several
    /// symbols have, and gives some characters a meaning.
    pub(crate) fn anchor_in(&self, range: RangeInclusive<u64>) -> Option<(u64, &'a str)> {
        let anchors = &self.symbol_index().anchors;
        let count = anchors.partition_point(|(address, _)| address <= range.end());
        let last = anchors[..count].last().copied();
        last.filter(|(address, _)| address >= range.start())
    }

    fn symbol_index(&self) -> &SymbolIndex<'a> {
        self.symbol_index.get_or_init(|| {
            let symbols = self.units.symbols().within(0..=u64::MAX);
            let mut addresses = HashMap::<&str, Vec<u64>>::new();
            for symbol in symbols {
                let known = addresses.entry(symbol.name).or_default();
                if known.last() != Some(&symbol.address) {
                    known.push(symbol.address);
                }
            }
            let anchors = symbols
                .iter()
                .filter(|symbol| symbol.section.is_code && names::is_symbol(symbol.name))
                .filter(|symbol| addresses[symbol.name].len() == 1)
                .map(|symbol| (symbol.address, symbol.name))
                .collect();
            SymbolIndex { addresses, anchors }
        })
    }

    pub(crate) fn program(&self) -> &Program<'a> {
        self.program.get_or_init(|| Program::new(self.units.file))
    }

    /// A module's own name. Its file may have another, as in a tree of build ids.
    pub(crate) fn module_name(&self) -> Option<&'a str> {
        self.program().module_info("name")
    }

    /// The major and minor number of the kernel that this file is, or is a module of.
    pub(crate) fn kernel_release(&self) -> Option<(u32, u32)> {
        let banner = || {
            let address = *self.addresses_of("linux_banner").first()?;
            let bytes = self.program().bytes_at(address);
            let text = CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?;
            text.strip_prefix("Linux version ")
        };
        let release = self.program().module_info("vermagic").or_else(banner)?;
        let mut numbers = release.split(|c: char| !c.is_ascii_digit());
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    }

    /// Where calls from the same file enter the function that starts at `address`.
    pub(crate) fn local_entry(&self, address: u64) -> u64 {
        // Other machines have one entry, so their symbols need not be read.
        if self.machine == Architecture::Ppc64 {
            self.program().local_entry(address)
        } else {
            address
        }
    }
}
