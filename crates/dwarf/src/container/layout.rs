//! Where a file's sections lie in the one address space that lookups use.

use std::collections::HashMap;
use std::ops::Range;

use super::at_zero::AtZero;
use super::format::{SectionHeader, SymbolEntry};
use crate::cursor::address_mask;

/// Left free before each section of a relocatable file. No section starts at 0, where an empty
/// DWARF 4 range would end its list, and one section's end is never another's start.
const GAP: u64 = 0x100;
/// The gap where addresses are too short for [`GAP`].
const NARROW_GAP: u64 = 2;

/// Gives each section an address at least `gap` bytes after the one before. Returns the last one's end.
fn place(sections: &mut [Section], gap: u64) -> u64 {
    let mut end: u64 = 0;
    for section in sections {
        section.address = end.saturating_add(2 * gap - 1) & !(gap - 1);
        end = section.end();
    }
    end
}

/// A section that occupies memory when the program runs.
#[derive(Debug)]
pub struct Section {
    /// The section's name, in which invalid UTF-8 is replaced.
    pub name: String,
    /// Its first address. In a relocatable file this is the one that [`Layout`] assigned.
    pub address: u64,
    /// Its size in memory, in bytes.
    pub size: u64,
    /// Whether it holds instructions.
    pub is_code: bool,
}

impl Section {
    /// The address after the section's last byte.
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}

/// The addresses of a file's loaded sections. Those of an object all start at 0, so the layout places
/// them one after another as a linker would.
#[derive(Debug)]
pub struct Layout {
    sections: Vec<Section>,
    by_index: HashMap<usize, usize>,
    /// The indexes in `sections` of those that hold code, in the order of their addresses.
    code: Vec<usize>,
    /// The address of the first code section, or 0 if there is none.
    lowest_code: u64,
    /// The low bit where that selects an instruction set and is no part of a code address, or else 0.
    mode_bit: u64,
    /// The code sections that share addresses, each run of them as one range. Sorted.
    overlays: Vec<Range<u64>>,
    /// Whether the layout assigned the addresses. Users then see a section and an offset instead.
    pub is_relocatable: bool,
    pub(crate) at_zero: AtZero,
}

