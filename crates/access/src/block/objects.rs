//! Works out an operand's address, and finds the object there.

use opdwarf_machine::{Base, Image, Machine, Memory, Segment, Sum, is_table};
use opdwarf_variables::registers::register_name_in;

use super::BasicBlock;
use crate::answer::{Cause, Origin, Unknown};
use crate::choice::choose;
use crate::file::FileContext;
use crate::globals::Global;
use crate::index::{IndexKind, VariableIndex};
use crate::layouts::is_aggregate;
use crate::placement::{Candidate, Placement};
use crate::values::{Root, TypeFact, Value};

/// How many indexes are followed back to a pointer.
const MAX_INDEXES: usize = 8;

impl<'u, 'a> BasicBlock<'u, 'a> {
    pub(super) fn evaluate(&mut self, image: &Image<'a>, sum: Sum) -> Value {
        let is_address = |number: i64| image.is_address(number as u64);
        let placed = |value: Value| {
            if value.root == Root::Zero && is_address(value.offset) {
                Value::address(value.offset as u64)
            } else {
                value
            }
        };
        let (base, offset) = match sum.base {
            Base::Zero => (placed(Value::number(sum.offset)), 0),
            Base::File => (Value::address(sum.offset as u64).with_symbol(sum.symbol), 0),
            // As in `table(%rax)`.
            Base::Register(register)
                if image.machine == Machine::X86
                    && sum.offset.unsigned_abs() > 0xffff
                    && is_address(sum.offset) =>
            {
                let (table, index) = (Value::address(sum.offset as u64), self.values.get(register));
                (self.values.sum(table, index, 1, self.stack[0]), 0)
            }
            Base::Register(register) => (self.values.get(register), sum.offset),
            Base::Unknown => return self.values.fresh(),
        };
        let Some((register, scale)) = sum.index else {
            return placed(base.plus(offset));
        };
        let index = self.values.get(register);
        // A processor's own copy lies at the variable's address plus that processor's offset.
        let is_per_cpu =
            |value: Value| value.root == Root::File && image.is_per_cpu(value.offset as u64);
        let is_plain = |value: Value| {
            self.values
                .node(value)
                .is_some_and(|node| node.indexed.is_none() && node.facts.is_empty())
        };
        match [(base, index), (index, base)]
            .into_iter()
            .find(|&(a, b)| scale == 1 && is_per_cpu(a) && is_plain(b))
        {
            Some((variable, other)) => variable.plus(other.offset).plus(offset),
            None => self
                .values
                .sum(base, index, scale, self.stack[0])
                .plus(offset),
        }
    }

    pub(super) fn address(&mut self, image: &Image<'a>, memory: &Memory) -> Result<Value, Unknown> {
        let mut sum = memory.address;
        let at = sum.offset as u64;
        let is_per_cpu = image.is_per_cpu(at) || image.relocations.undefined(at).is_some();
        let unknown = |message| Err(Unknown::new(Cause::NoGlobal, message));
        match (memory.segment, sum.base) {
            _ if memory.is_through_got => return unknown("it is an entry of the GOT"),
            (None, _) => {}
            // gs leads to the processor's own copy of an object, which has the object's type.
            (Some(Segment::Gs), Base::Register(_)) if image.is_kernel => {}
            (Some(Segment::Gs), Base::Zero | Base::File) if image.is_kernel && is_per_cpu => {
                sum.base = Base::File
            }
            _ => return unknown("it is thread-local, or lies in a segment of its own"),
        }
        Ok(self.evaluate(image, sum))
    }

    /// The object that the instruction touches.
    pub fn object(
        &mut self,
        file: &mut FileContext<'u, 'a>,
        memory: &Memory,
    ) -> Result<Placement<'u, 'a>, Unknown> {
        let address = self.address(&file.image, memory)?;
        let (width, base) = (memory.size.map(u64::from), memory.address.base);
        let mut object = self.object_at(file, address, width, base)?;
        if memory.has_bit_number {
            for leaf in object
                .touched
                .leaves
                .iter_mut()
                .filter(|leaf| leaf.array.is_some())
            {
                leaf.path.forget_last_index();
            }
        }
        Ok(object)
    }

