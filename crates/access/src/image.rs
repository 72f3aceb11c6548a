//! The file's code, its GOT and TOC, and what kind of program it is.

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::container::{Architecture, Linkage, Program, Section};
use opdwarf_dwarf::meaning::Units;

use crate::answer::Error;
use crate::decode::{Instruction, Machine};
use crate::relocations::{Relocations, is_table};

const KERNEL_SECTIONS: [&str; 4] = [
    ".modinfo",
    ".gnu.linkonce.this_module",
    "__ksymtab",
    "__ex_table",
];

pub struct Image<'a> {
    pub machine: Machine,
    /// Whether the file has one of Linux's sections, or code in the upper half of memory.
    pub is_kernel: bool,
    /// Whether it is a Go program, whose callees preserve no register.
    pub is_go: bool,
    /// Whether the file is linked for one address, so that a plain number can be an address in it.
    is_fixed: bool,
    /// Indexes in `sections`. Thread-local sections are left out, since they share their addresses with
    /// others.
    by_address: Intervals<usize>,
    sections: &'a [Section],
    program: Program<'a>,
    pub relocations: Relocations<'a>,
}

fn is_per_cpu(section: &Section) -> bool {
    section.name.starts_with(".data..percpu")
}

impl<'a> Image<'a> {
    pub fn new(units: &Units<'a>) -> Result<Self, Error> {
        let program = Program::new(units.file);
        let header = program.header();
        let machine = match (header.architecture, header.address_size) {
            (Architecture::X86_64, 8) => Machine::X86,
            (Architecture::Aarch64, 8) => Machine::Aarch64,
            (Architecture::Ppc64, _) => Machine::Power {
                is_big_endian: header.is_big_endian,
            },
            _ => return Err(Error::Machine(header.machine_number)),
        };
        let has_code = program.has_code().map_err(Error::Damaged)?;
        if !has_code && units.layout().code_sections().next().is_some() {
            return Err(Error::NoCode);
        }
        let has = |name| program.section(name).is_some();
        let sections = units.layout().sections();
        let loaded = (sections.iter().enumerate())
            .filter(|(_, section)| !matches!(&*section.name, ".tbss" | ".tdata"));
        Ok(Self {
            machine,
            is_kernel: KERNEL_SECTIONS.into_iter().any(has)
                || units
                    .layout()
                    .code_sections()
                    .any(|section| section.address >> 63 == 1),
            is_go: has(".gopclntab") || has(".go.buildinfo"),
            is_fixed: header.linkage == Linkage::Fixed,
            by_address: Intervals::new(
                loaded.map(|(index, section)| (section.address..section.end(), index)),
            ),
            sections,
            relocations: Relocations::read(&program, machine, sections)?,
            program,
        })
    }

    /// The code from this address to the end of its section. Empty outside the code.
    pub fn bytes(&self, address: u64) -> &'a [u8] {
        match self.program.section_and_bytes_at(address) {
            Some((section, bytes)) if section.is_code => bytes,
            _ => &[],
        }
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
        self.section_at(address)
            .filter(|section| is_table(section))?;
        self.relocations.entry(address).unwrap_or_else(|| {
            let value = self.program.u64_at(address)?;
            (value != 0 && self.section_at(value).is_some()).then_some(value)
        })
    }
}
