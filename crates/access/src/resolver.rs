//! Answers for an address: finds its function and block, and runs the block up to it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::num::NonZeroU64;

use opdwarf_machine::{Base, Flow, Image, Instruction, Machine, Memory, Segment};
use opdwarf_reader::{Address, Chain, Doubt, Point, Symbolizer};
use opdwarf_variables::cache::{Cache, DieId};
use opdwarf_variables::cfi::Cfi;
use opdwarf_variables::registers::register_name_in;

use crate::answer::{Access, Cause, Disassembled, Error, Target, Unknown};
use crate::file::FileContext;
use crate::function::{Function, symbol_extent};
use crate::function_state::FunctionState;
use crate::globals::Globals;
use crate::layouts::Layouts;
use crate::static_branches;

/// The decoded functions are dropped when they have more instructions than this in all.
const MAX_KEPT_INSTRUCTIONS: usize = 1 << 20;

/// How many of the functions that share an instruction a message names.
const MAX_NAMED_FUNCTIONS: usize = 8;

/// Finds what the loads and stores of one file touch.
pub struct Resolver<'s, 'a> {
    file: FileContext<'s, 'a>,
    functions: HashMap<FunctionKey, FunctionState<'s, 'a>>,
    kept_instructions: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum FunctionKey {
    Subprogram(DieId),
    /// Code that no subprogram covers, by its symbol's address.
    Code(u64),
}

/// The functions that an address belongs to.
struct OwningFunctions<'s, 'a> {
    /// For each function, a point whose scope is its subprogram. Several where code is folded.
    subprograms: Vec<Point<'s, 'a>>,
    doubts: Vec<String>,
}

impl std::fmt::Debug for Resolver<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}

impl<'s, 'a> Resolver<'s, 'a> {
    /// Finds the file's code, and reads its relocations.
    pub fn new(symbolizer: &'s Symbolizer<'a>) -> Result<Self, Error> {
        let units = symbolizer.units();
        let image = Image::new(units)?;
        let static_branches = image.is_kernel.then(|| static_branches::read(units));
        let file = FileContext {
            symbolizer,
            image,
            static_branches: static_branches.flatten().unwrap_or_default(),
            cfi: Cfi::new(units),
            layouts: Layouts::new(units),
            kernel_types: Cache::default(),
            globals: Globals::new(units),
        };
        Ok(Self {
            file,
            functions: HashMap::new(),
            kept_instructions: 0,
        })
    }

