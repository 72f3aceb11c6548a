//! The tables in which a kernel or module lists places in its own code.

use std::collections::HashMap;
use std::ops::Range;

use opdwarf_dwarf::container::{Program, RelocationSymbol};

use crate::target::Target;

pub struct KernelTable {
    /// The names of its section in a module.
    sections: &'static [&'static str],
    /// The symbols at its start and end in a kernel.
    bounds: [&'static str; 2],
    /// The sizes that an entry has in some configuration. Empty if each entry is one pointer.
    entry_sizes: &'static [u64],
}

/// The functions marked `NOKPROBE_SYMBOL`.
pub const BLACKLIST: KernelTable = KernelTable {
    sections: &["_kprobe_blacklist"],
    bounds: ["__start_kprobe_blacklist", "__stop_kprobe_blacklist"],
    entry_sizes: &[],
};
pub const FTRACE_SITES: KernelTable = KernelTable {
    sections: &["__mcount_loc", "__patchable_function_entries"],
    bounds: ["__start_mcount_loc", "__stop_mcount_loc"],
    entry_sizes: &[],
};
pub const JUMP_LABELS: KernelTable = KernelTable {
    sections: &["__jump_table"],
    bounds: ["__start___jump_table", "__stop___jump_table"],
    entry_sizes: &[12, 16, 24],
};
pub const STATIC_CALLS: KernelTable = KernelTable {
    sections: &[".static_call_sites"],
    bounds: ["__start_static_call_sites", "__stop_static_call_sites"],
    entry_sizes: &[8],
};
pub const BUGS: KernelTable = KernelTable {
    sections: &["__bug_table"],
    bounds: ["__start___bug_table", "__stop___bug_table"],
    entry_sizes: &[4, 8, 12, 16, 20, 24],
};
pub const EXCEPTIONS: KernelTable = KernelTable {
    sections: &["__ex_table"],
    bounds: ["__start___ex_table", "__stop___ex_table"],
    entry_sizes: &[8, 12],
};

/// x86's `struct alt_instr`.
pub const ALTERNATIVES: KernelTable = KernelTable {
    sections: &[".altinstructions"],
    bounds: ["__alt_instructions", "__alt_instructions_end"],
    entry_sizes: &[12, 13, 14],
};
/// x86's `struct paravirt_patch_site`.
pub const PARAVIRT_CALLS: KernelTable = KernelTable {
    sections: &[".parainstructions"],
    bounds: ["__parainstructions", "__parainstructions_end"],
    entry_sizes: &[8, 16],
};

impl KernelTable {
    /// The address that each entry starts with, sorted. Empty if the file has no such table.
    pub fn read(&self, target: &Target<'_, '_>) -> Result<Vec<u64>, String> {
        let entries = self.entries(target)?;
        Ok(entries.into_iter().map(|(address, _)| address).collect())
    }

    /// Each entry's address and bytes, sorted by address. Empty if the file has no such table.
    pub fn entries<'a>(&self, target: &Target<'_, 'a>) -> Result<Vec<(u64, &'a [u8])>, String> {
        let (program, layout) = (target.program(), target.units.layout());
        let Some((extent, name)) = self.extent(target).filter(|(extent, _)| !extent.is_empty())
        else {
            return Ok(Vec::new());
        };
        let size = extent.end - extent.start;
        if (program.bytes_at(extent.start).len() as u64) < size {
            return Err(format!(
                "this file lacks the contents of `{name}`; give the kernel or module that it belongs to"
            ));
        }
        let references = if layout.is_relocatable {
            references_in(program, name)
        } else {
            HashMap::new()
        };
        let absolute = |field: u64| match references.get(&field) {
            Some(&address) => Some(address),
            None if layout.is_relocatable => None,
            None => program.pointer_at(field),
        };
        let relative = |field: u64| {
            if layout.is_relocatable {
                return None;
            }
            let offset = program.u32_at(field)?;
            Some(field.wrapping_add_signed((offset as i32).into()))
        };
        let fields = |entry_size: u64| extent.clone().step_by(entry_size as usize);
        let bytes = |field: u64, entry_size: u64| {
            (program.bytes_at(field).get(..entry_size as usize)).unwrap_or_default()
        };
        let mut entries: Vec<_> = if self.entry_sizes.is_empty() {
            let word = u64::from(program.header().address_size);
            (fields(word).filter_map(|field| Some((absolute(field)?, bytes(field, word)))))
                .collect()
        } else {
            // The layout depends on the machine, release and configuration. The right one is the
            // smallest by which every entry points at code.
            let in_code = |address: Option<u64>| address.filter(|&pc| layout.code_at(pc).is_some());
            let mut entry_sizes = self
                .entry_sizes
                .iter()
                .filter(|&entry_size| size % entry_size == 0);
            let found = entry_sizes.find_map(|&entry_size| {
                let all = |read: &dyn Fn(u64) -> Option<u64>| -> Option<Vec<_>> {
                    fields(entry_size)
                        .map(|field| Some((in_code(read(field))?, bytes(field, entry_size))))
                        .collect()
                };
                all(&relative).or_else(|| all(&absolute))
            });
            found.ok_or_else(|| format!("the entries of `{name}` have no known layout"))?
        };
        entries.sort_unstable_by_key(|(address, _)| *address);
        Ok(entries)
    }

    fn extent(&self, target: &Target<'_, '_>) -> Option<(Range<u64>, &'static str)> {
        if let Some(extent) = between(target, self.bounds) {
            return Some((extent, self.sections[0]));
        }
        self.sections.iter().find_map(|&name| {
            let mut sections = target.units.layout().sections().iter();
            let section = sections.find(|section| section.name == name)?;
            Some((section.address..section.end(), name))
        })
    }
}

/// The addresses from one symbol to another.
pub fn between(target: &Target<'_, '_>, bounds: [&str; 2]) -> Option<Range<u64>> {
    let [start, end] = bounds.map(|name| target.addresses_of(name).first().copied());
    Some(start?..end?)
}

/// The address that each relocated field in a section of an object refers to, by the field's address.
/// It is the symbol plus the addend, whether the field is absolute or relative.
fn references_in(program: &Program<'_>, name: &str) -> HashMap<u64, u64> {
    let mut references = HashMap::new();
    // The fields whose relocations cannot be read stay unknown.
    _ = program.relocations(
        |section| section.name == name,
        |_, relocation| {
            let stored = || Some(i64::from(program.u32_at(relocation.address)? as i32));
            if let RelocationSymbol::Defined { address, .. } = relocation.symbol
                && let Some(addend) = relocation.addend.or_else(stored)
            {
                // RISC-V's second relocation of a field subtracts the field's own address.
                references
                    .entry(relocation.address)
                    .or_insert(address.wrapping_add_signed(addend));
            }
        },
    );
    references
}
