//! The addresses that relocations put in an object's instructions, and in any file's GOT or TOC.

use std::collections::{BTreeMap, HashMap};

use object::elf::*;
use object::{
    Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, SectionIndex,
    SymbolIndex, SymbolKind,
};
use opdwarf_dwarf::container::{RelocationTables, Section};

use crate::answer::Error;
use crate::decode::{self, Base, Flow, Instruction, Machine, Source, Sum};
use crate::image::is_table;

/// Each undefined symbol is given 4 GiB here, where no machine has addresses, and lies in their middle.
const UNDEFINED: u64 = 1 << 62;
const MIDDLE: u64 = 1 << 31;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// With the base register, it makes the target's address. So the register need not be followed.
    Whole,
    /// The same for the target's entry in the GOT.
    Got,
    /// It is a number in the instruction, and any registers are added to it.
    Absolute,
    Nothing,
    /// The upper half of an address, or thread-local storage.
    Other,
}

fn meaning(machine: Machine, r_type: RelocationType) -> Meaning {
    match machine {
        Machine::X86 => match r_type {
            R_X86_64_NONE => Meaning::Nothing,
            R_X86_64_64 | R_X86_64_32 | R_X86_64_32S => Meaning::Absolute,
            R_X86_64_PC32 | R_X86_64_PLT32 => Meaning::Whole,
            R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => Meaning::Got,
            _ => Meaning::Other,
        },
        Machine::Aarch64 => match r_type {
            R_AARCH64_NONE => Meaning::Nothing,
            R_AARCH64_ADD_ABS_LO12_NC
            | R_AARCH64_ADR_PREL_LO21
            | R_AARCH64_LD_PREL_LO19
            | R_AARCH64_LDST8_ABS_LO12_NC
            | R_AARCH64_LDST16_ABS_LO12_NC
            | R_AARCH64_LDST32_ABS_LO12_NC
            | R_AARCH64_LDST64_ABS_LO12_NC
            | R_AARCH64_LDST128_ABS_LO12_NC
            | R_AARCH64_CALL26
            | R_AARCH64_JUMP26
            | R_AARCH64_CONDBR19
            | R_AARCH64_TSTBR14 => Meaning::Whole,
            R_AARCH64_LD64_GOT_LO12_NC | R_AARCH64_LD64_GOTPAGE_LO15 => Meaning::Got,
            _ => Meaning::Other,
        },
        Machine::Power { .. } => match r_type {
            R_PPC64_NONE | R_PPC64_ENTRY | R_PPC64_PCREL_OPT => Meaning::Nothing,
            R_PPC64_TOC16 | R_PPC64_TOC16_LO | R_PPC64_TOC16_DS | R_PPC64_TOC16_LO_DS
            | R_PPC64_PCREL34 | R_PPC64_REL24 | R_PPC64_REL24_NOTOC | R_PPC64_REL14 => {
                Meaning::Whole
            }
            R_PPC64_GOT16_DS | R_PPC64_GOT16_LO_DS | R_PPC64_GOT_PCREL34 => Meaning::Got,
            _ => Meaning::Other,
        },
    }
}

#[derive(Clone, Copy)]
struct Relocation {
    meaning: Meaning,
    /// The symbol's address plus the addend.
    target: Option<u64>,
    /// The symbol's address, if it is a variable's own and not that of a section or an anchor.
    symbol: Option<u64>,
}

pub struct Relocations<'a> {
    machine: Machine,
    /// By the field's address.
    in_code: BTreeMap<u64, Relocation>,
    in_tables: HashMap<u64, Option<u64>>,
    /// By the symbol's index.
    undefined: HashMap<u64, &'a str>,
}

impl<'a> Relocations<'a> {
    pub fn read(
        elf: &object::File<'a>,
        machine: Machine,
        number: u16,
        placed: &HashMap<SectionIndex, &Section>,
    ) -> Result<Self, Error> {
        let mut all = Self {
            machine,
            in_code: BTreeMap::new(),
            in_tables: HashMap::new(),
            undefined: HashMap::new(),
        };
        let Some(tables) = RelocationTables::new(elf, object::elf::Machine(number)) else {
            all.read_dynamic(elf, placed);
            return Ok(all);
        };
        let mut sections: Vec<_> = placed.iter().collect();
        sections.sort_by_key(|(index, _)| index.0);
        for (&index, section) in sections
            .into_iter()
            .filter(|(_, it)| it.is_code || is_table(it))
        {
            let read = tables.each(index, |entry| {
                let symbol = elf.symbol_by_index(SymbolIndex(entry.symbol)).ok();
                let is_variable = symbol.as_ref().is_some_and(|symbol| {
                    // Clang's `.L_MergedGlobals` holds several variables.
                    let is_label = symbol.name().is_ok_and(|name| name.starts_with(".L"));
                    symbol.is_undefined() || (symbol.kind() == SymbolKind::Data && !is_label)
                });
                let start = symbol.and_then(|symbol| match symbol.section_index() {
                    Some(home) => Some(placed.get(&home)?.address.wrapping_add(symbol.address())),
                    None => all.add_undefined(&symbol),
                });
                let target = start
                    .zip(entry.addend)
                    .map(|(it, addend)| it.wrapping_add_signed(addend));
                let place = section.address.wrapping_add(entry.offset as u64);
                match meaning(machine, RelocationType(entry.r_type)) {
                    _ if !section.is_code => _ = all.in_tables.insert(place, target),
                    Meaning::Nothing => {}
                    meaning => {
                        let symbol = if is_variable { start } else { None };
                        all.in_code.insert(
                            place,
                            Relocation {
                                meaning,
                                target,
                                symbol,
                            },
                        );
                    }
                }
            });
            read.map_err(Error::Damaged)?;
        }
        Ok(all)
    }

