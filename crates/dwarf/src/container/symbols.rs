//! The symbol table, for addresses given by name and for code that no DIE names.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::file::DebugFile;
use super::format::{Container, SymbolEntry, SymbolKind};
use super::layout::Section;
use crate::address_index::AddressIndex;

/// A symbol that names code or data in a loaded section.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    /// The name as it is stored, without any `@VERSION`.
    pub name: &'a str,
    /// The address in the file's [`Layout`](super::Layout). For a function it is that of the first
    /// instruction.
    pub address: u64,
    /// The size in bytes, or 0 if it is not stated.
    pub size: u64,
    /// The section that holds `address`.
    pub section: &'a Section,
    /// Whether the symbol is visible only in the object that defined it.
    pub is_local: bool,
    /// Whether `.symver` made the symbol, as a further name of another.
    pub is_versioned: bool,
    /// Whether its type says that it names a function.
    pub is_function: bool,
    /// Whether its type says that it names a variable.
    pub is_variable: bool,
}

/// A symbol that names a thread-local variable.
#[derive(Clone, Copy)]
pub struct ThreadLocalSymbol<'a> {
    /// The name as it is stored.
    pub name: &'a str,
    /// The offset in the file's block of thread-local storage. In an object, that in its section.
    pub offset: u64,
    /// The size in bytes, or 0 if it is not stated.
    pub size: u64,
}

impl Symbol<'_> {
    /// The addresses that the symbol covers.
    pub fn range(&self) -> std::ops::Range<u64> {
        self.address..self.address.saturating_add(self.size)
    }
}

/// A file's symbols, by address and by name.
pub struct Symbols<'a> {
    /// By address, and the largest last among aliases.
    sorted: Vec<Symbol<'a>>,
    addresses: AddressIndex,
    by_name: OnceLock<Vec<usize>>,
    file: &'a DebugFile,
    gaps: OnceLock<HashMap<u64, u64>>,
}

impl<'a> Symbols<'a> {
    /// Reads and sorts the symbols of a file, or else those of its stripped file or its
    /// `.gnu_debugdata`.
    pub fn new(file: &'a DebugFile) -> Self {
        let mut sorted = read_all(file);
        sorted.sort_by_cached_key(|symbol| (symbol.address, symbol.size));
        Self {
            addresses: AddressIndex::new(sorted.iter().map(|symbol| symbol.address)),
            sorted,
            by_name: OnceLock::new(),
            file,
            gaps: OnceLock::new(),
        }
    }

    /// The symbols that hold `address`, from one pass over the table. None for a file whose symbols
    /// cannot be judged by their values alone, or are not all in its `.symtab`.
    pub fn scan(file: &'a DebugFile, address: u64) -> Option<Vec<Symbol<'a>>> {
        let format = file.format();
        let has_descriptors = format
            .elf()
            .is_some_and(|file| file.descriptor_section().is_some());
        if file.is_object() || has_descriptors || format.symbols().next().is_none() {
            return None;
        }
        // The symbol of a Thumb, MIPS16 or microMIPS function may be 1 more than its address.
        let near =
            format.all_symbols(|value, size| address.wrapping_add(1).wrapping_sub(value) <= size);
        let read = near.filter_map(|symbol| read_symbol(file, &symbol, &HashMap::new()));
        Some(
            read.filter(|symbol| symbol.range().contains(&address))
                .collect(),
        )
    }

    /// Whether any symbol is in a code section.
    pub fn names_code(file: &DebugFile) -> bool {
        read_all(file).iter().any(|symbol| symbol.section.is_code)
    }

    /// Every symbol, in the order of addresses.
    pub fn all(&self) -> &[Symbol<'a>] {
        &self.sorted
    }

    /// The thread-local variables that the file defines, which have no address and so are in no
    /// other list. Each call reads the tables.
    pub fn thread_local(&self) -> Vec<ThreadLocalSymbol<'a>> {
        let format = self.file.format();
        let defined = (format.all_symbols(|_, size| size > 0))
            .filter(|symbol| symbol.kind == SymbolKind::ThreadLocal && symbol.section().is_some());
        let read = defined.filter_map(|symbol| {
            Some(ThreadLocalSymbol {
                name: symbol.text()?,
                offset: symbol.value,
                size: symbol.size,
            })
        });
        read.collect()
    }

    /// The source file of each local symbol, by the symbol's name and address. It is the `STT_FILE`
    /// symbol that last came before it in the table. Each call reads the table.
    pub fn source_files(&self) -> HashMap<(&'a str, u64), &'a str> {
        let (mut files, mut current) = (HashMap::new(), None);
        for entry in self.file.format().symbols() {
            if entry.kind == SymbolKind::SourceFile {
                current = entry.text().filter(|name| !name.is_empty());
            } else if let Some(file) = current.filter(|_| entry.is_local)
                && let Some(symbol) = read_symbol(self.file, &entry, &HashMap::new())
            {
                files.insert((symbol.name, symbol.address), file);
            }
        }
        files
    }

    /// The symbols of this name, one for each address.
    pub fn named(&self, name: &str) -> Vec<&Symbol<'a>> {
        let symbols = self.starting_with(name);
        let mut found: Vec<_> = symbols.take_while(|symbol| symbol.name == name).collect();
        found.dedup_by_key(|symbol| symbol.address);
        found
    }

