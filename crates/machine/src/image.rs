//! The file's code, its GOT and TOC, and what kind of program it is.

use opdwarf_dwarf::container::Container;
use std::ops::Range;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::container::{Linkage, Program, Section};
use opdwarf_dwarf::meaning::Units;

use crate::instruction::Instruction;
use crate::machine::Machine;
use crate::relocations::{Relocations, is_table};
use crate::step::Step;

const KERNEL_SECTIONS: [&str; 4] = [
    ".modinfo",
    ".gnu.linkonce.this_module",
    "__ksymtab",
    "__ex_table",
];

/// Why a file's instructions cannot be read at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    /// It is for another machine, whose ELF number this is.
    #[error("the code of ELF machine {0} is not decoded")]
    Machine(u16),
    /// It is not ELF. Other formats have other relocations, and Windows and Apple's systems preserve
    /// other registers across calls.
    #[error("only the code of ELF files is decoded")]
    Container,
    /// It is a separate debug file.
    #[error("the file has no code bytes")]
    NoCode,
    /// Its sections or relocations do not decode.
    #[error("the ELF file with the code is damaged: {0}")]
    Damaged(String),
}

/// A file's code at the addresses of its layout, with its relocations.
pub struct Image<'a> {
    /// The instruction set.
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
    /// The loaded sections' bytes.
    pub program: Program<'a>,
    /// The targets of the relocations in the code, the GOT and the TOC.
    pub relocations: Relocations<'a>,
}

fn is_per_cpu(section: &Section) -> bool {
    section.name.starts_with(".data..percpu")
}

impl<'a> Image<'a> {
    /// Finds the code in the file or in its stripped file, and reads its relocations.
    pub fn new(units: &Units<'a>) -> Result<Self, ImageError> {
        let program = Program::new(units.file);
        let header = program.header();
        if header.container != Container::Elf {
            return Err(ImageError::Container);
        }
        let machine = Machine::of(&header).ok_or(ImageError::Machine(header.machine_number))?;
        let has_code = program.has_code().map_err(ImageError::Damaged)?;
        if !has_code && units.layout().code_sections().next().is_some() {
            return Err(ImageError::NoCode);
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
            relocations: Relocations::read(&program, machine, sections)
                .map_err(ImageError::Damaged)?,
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

    /// Appends the steps of the instructions in a range, up to the end of the section in which it starts.
    pub fn steps(&self, range: Range<u64>, steps: &mut Vec<Step>) {
        let (bytes, first) = (self.bytes(range.start), steps.len());
        let size = range
            .end
            .saturating_sub(range.start)
            .min(bytes.len() as u64);
        self.machine
            .steps(&bytes[..size as usize], range.start, steps);
        self.relocations.apply_to_steps(&mut steps[first..]);
    }

    /// The name of the undefined symbol that a step's target stands for.
    pub fn undefined(&self, target: u64) -> Option<&'a str> {
        Some(self.relocations.undefined(target)?.0)
    }

    /// The instruction at an address as assembly. `name` gives the text for a branch's target.
    pub fn text(&self, address: u64, name: &dyn Fn(u64) -> String) -> String {
        const LONGEST: u64 = 15;
        let mut steps = Vec::new();
        self.steps(address..address.saturating_add(LONGEST), &mut steps);
        let relocated = steps.first().and_then(Step::target);
        self.machine.text(self.bytes(address), address, &|stored| {
            name(relocated.unwrap_or(stored))
        })
    }

    /// The instruction at an address, after relocation.
    pub fn decode(&self, address: u64) -> Option<Instruction> {
        let bytes = self.bytes(address);
        let mut instruction = self.machine.decode(bytes, address)?;
        self.relocations.apply(&mut instruction, bytes);
        Some(instruction)
    }

    /// The loaded section that holds an address.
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
