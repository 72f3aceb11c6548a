//! The file's code and tables of addresses, at the reader's placed addresses.

use std::collections::{BTreeMap, HashMap};

use object::{Object, ObjectKind, ObjectSection, SectionFlags, SectionIndex, elf};
use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::container::Section;
use opdwarf_dwarf::meaning::Units;

use crate::answer::Error;
use crate::decode::{Instruction, Machine};
use crate::relocations::Relocations;

const KERNEL_SECTIONS: [&str; 4] = [
    ".modinfo",
    ".gnu.linkonce.this_module",
    "__ksymtab",
    "__ex_table",
];

pub struct Image<'a> {
    pub machine: Machine,
    /// It has one of Linux's sections, or code in the upper half of memory.
    pub is_kernel: bool,
    /// Go's callees preserve no register.
    pub is_go: bool,
    /// It is linked for one address, so a plain number can be an address in it.
    is_fixed: bool,
    is_little_endian: bool,
    /// Without thread-local ones, whose addresses are those of others.
    by_address: Intervals<usize>,
    sections: &'a [Section],
    /// By address, the bytes of code and of tables of addresses.
    contents: BTreeMap<u64, &'a [u8]>,
    pub relocations: Relocations<'a>,
}

/// Whether it holds addresses that the compiler or linker put there for the code to load.
pub fn is_table(section: &Section) -> bool {
    matches!(&*section.name, ".got" | ".toc")
}

fn is_per_cpu(section: &Section) -> bool {
    section.name.starts_with(".data..percpu")
}

impl<'a> Image<'a> {
    pub fn new(units: &Units<'a>) -> Result<Self, Error> {
        let damaged = |error: object::Error| Error::Damaged(error.to_string());
        let elf =
            object::File::parse(units.stripped_elf().unwrap_or(units.elf())).map_err(damaged)?;
        let is_little_endian = elf.is_little_endian();
        let machine = match elf::Machine(units.machine()) {
            elf::EM_X86_64 if elf.is_64() => Machine::X86,
            elf::EM_AARCH64 if elf.is_64() => Machine::Aarch64,
            elf::EM_PPC64 => Machine::Power {
                is_big_endian: !is_little_endian,
            },
            _ => return Err(Error::Machine(units.machine())),
        };
        let placed = place(&elf, units.layout().sections());
        let (mut contents, mut has_code) = (BTreeMap::new(), false);
        for (&index, section) in &placed {
            if section.is_code || is_table(section) {
                let bytes = elf.section_by_index(index).and_then(|it| it.data());
                let bytes = bytes.map_err(damaged)?;
                if !bytes.is_empty() {
                    contents.insert(section.address, bytes);
                    has_code |= section.is_code;
                }
            }
        }
        if !has_code && units.layout().code_sections().next().is_some() {
            return Err(Error::NoCode);
        }
        let has = |name| elf.section_by_name(name).is_some();
        let sections = units.layout().sections();
        let loaded = (sections.iter().enumerate())
            .filter(|(_, it)| !matches!(&*it.name, ".tbss" | ".tdata"));
        Ok(Self {
            machine,
            is_kernel: KERNEL_SECTIONS.into_iter().any(has)
                || units
                    .layout()
                    .code_sections()
                    .any(|it| it.address >> 63 == 1),
            is_go: has(".gopclntab") || has(".go.buildinfo"),
            is_fixed: elf.kind() == ObjectKind::Executable,
            is_little_endian,
            by_address: Intervals::new(loaded.map(|(index, it)| (it.address..it.end(), index))),
            sections,
            contents,
            relocations: Relocations::read(&elf, machine, units.machine(), &placed)?,
        })
    }

    /// From this address to its section's end.
    pub fn bytes(&self, address: u64) -> &'a [u8] {
        let found = self.contents.range(..=address).next_back();
        let rest =
            found.and_then(|(start, bytes)| bytes.get(usize::try_from(address - start).ok()?..));
        rest.unwrap_or_default()
    }

    pub fn decode(&self, address: u64) -> Option<Instruction> {
        let bytes = self.bytes(address);
        let mut instruction = self.machine.decode(bytes, address)?;
        self.relocations.apply(&mut instruction, bytes);
        Some(instruction)
    }

    pub fn section_at(&self, address: u64) -> Option<&'a Section> {
        Some(&self.sections[*self.by_address.at(address).first()?])
    }

    /// Whether a kernel's variable at this address has a copy for each processor.
    pub fn is_per_cpu(&self, address: u64) -> bool {
        self.is_kernel && self.section_at(address).is_some_and(is_per_cpu)
    }

    /// Whether a number in the code is an address. x86-64 Linux counts its per-CPU variables from 0.
    pub fn is_address(&self, number: u64) -> bool {
        let is_real = |section: &Section| section.address != 0;
        self.is_fixed && self.section_at(number).is_some_and(is_real)
    }

    /// The address that an entry of the GOT or TOC holds.
    pub fn entry(&self, address: u64) -> Option<u64> {
        self.section_at(address).filter(|it| is_table(it))?;
        self.relocations.entry(address).unwrap_or_else(|| {
            let bytes = *self.bytes(address).first_chunk()?;
            let value = match self.is_little_endian {
                true => u64::from_le_bytes(bytes),
                false => u64::from_be_bytes(bytes),
            };
            self.section_at(value).filter(|_| value != 0).map(|_| value)
        })
    }
}

/// Pairs the file's sections with the layout's, which may be those of its debug file.
fn place<'a>(elf: &object::File<'_>, layout: &'a [Section]) -> HashMap<SectionIndex, &'a Section> {
    let mut by_name: HashMap<&str, Vec<&Section>> = HashMap::new();
    for section in layout.iter().rev() {
        by_name.entry(&section.name).or_default().push(section);
    }
    let is_allocated = |section: &object::Section<'_, '_>| matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_ALLOC));
    let mut allocated: Vec<_> = elf.sections().filter(is_allocated).collect();
    allocated.sort_by_key(ObjectSection::address);
    let pair = |section: object::Section<'_, '_>| {
        Some((
            section.index(),
            by_name.get_mut(section.name().ok()?)?.pop()?,
        ))
    };
    allocated.into_iter().filter_map(pair).collect()
}