    /// The symbols whose names start with `prefix`, in the order of names and then of addresses.
    pub fn starting_with<'s>(&'s self, prefix: &str) -> impl Iterator<Item = &'s Symbol<'a>> {
        let by_name = self.by_name.get_or_init(|| {
            let mut indexes: Vec<usize> = (0..self.sorted.len()).collect();
            indexes.sort_unstable_by_key(|&i| (self.sorted[i].name, i));
            indexes
        });
        let first = by_name.partition_point(|&i| self.sorted[i].name < prefix);
        let symbols = by_name[first..].iter().map(|&i| &self.sorted[i]);
        symbols.take_while(move |symbol| symbol.name.starts_with(prefix))
    }

    /// The symbols whose addresses lie in this range, in the order of addresses.
    pub fn within(&self, range: std::ops::RangeInclusive<u64>) -> &[Symbol<'a>] {
        let end = self.addresses.count_up_to(*range.end());
        &self.sorted[self.addresses.count_below(*range.start()).min(end)..end]
    }

    /// The nearest symbol at or before `address`, unless its size, its section or its object's code ends
    /// sooner.
    pub fn at(&self, address: u64) -> Option<&Symbol<'a>> {
        let symbol = self.sorted[..self.addresses.count_up_to(address)].last()?;
        let is_inside = symbol.size == 0 || address - symbol.address < symbol.size;
        let starts = (self.file.description.as_ref()).map_or(&[][..], |file| &file.code_starts);
        let last_start = starts[..starts.partition_point(|&start| start <= address)].last();
        let is_same_object = last_start.is_none_or(|&start| start <= symbol.address);
        (is_inside && is_same_object && address < symbol.section.end()).then_some(symbol)
    }

    /// The result of [`module_gaps`](Self::module_gaps), computed once. None in a linked file, whose
    /// sections already have their final addresses.
    pub fn gaps(&self) -> Option<&HashMap<u64, u64>> {
        let gaps = || self.gaps.get_or_init(|| self.module_gaps(self.file));
        self.file.layout.is_relocatable.then(gaps)
    }
}

fn read_all(file: &DebugFile) -> Vec<Symbol<'_>> {
    // A stripped file has the contents of `.opd`, and its dynamic symbols. An object's
    // addresses are invented for each file, so there it is of no use.
    let stripped = if file.layout.is_relocatable {
        None
    } else {
        file.stripped.as_deref()
    };
    let code_file = stripped.unwrap_or(file);
    let descriptors = code_file
        .format()
        .elf()
        .and_then(|file| file.function_descriptors(&code_file.layout))
        .unwrap_or_default();
    let mut symbols = Vec::new();
    for file in [file].into_iter().chain(stripped) {
        let has_full_table = read_tables(file, &descriptors, &mut symbols);
        if !has_full_table && let Some(Ok(embedded)) = file.mini_debug_info() {
            read_tables(embedded, &descriptors, &mut symbols);
        }
        if !symbols.is_empty() {
            break;
        }
    }
    symbols
}

/// Adds the symbols of `.symtab` and `.dynsym`, and says whether there is a `.symtab`.
fn read_tables<'a>(
    file: &'a DebugFile,
    descriptors: &HashMap<u64, u64>,
    symbols: &mut Vec<Symbol<'a>>,
) -> bool {
    let format = file.format();
    for symbol in format.all_symbols(|_, _| true) {
        symbols.extend(read_symbol(file, &symbol, descriptors));
    }
    format.symbols().next().is_some()
}

fn read_symbol<'a>(
    file: &'a DebugFile,
    symbol: &SymbolEntry<'a>,
    descriptors: &HashMap<u64, u64>,
) -> Option<Symbol<'a>> {
    if matches!(
        symbol.kind,
        SymbolKind::Section | SymbolKind::SourceFile | SymbolKind::ThreadLocal
    ) {
        return None;
    }
    let versioned = symbol.text()?;
    let name = versioned
        .split_once('@')
        .filter(|_| file.header().container == Container::Elf)
        .map_or(versioned, |(name, _)| name);
    // Mapping symbols (`$x`) and assemblers' temporary labels name nothing.
    let is_marker = symbol.size == 0 && (name.starts_with('$') || name.starts_with(".L"));
    if name.is_empty() || is_marker {
        return None;
    }
    let mut section = file.layout.section(symbol.section()?)?;
    let mut address = symbol.start;
    if file.is_object() {
        address = address.checked_add(section.address)?;
    }
    if symbol.kind == SymbolKind::Function
        && let Some(&code) = descriptors.get(&address)
    {
        (address, section) = (code, file.layout.code_at(code)?);
    }
    Some(Symbol {
        name,
        address,
        size: symbol.size,
        section,
        is_local: symbol.is_local,
        is_versioned: name != versioned,
        is_function: symbol.kind == SymbolKind::Function,
        is_variable: symbol.kind == SymbolKind::Variable,
    })
}
