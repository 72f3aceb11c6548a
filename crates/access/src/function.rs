//! A function's instructions, and where its blocks start.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::OnceLock;

use opdwarf_dwarf::meaning::{RangeEntry, ScopeId, ScopeIndex, Units};
use opdwarf_machine::{Base, Flow, Image, Instruction, Machine, Register, Source};
use opdwarf_reader::{Point, Symbolizer};
use opdwarf_variables::cfi::Cfi;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::location::Term;

use crate::answer::{Cause, Unknown};

/// The most bytes of code in one function.
const MAX_SIZE: u64 = 4 << 20;

pub const TOC_POINTER: u8 = 2;

pub struct Function<'u, 'a> {
    /// A point whose scope is the subprogram. None for code that has no DIE.
    owner: Option<Point<'u, 'a>>,
    /// The owner's scopes, for code that it shares with other functions.
    scopes: OnceLock<ScopeIndex>,
    /// By address.
    pub instructions: Vec<Instruction>,
    /// For each register, the indexes of the instructions that write it.
    writers: [Vec<u32>; 32],
    /// Where its direct branches lead.
    labels: HashSet<u64>,
    /// Whether the function jumps through a register, as a `switch` does, and so may have more labels.
    has_unseen_labels: bool,
    /// What PowerPC's r2 holds throughout.
    pub toc: Option<u64>,
    /// The CFA's rule while the frame is complete, if the variables' locations are valid only then.
    pub body: Option<Term>,
}

/// The range of the symbol that holds an address, else the address alone.
pub fn symbol_extent(symbolizer: &Symbolizer<'_>, pc: u64) -> Range<u64> {
    let symbol = symbolizer
        .units()
        .symbols()
        .at(pc)
        .filter(|symbol| symbol.size > 0);
    let (start, size) = symbol.map_or((pc, 1), |symbol| (symbol.address, symbol.size));
    start..start.saturating_add(size)
}

impl<'u, 'a> Function<'u, 'a> {
    pub fn new(
        symbolizer: &Symbolizer<'a>,
        image: &Image<'a>,
        cfi: &Cfi<'a>,
        owner: Option<Point<'u, 'a>>,
        mut ranges: Vec<Range<u64>>,
    ) -> Result<Self, Unknown> {
        ranges.sort_by_key(|range| range.start);
        let present = |range: &Range<u64>| {
            (range.end - range.start).min(image.bytes(range.start).len() as u64)
        };
        if ranges.iter().map(present).sum::<u64>() > MAX_SIZE {
            let message = format!("the function has more than {} MiB of code", MAX_SIZE >> 20);
            return Err(Unknown::new(Cause::NoInstruction, message));
        }
        let (mut instructions, mut next) = (Vec::new(), 0);
        for range in &ranges {
            next = range.start.max(next);
            while let Some(instruction) = (next < range.end).then(|| image.decode(next)).flatten() {
                next = instruction.end();
                instructions.push(instruction);
            }
        }
        let target = |instruction: &Instruction| match instruction.flow {
            Flow::Branch(target) | Flow::Jump(target) | Flow::Call(target) => target,
            Flow::Next | Flow::Return => None,
        };
        let is_indirect = |instruction: &Instruction| {
            matches!(instruction.flow, Flow::Jump(None) | Flow::Branch(None))
        };
        let mut writers: [Vec<u32>; 32] = Default::default();
        for (instruction, index) in instructions.iter().zip(0..) {
            for register in (0..32).filter(|register| instruction.written >> register & 1 == 1) {
                writers[register].push(index);
            }
        }
        Ok(Self {
            writers,
            labels: instructions.iter().filter_map(target).collect(),
            has_unseen_labels: instructions.iter().any(is_indirect),
            toc: toc(symbolizer.units(), image, &instructions),
            body: owner.and_then(|point| body(point, image.machine, cfi, &instructions)),
            owner,
            scopes: OnceLock::new(),
            instructions,
        })
    }

    /// This function's innermost scope at an address, if there is exactly one.
    pub fn point_at(&self, symbolizer: &'u Symbolizer<'a>, pc: u64) -> Option<Point<'u, 'a>> {
        let owner = self.owner?;
        let (scopes, function) = (owner.scopes, owner.scope);
        let is_own = |scope: ScopeId| scopes.calls(scope).last() == Some(function);
        if let Some(point) = symbolizer.point_at(pc, 0)
            && std::ptr::eq(point.scopes, scopes)
            && is_own(point.scope)
        {
            return Some(point);
        }
        let index = self.scopes.get_or_init(|| {
            // Scopes are numbered in the order of their DIEs, so those inside it follow it.
            let is_inside = |&scope: &ScopeId| scopes.list[scope].parent() >= Some(function);
            let inside = (function + 1..scopes.list.len()).take_while(is_inside);
            let own = inside.filter(|&scope| is_own(scope)).chain([function]);
            ScopeIndex::new(scopes, own, RangeEntry::code)
        });
        let mut covering = index.scopes_at(pc);
        let scope = *covering.last()?;
        for outer in std::iter::successors(Some(scope), |&scope| scopes.list[scope].parent()) {
            covering.pop_if(|last| *last == outer);
        }
        covering.is_empty().then_some(Point { scope, pc, ..owner })
    }

