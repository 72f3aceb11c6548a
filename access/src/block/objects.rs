//! Works out an operand's address, and finds the object there.

use opdwarf_variables::internal::register_name;

use super::{Block, File};
use crate::answer::{Cause, Origin, Unknown};
use crate::choice::{Candidate, Fit, choose};
use crate::decode::{Base, Machine, Memory, Segment, Sum};
use crate::image::{Image, is_table};
use crate::values::{Fact, Root, Value, gcd};

/// How many indexes are followed back to a pointer.
const MAX_INDEXES: usize = 8;

impl<'u, 'a> Block<'u, 'a> {
    pub(super) fn evaluate(&mut self, image: &Image<'a>, sum: Sum) -> Value {
        let is_address = |number: i64| image.is_address(number as u64);
        let placed = |value: Value| match value.root == Root::Zero && is_address(value.offset) {
            true => Value::address(value.offset as u64),
            false => value,
        };
        let (base, offset) = match sum.base {
            Base::Zero => (placed(Value::number(sum.offset)), 0),
            Base::File => (Value::address(sum.offset as u64), 0),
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
                .is_some_and(|it| it.indexed.is_none() && it.facts.is_empty())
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
        file: &mut File<'u, 'a>,
        memory: &Memory,
    ) -> Result<Fit<'u, 'a>, Unknown> {
        let address = self.address(&file.image, memory)?;
        self.object_at(
            file,
            address,
            memory.size.unwrap_or(1).into(),
            memory.address.base,
        )
    }

    pub(super) fn object_at(
        &self,
        file: &mut File<'u, 'a>,
        address: Value,
        width: u64,
        base: Base,
    ) -> Result<Fit<'u, 'a>, Unknown> {
        let (mut value, mut stride, mut is_opaque) = (address, 0, false);
        let mut candidates = Vec::new();
        for _ in 0..MAX_INDEXES {
            let candidate = |fact: &Fact<'u, 'a>| Candidate {
                offset: value.offset.wrapping_sub(fact.offset),
                fact: fact.clone(),
                stride,
                is_opaque,
            };
            let holds = |fact: &&Fact<'u, 'a>| {
                let offset = value.offset.wrapping_sub(fact.offset) as u64;
                fact.ty.size().is_none_or(|size| offset < size)
            };
            let node = self.values.node(value);
            let slots = self
                .slots
                .iter()
                .filter(|slot| slot.address.root == value.root);
            let facts = node
                .iter()
                .flat_map(|node| &node.facts)
                .chain(slots.map(|slot| &slot.fact).filter(holds));
            candidates.splice(..0, facts.map(candidate).collect::<Vec<_>>());
            if value.root == Root::File
                && let Some(global) = file
                    .globals
                    .at(value.offset as u64, &file.image, self.point)
            {
                let fact = Fact {
                    offset: global.address as i64,
                    ..Fact::new(global.ty, Origin::Global(global.name))
                };
                // x86 code names the variable. Elsewhere GCC counts from a neighbour,
                // and may add the distance to the index.
                let is_opaque = is_opaque && file.image.machine != Machine::X86;
                candidates.push(Candidate {
                    is_opaque,
                    ..candidate(&fact)
                });
            }
            let Some(indexed) = node.and_then(|node| node.indexed) else {
                break;
            };
            value = indexed.start.plus(value.offset);
            (stride, is_opaque) = (gcd(stride, indexed.stride), is_opaque || indexed.is_opaque);
        }
        let is_on_stack = self.stack.iter().any(|it| it.root == value.root);
        match choose(&file.definitions, candidates, width) {
            Some(Err(why))
                if is_on_stack && matches!(why.cause(), Cause::Outside | Cause::Untyped) => {}
            Some(answer) => return answer,
            None => {}
        }
        Err(match is_on_stack {
            true => Unknown::new(Cause::Stack, "no variable lies in this stack slot"),
            false => nothing_at(file, value, base),
        })
    }
}

/// Why no object is known at a value that is not on the stack.
fn nothing_at(file: &File<'_, '_>, value: Value, base: Base) -> Unknown {
    if let (Root::Zero | Root::Unknown(_), Base::Register(register)) = (value.root, base) {
        let name = register_name(file.symbolizer.units().machine(), register.into());
        let message = format!("no variable, and nothing in this block, says what {name} points to");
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