    /// The load or store that starts at this address, or why there is none.
    pub fn access(&mut self, address: &Address<'a>) -> Result<Access<'a>, Unknown> {
        let owners = self.owners_at(address);
        self.access_at(&owners, self.code_address(address)?)
    }

    /// Like [`access`](Self::access), for a caller that has already looked the address up, with the same symbolizer.
    pub fn access_in(&mut self, chain: &Chain<'a>) -> Result<Access<'a>, Unknown> {
        let owners = self.owners(chain);
        self.access_at(&owners, self.code_address(chain.address())?)
    }

    /// The load or store that ran just before the instruction at this address. A sample that is not
    /// precise has the address of the next instruction to run, and not of the one that took the time.
    pub fn access_before(&mut self, address: &Address<'a>) -> Result<Access<'a>, Unknown> {
        let (owners, pc) = (self.owners_at(address), self.code_address(address)?);
        let (state, file) = self.function_state(owners.subprograms.first().copied(), pc)?;
        let function = &state.function;
        let index = (function.index_of(pc))
            .map_err(|_| Unknown::new(Cause::NoInstruction, "no instruction starts here"))?;
        let is_access = |before: &&Instruction| {
            before.end() == pc && before.flow == Flow::Next && before.memory.is_some()
        };
        let Some(before) = function.instructions[..index].last().filter(is_access) else {
            let message = "the instruction that ran before is no load or store";
            return Err(Unknown::new(Cause::NoAccess, message));
        };
        if state.starts_block(index) {
            let message =
                "a branch leads here too, so the instruction that ran before is not known";
            return Err(Unknown::new(Cause::Skid, message));
        }
        let before = file.symbolizer.address_at(before.address);
        self.access(&before)
    }

    /// The usual size in bytes of a cache line on the file's machine.
    pub fn cache_line_size(&self) -> NonZeroU64 {
        match self.file.image.machine {
            Machine::Power { .. } => const { NonZeroU64::new(128).unwrap() },
            _ => const { NonZeroU64::new(64).unwrap() },
        }
    }

    /// Every load and store of the function that holds this address, in the order of addresses.
    pub fn accesses_in_function(
        &mut self,
        address: &Address<'a>,
    ) -> Result<Vec<Access<'a>>, Unknown> {
        let (owners, pc) = (self.owners_at(address), self.code_address(address)?);
        let (function_state, _) = self.function_state(owners.subprograms.first().copied(), pc)?;
        let addresses: Vec<u64> = (function_state.function.instructions.iter())
            .filter(|instruction| instruction.memory.is_some())
            .map(|instruction| instruction.address)
            .collect();
        let accesses = addresses.into_iter().map(|pc| {
            // In arm64 kernels a function's DWARF starts after its symbol.
            if owners.subprograms.is_empty() {
                return self.access(&self.file.symbolizer.address_at(pc));
            }
            self.access_at(&owners, pc)
        });
        Ok(accesses.flatten().collect())
    }

    /// The instructions that start in the `size` bytes from an address.
    pub fn instructions(&self, address: &Address<'a>, size: u64) -> Vec<Disassembled<'a>> {
        let Ok(start) = self.code_address(address) else {
            return Vec::new();
        };
        let (image, symbolizer) = (&self.file.image, self.file.symbolizer);
        let name = |target| {
            (image.undefined(target))
                .map_or_else(|| symbolizer.address_at(target).to_string(), str::to_owned)
        };
        std::iter::successors(image.decode(start), |before| image.decode(before.end()))
            .take_while(|instruction| instruction.address - start < size)
            .map(|instruction| Disassembled {
                address: symbolizer.address_at(instruction.address),
                size: instruction.length.into(),
                text: image.text(instruction.address, &name),
            })
            .collect()
    }

    fn code_address(&self, address: &Address<'a>) -> Result<u64, Unknown> {
        let is_code =
            |&pc: &u64| (self.file.image.section_at(pc)).is_some_and(|section| section.is_code);
        let message = "the address is not in the file's code";
        (address.placed().filter(is_code))
            .ok_or_else(|| Unknown::new(Cause::NoInstruction, message))
    }

    fn owners_at(&self, address: &Address<'a>) -> OwningFunctions<'s, 'a> {
        match self.file.symbolizer.lookup(address, 0) {
            Ok(chain) => self.owners(&chain),
            Err(error) => OwningFunctions {
                subprograms: Vec::new(),
                doubts: vec![error.to_string()],
            },
        }
    }

    fn owners(&self, chain: &Chain<'a>) -> OwningFunctions<'s, 'a> {
        let symbolizer = self.file.symbolizer;
        let subprogram = |candidate: usize| {
            let point = symbolizer.point(chain, candidate)?;
            let scope = point.scopes.calls(point.scope).last()?;
            Some(Point { scope, ..point })
        };
        let all: Vec<_> = (0..=chain.alternatives().count()).map(subprogram).collect();
        // Where each of several chains can be followed, their answers are compared instead.
        let is_compared = |doubt: &Doubt| {
            matches!(doubt, Doubt::Ambiguous | Doubt::Folded) && all.iter().all(Option::is_some)
        };
        let doubts = chain.doubts().iter().filter(|doubt| !is_compared(doubt));
        OwningFunctions {
            doubts: doubts.map(ToString::to_string).collect(),
            subprograms: all.into_iter().flatten().collect(),
        }
    }

    fn access_at(
        &mut self,
        owners: &OwningFunctions<'s, 'a>,
        pc: u64,
    ) -> Result<Access<'a>, Unknown> {
        let (memory, mut target) = self.target(owners.subprograms.first().copied(), pc)?;
        if owners.subprograms.len() > 1 {
            let mut targets = Vec::new();
            for &subprogram in &owners.subprograms {
                let found = self.target(Some(subprogram), pc);
                targets.push((subprogram, found.and_then(|(_, target)| target)));
            }
            if targets.iter().any(|(_, other)| !agree(&target, other)) {
                target = Err(disagreement(&targets));
            }
        }
        Ok(Access {
            address: self.file.symbolizer.address_at(pc),
            direction: memory.direction,
            size: memory.size,
            operand: operand(&self.file, &memory),
            target,
            doubts: owners.doubts.clone(),
        })
    }

    /// The instruction's operand, and what it touches as a part of this function.
    fn target(
        &mut self,
        subprogram: Option<Point<'s, 'a>>,
        pc: u64,
    ) -> Result<(Memory, Result<Target, Unknown>), Unknown> {
        let (function_state, file) = self.function_state(subprogram, pc)?;
        let index = function_state.function.index_of(pc).map_err(|around| {
            let layout = file.symbolizer.units().layout();
            let message = match around {
                Some(instruction) => format!(
                    "the address is inside the instruction at {}",
                    layout.display(instruction.address)
                ),
                None => "the code ends before this instruction does".to_owned(),
            };
            Unknown::new(Cause::NoInstruction, message)
        })?;
        let instruction = function_state.function.instructions[index];
        if !instruction.is_known {
            let message = "the decoder does not know this instruction";
            return Err(Unknown::new(Cause::NoInstruction, message));
        }
        (instruction.memory.zip(function_state.target(file, index)))
            .ok_or_else(|| Unknown::new(Cause::NoAccess, "the instruction is no load or store"))
    }

    fn function_state(
        &mut self,
        subprogram: Option<Point<'s, 'a>>,
        pc: u64,
    ) -> Result<(&mut FunctionState<'s, 'a>, &mut FileContext<'s, 'a>), Unknown> {
        let file = &mut self.file;
        let key = match subprogram {
            Some(point) => FunctionKey::Subprogram(DieId::of(
                point.unit.die(point.scopes.list[point.scope].offset),
            )),
            None => FunctionKey::Code(symbol_extent(file.symbolizer, pc).start),
        };
        if self.kept_instructions > MAX_KEPT_INSTRUCTIONS && !self.functions.contains_key(&key) {
            (self.functions, self.kept_instructions) = Default::default();
        }
        let function_state = match self.functions.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let ranges = match subprogram {
                    Some(point) => point.scopes.code(point.scope).collect(),
                    None => vec![symbol_extent(file.symbolizer, pc)],
                };
                let function =
                    Function::new(file.symbolizer, &file.image, &file.cfi, subprogram, ranges)?;
                self.kept_instructions += function.instructions.len() + 1;
                entry.insert(FunctionState::new(file, function))
            }
        };
        Ok((function_state, file))
    }
}