    /// The address at which the function is entered. Its cold part may lie below that.
    pub fn entry(&self) -> Option<u64> {
        let owner = self.owner?;
        Some(owner.scopes.code(owner.scope).next()?.start)
    }

    /// The nearest instruction below an address that writes the register.
    pub fn last_write(&self, register: Register, pc: u64) -> Option<&Instruction> {
        let writers = &self.writers[usize::from(register)];
        let instruction = |index: &u32| &self.instructions[*index as usize];
        let below = writers.partition_point(|index| instruction(index).address < pc);
        writers[..below].last().map(instruction)
    }

    /// The index of the instruction that starts at `pc`. The error has the instruction that `pc` lies
    /// inside, if any.
    pub fn index_of(&self, pc: u64) -> Result<usize, Option<&Instruction>> {
        let found = self
            .instructions
            .binary_search_by_key(&pc, |instruction| instruction.address);
        found.map_err(|after| {
            self.instructions[..after]
                .last()
                .filter(|before| pc < before.end())
        })
    }

    /// Whether the instruction can be reached other than from the one before it.
    pub fn starts_block(&self, symbolizer: &Symbolizer<'_>, index: usize) -> bool {
        let [.., before, this] = &self.instructions[..=index] else {
            return true;
        };
        // The target of a `switch` starts a statement.
        let line = |instruction: &Instruction| {
            let chain = symbolizer
                .lookup(&symbolizer.address_at(instruction.address), 0)
                .ok()?;
            let frame = chain.frames().first()?;
            Some((frame.line(), frame.file()?.to_owned(), chain.frames().len()))
        };
        before.end() != this.address
            || !before.is_known
            || matches!(before.flow, Flow::Jump(_) | Flow::Return)
            || self.labels.contains(&this.address)
            || (self.has_unseen_labels && line(this).is_none_or(|own| Some(own) != line(before)))
    }
}

/// The value of PowerPC's TOC pointer in a function. It is read from the global entry point (ELFv2
/// §2.3.2.1), since a large program has several TOCs.
fn toc(units: &Units<'_>, image: &Image<'_>, instructions: &[Instruction]) -> Option<u64> {
    if !matches!(image.machine, Machine::Power { .. }) {
        return None;
    }
    let added = |index: usize, base| match instructions.get(index)?.assigned? {
        (TOC_POINTER, Source::Sum(sum)) if sum.base == base && sum.index.is_none() => {
            Some(sum.offset)
        }
        _ => None,
    };
    let stated = added(1, Base::Register(TOC_POINTER)).and_then(|low| {
        let relative = || {
            Some(
                instructions[0]
                    .address
                    .wrapping_add_signed(added(0, Base::Register(12))?),
            )
        };
        let high = relative().or(added(0, Base::Zero).map(|high| high as u64))?;
        Some(high.wrapping_add_signed(low))
    });
    // Code that needs no TOC may use r2 for anything. Other code only restores it from the stack.
    let restores = |instruction: &Instruction| {
        instruction
            .memory
            .is_some_and(|memory| memory.address.base == Base::Register(1))
    };
    let changes = |instruction: &Instruction| {
        instruction.written != !0
            && instruction.written >> TOC_POINTER & 1 == 1
            && !restores(instruction)
    };
    stated.or_else(|| {
        if instructions.iter().any(changes) {
            return None;
        }
        Some(units.symbols().named(".TOC.").first()?.address)
    })
}

/// The CFA's rule in the function's body, if its frame base is a plain register. Clang states that
/// register for the whole function, though it points elsewhere in a prologue or epilogue and while
/// arguments are pushed.
fn body<'a>(
    point: Point<'_, 'a>,
    machine: Machine,
    cfi: &Cfi<'a>,
    instructions: &[Instruction],
) -> Option<Term> {
    let scope = point.scopes.calls(point.scope).last()?;
    let die = point.unit.die(point.scopes.list[scope].offset);
    match LocationDescription::of(point.units, die, gimli::DW_AT_frame_base).ok()? {
        LocationDescription::Single(base)
            if base.bytes.slice() != [gimli::DW_OP_call_frame_cfa.0] => {}
        _ => return None,
    }
    let stack = machine.stack_pointer();
    let mut uses: HashMap<(u16, i64), usize> = HashMap::new();
    for instruction in instructions {
        if let Ok(Term::Register { register, offset }) = cfi.cfa(instruction.address) {
            let is_use = instruction.counts_from(stack) && instruction.written >> stack & 1 == 0;
            *uses.entry((register, offset)).or_default() += usize::from(is_use);
        }
    }
    // Only x86 pushes arguments. Elsewhere the whole frame is the deepest.
    let rank = |&((register, offset), count): &((u16, i64), usize)| {
        let count = if machine == Machine::X86 { count } else { 0 };
        (register != u16::from(stack), count, offset, register)
    };
    let ((register, offset), _) = uses.into_iter().max_by_key(rank)?;
    Some(Term::Register { register, offset })
}
