//! The size that a kernel prints after a symbol's name: the distance to the next symbol that it knows
//! (`get_symbol_pos` and `find_kallsyms_symbol` in Linux).

use std::collections::HashMap;

use super::file::DebugFile;
use super::layout::Section;
use super::symbols::{Symbol, Symbols};

/// A module's code is padded to whole pages. With larger pages, the size of its last symbol is only a
/// possible match.
const PAGE_SIZE: u64 = 4096;

/// How well the size in a log's `name+offset/size` matches a symbol, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SizeMatch {
    /// The size is that of some other symbol or build.
    No,
    /// The symbol is its section's last, so a loader may have put anything after it.
    Possible,
    /// The size is the one in the symbol table, which tools other than the kernel print.
    Own,
    /// The size is the one that a kernel prints for this symbol.
    Kernel,
}

impl Symbols<'_> {
    /// How well a size that was printed with a symbol's name matches that symbol.
    pub fn match_size(&self, symbol: &Symbol<'_>, size: u64) -> SizeMatch {
        if size == self.kernel_size(symbol) {
            SizeMatch::Kernel
        } else if size == symbol.size {
            SizeMatch::Own
        } else if size > symbol.size && self.next_in_section(symbol).is_none() {
            SizeMatch::Possible
        } else {
            SizeMatch::No
        }
    }

    /// The size that a kernel prints for a symbol: the distance to the next symbol in its table.
    pub fn kernel_size(&self, symbol: &Symbol<'_>) -> u64 {
        let section = symbol.section;
        let end = self.next_in_section(symbol).or_else(|| match self.gaps() {
            Some(gaps) => section.end().checked_add(*gaps.get(&section.address)?),
            None => self.first_known(section.end(), u64::MAX),
        });
        end.unwrap_or(section.end()).saturating_sub(symbol.address)
    }

    fn next_in_section(&self, symbol: &Symbol<'_>) -> Option<u64> {
        self.first_known(symbol.address.checked_add(1)?, symbol.section.end())
    }

    /// The address of the first symbol in `start..end` that the kernel's table has.
    fn first_known(&self, start: u64, end: u64) -> Option<u64> {
        let symbols = self.within(start..=end.checked_sub(1)?);
        let known = symbols.iter().find(|symbol| !is_left_out(symbol.name));
        known.map(|symbol| symbol.address)
    }

    /// For each code section of a module, by address, the bytes from its end to the next symbol.
    /// The loader packs the sections in their order, and keeps those named `.init` apart.
    pub fn module_gaps(&self, file: &DebugFile) -> HashMap<u64, u64> {
        let mut gaps = HashMap::new();
        let format = file.format();
        let aligned = |at: u64, to: u64| at.checked_next_multiple_of(to).unwrap_or(at);
        for is_init in [false, true] {
            let mut end: u64 = 0;
            let mut packed: Vec<(&Section, u64)> = Vec::new();
            for header in format.sections() {
                if let Some(section) = file.layout.section(header.index)
                    && section.is_code
                    && section.name.starts_with(".init") == is_init
                {
                    let start = aligned(end, header.alignment);
                    end = start.saturating_add(section.size);
                    packed.push((section, start));
                }
            }
            let mut next = aligned(end, PAGE_SIZE);
            for (section, start) in packed.into_iter().rev() {
                let end = start.saturating_add(section.size);
                gaps.insert(section.address, next.saturating_sub(end));
                if let Some(first) = self.first_known(section.address, section.end()) {
                    next = start.saturating_add(first - section.address);
                }
            }
        }
        gaps
    }
}

/// Linkers' stubs and the like, which `scripts/mksysmap` keeps out of the kernel's table.
fn is_left_out(name: &str) -> bool {
    const PREFIXES: [&str; 9] = [
        "__efistub_",
        "__kvm_nvhe_$",
        "__kvm_nvhe_.L",
        "__kvm_nvhe___kcfi_typeid_",
        "__pi_$",
        "__pi_.L",
        "__pi___kcfi_typeid_",
        "__kcfi_typeid_",
        "L0\u{1}",
    ];
    const SUFFIXES: [&str; 3] = ["_veneer", "_from_arm", "_from_thumb"];
    let first_word = name
        .strip_prefix("__")
        .and_then(|rest| rest.split_once('_'));
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || first_word.is_some_and(|(word, _)| word.ends_with("Thunk"))
        || name.contains(".long_branch.")
        || name.contains(".plt_branch.")
}

/// Whether a kernel that clang built with link-time optimisation prints a name without this suffix
/// (`cleanup_symbol_name` in Linux).
pub fn is_hidden_suffix(suffix: &str) -> bool {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    suffix.starts_with(".llvm.")
        || suffix == ".cfi"
        || suffix.strip_prefix(['.', '$']).is_some_and(is_number)
}