/// Whether two functions that share an instruction touch the same thing with it.
fn agree(a: &Result<Target, Unknown>, b: &Result<Target, Unknown>) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) => {
            (&a.type_name, a.offset, &a.member) == (&b.type_name, b.offset, &b.member)
        }
        _ => a.is_err() && b.is_err(),
    }
}

fn disagreement(targets: &[(Point<'_, '_>, Result<Target, Unknown>)]) -> Unknown {
    let describe = |(point, target): &(Point<'_, '_>, Result<Target, Unknown>)| {
        let die = point.unit.die(point.scopes.list[point.scope].offset);
        let function = die
            .declaration(point.units)
            .name()
            .unwrap_or("??".to_owned());
        match target {
            Ok(Target {
                type_name,
                member: Some(member),
                ..
            }) => format!("{type_name}.{} in {function}", member.path),
            Ok(target) => format!("{} in {function}", target.type_name),
            Err(_) => format!("not known in {function}"),
        }
    };
    let mut parts: Vec<_> = targets
        .iter()
        .take(MAX_NAMED_FUNCTIONS)
        .map(describe)
        .collect();
    if targets.len() > parts.len() {
        parts.push(format!("something in {} more", targets.len() - parts.len()));
    }
    let message = format!(
        "functions share this code, and it is {}",
        parts.join(", or ")
    );
    Unknown::new(Cause::Conflict, message)
}

fn operand(file: &FileContext<'_, '_>, memory: &Memory) -> String {
    let (units, sum) = (file.symbolizer.units(), memory.address);
    let name = |register: u8| register_name_in(units, register.into());
    let address = sum.offset as u64;
    let (mut terms, mut offset) = (Vec::new(), 0);
    match (
        sum.base,
        file.image.relocations.undefined(address),
        file.image.section_at(address),
    ) {
        (Base::Unknown, ..) => return "?".to_owned(),
        (Base::Register(register), ..) => (terms, offset) = (vec![name(register)], sum.offset),
        (Base::File, Some((name, start)), _) => {
            (terms, offset) = (vec![name.to_owned()], address.wrapping_sub(start) as i64);
        }
        (Base::File, _, Some(section)) if units.layout().is_relocatable => {
            terms.push(format!("{}+{:#x}", section.name, address - section.address));
        }
        (Base::File | Base::Zero, ..) => terms.push(format!("{address:#x}")),
    }
    terms.extend(sum.index.map(|(register, scale)| match scale {
        1 => name(register),
        _ => format!("{}*{scale}", name(register)),
    }));
    let mut text = terms.join("+");
    if offset != 0 {
        _ = write!(text, "{offset:+}");
    }
    match memory.segment {
        Some(Segment::Fs) => format!("fs:{text}"),
        Some(Segment::Gs) => format!("gs:{text}"),
        None if memory.is_through_got => format!("{text}@got"),
        None => text,
    }
}
