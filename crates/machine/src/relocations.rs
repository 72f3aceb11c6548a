//! The addresses that relocations put in an object's instructions, and in any file's GOT or TOC.

use std::collections::{BTreeMap, HashMap};

use opdwarf_dwarf::container::{Linkage, Program, RelocationKind, RelocationSymbol, Section};

use crate::instruction::{Base, Flow, Instruction, Source, Sum};
use crate::machine::Machine;
use crate::step::{Control, Step};
use crate::x86;

/// Each undefined symbol is given 4 GiB here, where no machine has addresses, and lies in their middle.
const UNDEFINED: u64 = 1 << 62;
const MIDDLE: u64 = 1 << 31;

/// Whether the section holds addresses that the compiler or linker put there for the code to load.
pub fn is_table(section: &Section) -> bool {
    matches!(&*section.name, ".got" | ".toc")
}

#[derive(Clone, Copy)]
struct Relocation {
    kind: RelocationKind,
    /// The symbol's address plus the addend.
    target: Option<u64>,
    /// The symbol's address, if it is a variable's own and not that of a section or an anchor.
    symbol: Option<u64>,
}

/// The targets of the relocations in code and in the GOT and TOC.
pub struct Relocations<'a> {
    machine: Machine,
    /// By the field's address.
    in_code: BTreeMap<u64, Relocation>,
    in_tables: HashMap<u64, Option<u64>>,
    /// By the symbol's index.
    undefined: HashMap<u64, &'a str>,
}

impl<'a> Relocations<'a> {
    pub(crate) fn read(
        program: &Program<'a>,
        machine: Machine,
        sections: &[Section],
    ) -> Result<Self, String> {
        let mut all = Self {
            machine,
            in_code: BTreeMap::new(),
            in_tables: HashMap::new(),
            undefined: HashMap::new(),
        };
        if program.header().linkage != Linkage::Relocatable {
            all.read_dynamic(program, sections);
            return Ok(all);
        }
        let is_wanted = |section: &Section| section.is_code || is_table(section);
        let read = program.relocations(is_wanted, |section, relocation| {
            let start = all.address_of(relocation.symbol);
            let target = start
                .zip(relocation.addend)
                .map(|(start, addend)| start.wrapping_add_signed(addend));
            if !section.is_code {
                all.in_tables.insert(relocation.address, target);
            } else if relocation.kind != RelocationKind::Nothing {
                let symbol = match relocation.symbol {
                    RelocationSymbol::Defined {
                        is_variable: false, ..
                    } => None,
                    _ => start,
                };
                all.in_code.insert(
                    relocation.address,
                    Relocation {
                        kind: relocation.kind,
                        target,
                        symbol,
                    },
                );
            }
        });
        read?;
        Ok(all)
    }

    fn read_dynamic(&mut self, program: &Program<'a>, sections: &[Section]) {
        // A linked file has at most a `.got` and a `.toc`.
        let tables = sections.iter().filter(|section| is_table(section)).take(2);
        let tables: Vec<_> = tables.map(|table| table.address..table.end()).collect();
        program.dynamic_relocations(|relocation| {
            if !tables
                .iter()
                .any(|table| table.contains(&relocation.address))
            {
                return;
            }
            let start = match relocation.kind {
                RelocationKind::LoadRelative => Some(0),
                RelocationKind::Absolute => self.address_of(relocation.symbol),
                _ => None,
            };
            let target =
                start.map(|start| start.wrapping_add_signed(relocation.addend.unwrap_or(0)));
            self.in_tables.insert(relocation.address, target);
        });
    }

    /// A symbol's address. An external symbol is given one, which `undefined` turns back into its name.
    fn address_of(&mut self, symbol: RelocationSymbol<'a>) -> Option<u64> {
        match symbol {
            RelocationSymbol::Defined { address, .. } => Some(address),
            RelocationSymbol::External { index, name } => {
                self.undefined.insert(index as u64, name);
                Some(UNDEFINED | (index as u64) << 32 | MIDDLE)
            }
            RelocationSymbol::None => None,
        }
    }

    /// The name and address of the undefined symbol that this address is near.
    pub fn undefined(&self, address: u64) -> Option<(&'a str, u64)> {
        let name = self
            .undefined
            .get(&(address.checked_sub(UNDEFINED)? >> 32))?;
        Some((name, address >> 32 << 32 | MIDDLE))
    }

    /// The target of the GOT or TOC entry at this address. None if the entry has no relocation, and an
    /// inner None if its target is not known.
    pub fn entry(&self, address: u64) -> Option<Option<u64>> {
        self.in_tables.get(&address).copied()
    }

    /// Replaces the placeholder in an object's branch, jump or call with its relocation's target.
    #[inline]
    pub(crate) fn apply_to_steps(&self, steps: &mut [Step]) {
        if self.in_code.is_empty() {
            return;
        }
        for step in steps {
            let (start, end) = (step.address, step.end());
            if let Control::Branch(to) | Control::Jump(to) | Control::Call(to) = &mut step.control
                && let Some((&place, relocation)) = self.in_code.range(start..end).next_back()
            {
                // x86-64's addend makes up for the distance from the field to the next instruction.
                let rest = if self.machine == Machine::X86 {
                    end - place
                } else {
                    0
                };
                let is_direct = to.is_some() && relocation.kind == RelocationKind::CompletesAddress;
                *to = (relocation.target.filter(|_| is_direct))
                    .map(|target| target.wrapping_add(rest));
            }
        }
    }

    /// Replaces the placeholders in an object's instruction with the targets of its relocations.
    pub fn apply(&self, instruction: &mut Instruction, bytes: &[u8]) {
        let (start, end) = (instruction.address, instruction.end());
        let is_x86 = self.machine == Machine::X86;
        for (&place, relocation) in self.in_code.range(start..end) {
            let Relocation {
                kind,
                mut target,
                symbol,
            } = *relocation;
            let address = |target: u64| Sum {
                symbol,
                ..Sum::address(target)
            };
            if is_x86 && kind != RelocationKind::Absolute {
                // The addend makes up for the distance from the field to the next instruction.
                target = target.map(|target| target.wrapping_add(end - place));
            }
            let relocated = |old: Sum| match (kind, target, old.base, old.index) {
                (
                    RelocationKind::CompletesAddress | RelocationKind::CompletesGotAddress,
                    Some(target),
                    _,
                    None,
                ) => address(target),
                (RelocationKind::Absolute, Some(target), Base::Zero, index) => Sum {
                    index,
                    ..address(target)
                },
                (RelocationKind::Absolute, Some(target), Base::Register(base), None) => Sum {
                    index: Some((base, 1)),
                    ..address(target)
                },
                _ => Sum::UNKNOWN,
            };
            if let Some(memory) = &mut instruction.memory {
                // Else it is the value that is stored or compared.
                if !is_x86 || x86::instruction::is_displacement(bytes, place - start) {
                    memory.address = relocated(memory.address);
                    memory.is_through_got = kind == RelocationKind::CompletesGotAddress;
                }
            } else if let Flow::Branch(to) | Flow::Jump(to) | Flow::Call(to) = &mut instruction.flow
            {
                let is_direct = to.is_some() && kind == RelocationKind::CompletesAddress;
                *to = if is_direct { target } else { None };
            } else if let Some((_, source)) = &mut instruction.assigned {
                *source = Source::Sum(match *source {
                    Source::Sum(old) if kind != RelocationKind::CompletesGotAddress => {
                        relocated(old)
                    }
                    _ => Sum::UNKNOWN,
                });
            }
        }
    }
}