impl Layout {
    /// With `assigned_size`, the sections are placed one after another as a linker would, at addresses
    /// of that many bytes.
    /// `symbols` is read only if code starts at address 0. `has_mode_bit` says that the low bit of a
    /// code address selects an instruction set.
    pub(crate) fn new<'d>(
        headers: impl Iterator<Item = SectionHeader<'d>>,
        symbols: impl Iterator<Item = SymbolEntry<'d>>,
        assigned_size: Option<u8>,
        has_mode_bit: bool,
    ) -> Self {
        let section = |header: &SectionHeader<'_>| Section {
            name: String::from_utf8_lossy(header.name).into(),
            address: header.address,
            size: header.size,
            is_code: header.is_code,
        };
        let loaded = headers.filter(|header| header.is_loaded);
        let mut allocated: Vec<_> = loaded
            .map(|header| (header.index, section(&header)))
            .collect();
        // Code comes first, so that large data cannot push it past a narrow address size.
        allocated.sort_by_key(|(_, section)| (!section.is_code, section.address));
        let by_index: HashMap<usize, usize> =
            allocated.iter().map(|(index, _)| *index).zip(0..).collect();
        let mut sections: Vec<Section> = allocated.into_iter().map(|(_, s)| s).collect();
        let code: Vec<usize> = (0..sections.len())
            .filter(|&i| sections[i].is_code && sections[i].size > 0)
            .collect();

        let assigned_size = assigned_size.filter(|_| !code.is_empty());
        let is_relocatable = assigned_size.is_some();
        // With wide gaps, 128 small functions in sections of their own would fill a 16-bit machine.
        if let Some(size) = assigned_size
            && place(&mut sections, GAP) >= address_mask(size) - 1
        {
            place(&mut sections, NARROW_GAP);
        }
        let first_code = by_index.iter().find(|(_, i)| Some(*i) == code.first());
        let zero = first_code.filter(|(_, i)| sections[**i].address == 0);
        Self {
            mode_bit: has_mode_bit.into(),
            at_zero: zero.map_or_else(AtZero::default, |(index, _)| AtZero::new(symbols, *index)),
            overlays: overlays(code.iter().map(|&i| &sections[i])),
            lowest_code: code.first().map_or(0, |&index| sections[index].address),
            sections,
            by_index,
            code,
            is_relocatable,
        }
    }

    /// Every loaded section: the code sections and then the others, each group in the order of
    /// addresses.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The section with this index in the file's section table, if it is loaded.
    pub fn section(&self, index: usize) -> Option<&Section> {
        Some(&self.sections[*self.by_index.get(&index)?])
    }

    /// The sections that hold code and are not empty, in the order of their addresses.
    pub fn code_sections(&self) -> impl Iterator<Item = &Section> {
        self.code.iter().map(|&i| &self.sections[i])
    }

    /// The code section that holds `address`, or that ends there.
    pub fn code_at(&self, address: u64) -> Option<&Section> {
        let after = self
            .code
            .partition_point(|&i| self.sections[i].address <= address);
        let section = &self.sections[self.code[after.checked_sub(1)?]];
        (address <= section.end()).then_some(section)
    }

    /// Whether the address is in one of several code sections that are loaded to the same place in turn.
    pub fn is_overlaid(&self, address: u64) -> bool {
        let later = self.overlays.partition_point(|run| run.end <= address);
        self.overlays
            .get(later)
            .is_some_and(|run| run.contains(&address))
    }

    /// Whether the order of two addresses is known. Across an object's sections it is not.
    #[inline]
    pub fn are_comparable(&self, a: u64, b: u64) -> bool {
        let start = |address: u64| self.code_at(address).map(|section| section.address);
        !self.is_relocatable || start(a) == start(b)
    }

    /// Whether this is what a linker leaves for code that it dropped: -1, -2, or something below
    /// all code (0, 1 or a bare addend).
    #[inline]
    pub fn is_discarded(&self, address: u64, address_size: u8) -> bool {
        address >= address_mask(address_size) - 1 || address < self.lowest_code
    }

    /// Whether the low bit of a code address selects an instruction set.
    pub(super) fn has_mode_bit(&self) -> bool {
        self.mode_bit != 0
    }

    /// The instruction that a code address names, without the bit that selects Thumb, MIPS16 or
    /// microMIPS.
    ///
    /// Symbols have that bit, and DWARF inherits it from them in some places only. GNU as sets it in
    /// a Thumb function's `DW_AT_low_pc` and in MIPS line tables, and lld in whatever a microMIPS label
    /// relocates. No instruction of these machines starts at an odd address, so clearing it loses nothing.
    #[inline]
    pub fn without_mode_bit(&self, address: u64) -> u64 {
        address & !self.mode_bit
    }

    /// The address past a range that has been computed modulo the address size. Code that fills the
    /// last byte of a 16-bit or 32-bit address space, as a reset vector does, seems to end at 0.
    #[inline]
    pub fn unwrapped_end(&self, begin: u64, end: u64, address_size: u8) -> u64 {
        if end != 0 || begin == 0 {
            return end;
        }
        let top = address_mask(address_size).wrapping_add(1);
        let last = self.code.last().map(|&index| &self.sections[index]);
        let reaches_top = last.is_some_and(|section| section.end() == top);
        if reaches_top { top } else { end }
    }

    /// An address as users know it: `.text+0x10` in a relocatable file, and a number in any other.
    pub fn display(&self, address: u64) -> String {
        match self.code_at(address) {
            Some(section) if self.is_relocatable => {
                format!("{}+{:#x}", section.name, address - section.address)
            }
            _ => format!("{address:#x}"),
        }
    }
}

/// The ranges in which code sections overlap. `code` is in the order of addresses.
fn overlays<'s>(code: impl Iterator<Item = &'s Section>) -> Vec<Range<u64>> {
    let mut runs: Vec<(Range<u64>, bool)> = Vec::new();
    for section in code {
        match runs.last_mut().filter(|(run, _)| section.address < run.end) {
            Some((run, is_shared)) => (run.end, *is_shared) = (run.end.max(section.end()), true),
            None => runs.push((section.address..section.end(), false)),
        }
    }
    runs.into_iter()
        .filter_map(|(run, is_shared)| is_shared.then_some(run))
        .collect()
}