    fn read_dynamic(&mut self, elf: &object::File<'a>, placed: &HashMap<SectionIndex, &Section>) {
        let tables: Vec<_> = placed.values().filter(|it| is_table(it)).take(2).collect();
        let symbols = elf.dynamic_symbol_table();
        for (place, entry) in elf.dynamic_relocations().into_iter().flatten() {
            let RelocationFlags::Elf { r_type } = entry.flags() else {
                continue;
            };
            if !tables
                .iter()
                .any(|it| (it.address..it.end()).contains(&place))
            {
                continue;
            }
            let (relative, symbolic) = match self.machine {
                Machine::X86 => (R_X86_64_RELATIVE, [R_X86_64_GLOB_DAT, R_X86_64_64]),
                Machine::Aarch64 => (R_AARCH64_RELATIVE, [R_AARCH64_GLOB_DAT, R_AARCH64_ABS64]),
                Machine::Power { .. } => (R_PPC64_RELATIVE, [R_PPC64_GLOB_DAT, R_PPC64_ADDR64]),
            };
            let start = match (entry.target(), &symbols) {
                _ if r_type == relative => Some(0),
                (RelocationTarget::Symbol(index), Some(symbols)) if symbolic.contains(&r_type) => {
                    (symbols.symbol_by_index(index).ok()).and_then(|symbol| {
                        match symbol.is_undefined() {
                            true => self.add_undefined(&symbol),
                            false => Some(symbol.address()),
                        }
                    })
                }
                _ => None,
            };
            let target = start.map(|start| start.wrapping_add_signed(entry.addend()));
            self.in_tables.insert(place, target);
        }
    }

    fn add_undefined(&mut self, symbol: &object::Symbol<'a, '_>) -> Option<u64> {
        let index = symbol.index().0 as u64;
        let name = symbol
            .name()
            .ok()
            .filter(|_| symbol.is_undefined() || symbol.is_common())?;
        self.undefined.insert(index, name);
        Some(UNDEFINED | index << 32 | MIDDLE)
    }

    /// The name and address of the undefined symbol that this address is near.
    pub fn undefined(&self, address: u64) -> Option<(&'a str, u64)> {
        let name = self
            .undefined
            .get(&(address.checked_sub(UNDEFINED)? >> 32))?;
        Some((name, address >> 32 << 32 | MIDDLE))
    }

    /// None if the entry has no relocation.
    pub fn entry(&self, address: u64) -> Option<Option<u64>> {
        self.in_tables.get(&address).copied()
    }

    pub fn apply(&self, instruction: &mut Instruction, bytes: &[u8]) {
        let (start, end) = (instruction.address, instruction.end());
        let is_x86 = self.machine == Machine::X86;
        for (&place, relocation) in self.in_code.range(start..end) {
            let Relocation {
                meaning,
                mut target,
                symbol,
            } = *relocation;
            let address = |target: u64| Sum {
                symbol,
                ..Sum::address(target)
            };
            if is_x86 && meaning != Meaning::Absolute {
                // The addend makes up for the distance from the field to the next instruction.
                target = target.map(|target| target.wrapping_add(end - place));
            }
            let relocated = |old: Sum| match (meaning, target, old.base, old.index) {
                (Meaning::Whole | Meaning::Got, Some(target), _, None) => address(target),
                (Meaning::Absolute, Some(target), Base::Zero, index) => Sum {
                    index,
                    ..address(target)
                },
                (Meaning::Absolute, Some(target), Base::Register(base), None) => Sum {
                    index: Some((base, 1)),
                    ..address(target)
                },
                _ => Sum::UNKNOWN,
            };
            if let Some(memory) = &mut instruction.memory {
                // Else it is the value that is stored or compared.
                if !is_x86 || decode::is_displacement(bytes, place - start) {
                    memory.address = relocated(memory.address);
                    memory.is_through_got = meaning == Meaning::Got;
                }
            } else if let Flow::Branch(to) | Flow::Jump(to) | Flow::Call(to) = &mut instruction.flow
            {
                *to = to.and(target).filter(|_| meaning == Meaning::Whole);
            } else if let Some((_, source)) = &mut instruction.assigned {
                *source = Source::Sum(match *source {
                    Source::Sum(old) if meaning != Meaning::Got => relocated(old),
                    _ => Sum::UNKNOWN,
                });
            }
        }
    }
}