    /// The object at an address, and the members that `width` bytes there touch. `width` is None where
    /// a register gives it.
    pub(super) fn object_at(
        &self,
        file: &mut FileContext<'u, 'a>,
        address: Value,
        width: Option<u64>,
        base: Base,
    ) -> Result<Placement<'u, 'a>, Unknown> {
        // The address is `start` plus the index. Each round takes one more index out of `start`.
        let (mut start, mut index) = (address, VariableIndex::default());
        let mut candidates = Vec::new();
        for _ in 0..MAX_INDEXES {
            candidates.splice(..0, self.candidates(file, start, index));
            let Some(indexed) = self.values.node(start).and_then(|node| node.indexed) else {
                break;
            };
            start = indexed.start.plus(start.offset);
            index = index.plus(indexed.index);
        }
        let mut unindexed = Vec::new();
        if index.stride != 0 {
            let has_no_index = |candidate: &&Candidate<'u, 'a>| candidate.index.stride == 0;
            unindexed.extend(candidates.iter().filter(has_no_index).cloned());
        }
        let mut answer = choose(&file.layouts, candidates, width);
        if let Some(Ok(placement)) = answer.take_if(|placement| {
            placement
                .as_ref()
                .is_ok_and(|placement| placement.index.stride != 0)
        }) {
            let neighbours = self.neighbours(file, start, &placement);
            let placement = placement.with_other_arrays(&file.layouts, &neighbours);
            // Where the array is open, a variable that points to the element is certain.
            if !placement
                .as_ref()
                .is_ok_and(|placement| !placement.has_other_arrays())
                && let Some(Ok(element)) = choose(&file.layouts, unindexed, width)
                && (is_aggregate(element.ty) || placement.is_err())
            {
                return Ok(element);
            }
            answer = Some(placement);
        }
        let is_on_stack = self.is_on_stack(start);
        match answer {
            Some(Err(why))
                if is_on_stack && matches!(why.cause(), Cause::Outside | Cause::Untyped) => {}
            Some(answer) => return answer,
            None => {}
        }
        if is_on_stack {
            return Err(Unknown::new(
                Cause::Stack,
                "no variable lies in this stack slot",
            ));
        }
        Err(nothing_at(file, start, base))
    }

    fn is_on_stack(&self, value: Value) -> bool {
        self.stack.iter().any(|pointer| pointer.root == value.root)
    }

    /// The objects that `start` is known to lie in, or to count from.
    fn candidates(
        &self,
        file: &mut FileContext<'u, 'a>,
        start: Value,
        index: VariableIndex,
    ) -> Vec<Candidate<'u, 'a>> {
        let candidate = |fact: TypeFact<'u, 'a>, is_named: bool| Candidate {
            offset: start.offset.wrapping_sub(fact.offset),
            fact,
            index,
            is_named,
        };
        let is_on_stack = self.is_on_stack(start);
        let pointed_to = self
            .values
            .node(start)
            .into_iter()
            .flat_map(|node| &node.facts);
        let mut all: Vec<_> = pointed_to
            .map(|fact| candidate(fact.clone(), !is_on_stack))
            .collect();
        let locals = self.in_memory.at(start, is_on_stack).into_iter();
        all.extend(locals.map(|fact| candidate(fact, !is_on_stack)));
        // With an index, the address may lie outside the variable that a relocation names.
        let symbol = if index.stride == 0 {
            None
        } else {
            start.symbol
        };
        let address = symbol.unwrap_or(start.offset as u64);
        if start.root == Root::File
            && let Some(global) = file.globals.at(address, &file.image, self.point)
        {
            let mut global = candidate(global_fact(global), symbol.is_some());
            // x86 code has the variable's address in it. Elsewhere GCC counts from a neighbour,
            // and may add the distance to the index.
            if global.is_named || file.image.machine == Machine::X86 {
                global.index.kind = index.kind.min(IndexKind::Derived);
            }
            all.push(global);
        }
        all
    }

    /// The other variables that a biased index may lead to, each with `start`'s offset from it.
    fn neighbours(
        &self,
        file: &mut FileContext<'u, 'a>,
        start: Value,
        placement: &Placement<'u, 'a>,
    ) -> Vec<(TypeFact<'u, 'a>, i64)> {
        let mut facts = match start.root {
            _ if placement.is_named => Vec::new(),
            Root::File => {
                let near = file.globals.near(start.offset as u64, self.point);
                near.into_iter().map(global_fact).collect()
            }
            _ => self.in_memory.near(start),
        };
        facts.retain(|fact| {
            (fact.offset, &fact.origin) != (placement.fact.offset, &placement.fact.origin)
        });
        let with_offset = |fact: TypeFact<'u, 'a>| {
            let offset = start.offset.wrapping_sub(fact.offset);
            (fact, offset)
        };
        facts.into_iter().map(with_offset).collect()
    }
}

fn global_fact<'u, 'a>(global: Global<'u, 'a>) -> TypeFact<'u, 'a> {
    TypeFact {
        offset: global.address as i64,
        ..TypeFact::new(global.ty, Origin::Global(global.name))
    }
}

/// Why no object is known at a value that is not on the stack.
fn nothing_at(file: &FileContext<'_, '_>, value: Value, base: Base) -> Unknown {
    if let (Root::Zero | Root::Unknown(_), Base::Register(register)) = (value.root, base) {
        let name = register_name_in(file.symbolizer.units(), register.into());
        let message =
            format!("no variable, and nothing on every path to here, says what {name} points to");
        return Unknown::new(Cause::Untyped, message);
    }
    let (image, address) = (&file.image, value.offset as u64);
    let message = match (
        image.section_at(address),
        image.relocations.undefined(address),
    ) {
        _ if value.root != Root::File => "the address is not one in this file".to_owned(),
        (_, Some((name, _))) => format!("the DWARF has no variable {name}"),
        (Some(section), _) if is_table(section) => format!("it is an entry of {}", section.name),
        (Some(section), _) => {
            let offset = address - section.address;
            format!("no variable lies at {}+{offset:#x}", section.name)
        }
        (None, _) => format!("no variable lies at {address:#x}"),
    };
    Unknown::new(Cause::NoGlobal, message)
}
