//! What the registers hold, as unknown values plus constants, and what is known to lie at each.
//!
//! A move copies a value, so what is learnt of one register holds for its copies too.

mod merge;

use std::collections::BTreeMap;

use opdwarf_dwarf::meaning::DieKey;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_machine::{Machine, Register, Registers};

use crate::answer::Origin;
use crate::index::{IndexKind, VariableIndex};

/// The most facts that are kept for one value. The oldest is dropped first.
pub const MAX_FACTS: usize = 64;

/// What a value's constant offset counts from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Zero,
    /// The file's address 0, wherever it is loaded.
    File,
    /// An index in `Values::nodes`.
    Unknown(usize),
}

/// A register's contents: a root plus a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub root: Root,
    pub offset: i64,
    /// The address of the variable that a relocation or the GOT named, if the value counts from it.
    pub symbol: Option<u64>,
}

impl Value {
    fn new(root: Root, offset: i64) -> Self {
        Self {
            root,
            offset,
            symbol: None,
        }
    }

    pub fn number(offset: i64) -> Self {
        Self::new(Root::Zero, offset)
    }

    pub fn address(address: u64) -> Self {
        Self::new(Root::File, address as i64)
    }

    pub fn with_symbol(self, symbol: Option<u64>) -> Self {
        Self { symbol, ..self }
    }

    pub fn plus(self, number: i64) -> Self {
        let offset = self.offset.wrapping_add(number);
        Self { offset, ..self }
    }
}

/// How far a fact is trusted over others that fit the access too, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// DWARF does not say that an inlined function's last instruction leaves its result.
    Inferred,
    /// A variable that only an expression gives, as `container_of` does, whether or not it is used.
    Computed,
    Stated,
}

/// The knowledge that an object of this type lies at a root plus `offset`.
#[derive(Clone)]
pub struct TypeFact<'u, 'a> {
    pub offset: i64,
    pub ty: Type<'u, 'a>,
    pub origin: Origin,
    pub rank: Rank,
    /// The variable that the fact comes from.
    pub variable: Option<DieKey>,
    /// The bytes of the object that are there, where the rest is elsewhere.
    pub part: Option<std::ops::Range<u64>>,
    /// Why the fact may be wrong.
    pub doubt: Option<String>,
    /// Whether it was learnt in an earlier block.
    pub is_carried: bool,
}

impl<'u, 'a> TypeFact<'u, 'a> {
    pub fn new(ty: Type<'u, 'a>, origin: Origin) -> Self {
        Self {
            offset: 0,
            ty,
            origin,
            rank: Rank::Stated,
            variable: None,
            part: None,
            doubt: None,
            is_carried: false,
        }
    }

    pub fn is_variable(&self) -> bool {
        self.origin.is_variable()
    }
}

/// What has been learnt of one value that the block did not compute from constants.
#[derive(Clone, Default)]
pub struct UnknownValue<'u, 'a> {
    pub facts: Vec<TypeFact<'u, 'a>>,
    /// Set if the value is another one plus an unknown multiple of a stride.
    pub indexed: Option<Indexed>,
    pub kind: IndexKind,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Indexed {
    pub start: Value,
    pub index: VariableIndex,
}

/// The most stack slots whose contents are followed at one time.
const MAX_SPILLS: usize = 128;

#[derive(Clone)]
pub struct Values<'u, 'a> {
    registers: [Option<Value>; 32],
    nodes: Vec<UnknownValue<'u, 'a>>,
    /// The CFA, which stays the same throughout a function.
    pub frame: Value,
    /// What was stored in stack slots of 8 bytes, by their offsets from `frame`.
    spills: BTreeMap<i64, Value>,
}

impl<'u, 'a> Values<'u, 'a> {
    /// Values of which nothing is known.
    pub fn new(machine: Machine) -> Self {
        let mut values = Self::empty();
        for register in 0..32 {
            values.registers[register] = Some(values.opaque());
        }
        let stack = values.get(machine.stack_pointer());
        values.frame = stack.plus(machine.pushed_by_call().into());
        values
    }

    fn empty() -> Self {
        Self {
            registers: [None; 32],
            nodes: Vec::new(),
            frame: Value::number(0),
            spills: BTreeMap::new(),
        }
    }

    fn opaque(&mut self) -> Value {
        self.add(UnknownValue {
            kind: IndexKind::Opaque,
            ..UnknownValue::default()
        })
    }

    fn slot(&self, address: Value) -> Option<i64> {
        (address.root == self.frame.root).then(|| address.offset.wrapping_sub(self.frame.offset))
    }

    /// Notes that the 8 bytes at an address hold a value, if they are on the stack.
    pub fn spill(&mut self, address: Value, value: Value) {
        // A number is no pointer, and is often the first value of something whose address is taken.
        if value.root != Root::Zero
            && self.spills.len() < MAX_SPILLS
            && let Some(slot) = self.slot(address)
        {
            self.spills.insert(slot, value);
        }
    }

    /// The value that was spilled to this address.
    pub fn reload(&self, address: Value) -> Option<Value> {
        self.spills.get(&self.slot(address)?).copied()
    }

    /// Forgets the spills that these bytes overlap. With no size, they reach to the end of the frame.
    pub fn overwrite(&mut self, address: Value, size: Option<u32>) {
        if let Some(start) = self.slot(address) {
            let end = size.map_or(i64::MAX, |size| start.saturating_add(size.into()));
            (self.spills).retain(|&slot, _| slot.saturating_add(8) <= start || end <= slot);
        }
    }

    /// Forgets the spills that these registers point to, since a callee may write there.
    pub fn expose(&mut self, registers: Registers) {
        for number in (0..32).filter(|number| registers >> number & 1 == 1) {
            if let Some(address) = self.registers[number] {
                self.overwrite(address, Some(8));
            }
        }
    }

    fn add(&mut self, node: UnknownValue<'u, 'a>) -> Value {
        self.nodes.push(node);
        Value::new(Root::Unknown(self.nodes.len() - 1), 0)
    }

    pub fn fresh(&mut self) -> Value {
        self.add(UnknownValue::default())
    }

    /// The result of arithmetic that is not followed.
    pub fn derived(&mut self) -> Value {
        self.add(UnknownValue {
            kind: IndexKind::Derived,
            ..UnknownValue::default()
        })
    }

    /// A number that has no bit set outside the mask.
    pub fn masked(&mut self, mask: u64) -> Value {
        self.indexed(Indexed {
            start: Value::number(0),
            index: VariableIndex {
                stride: mask & mask.wrapping_neg(),
                kind: IndexKind::Plain,
                reach: Some(mask),
            },
        })
    }

    pub fn get(&mut self, register: Register) -> Value {
        let value = self.registers[usize::from(register)].unwrap_or_else(|| self.fresh());
        self.set(register, value);
        value
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.registers[usize::from(register)] = Some(value);
    }

    pub fn forget(&mut self, registers: Registers) {
        for (number, register) in self.registers.iter_mut().enumerate() {
            register.take_if(|_| registers >> number & 1 == 1);
        }
    }

    pub fn node(&self, value: Value) -> Option<&UnknownValue<'u, 'a>> {
        match value.root {
            Root::Unknown(index) => Some(&self.nodes[index]),
            _ => None,
        }
    }

    pub fn node_mut(&mut self, value: Value) -> Option<&mut UnknownValue<'u, 'a>> {
        match value.root {
            Root::Unknown(index) => Some(&mut self.nodes[index]),
            _ => None,
        }
    }

    /// Notes that `address` points to the fact's object. Nothing is noted for a constant, since the
    /// file's variables say what lies there.
    pub fn learn(&mut self, address: Value, mut fact: TypeFact<'u, 'a>) {
        fact.offset = address.offset;
        if let Some(UnknownValue { facts, .. }) = self.node_mut(address) {
            let is_same =
                |old: &TypeFact<'_, '_>| (old.variable, old.offset) == (fact.variable, fact.offset);
            facts.retain(|old| old.variable.is_none() || !is_same(old));
            if facts.len() == MAX_FACTS {
                facts.remove(0);
            }
            facts.push(fact);
        }
    }

    fn is_pointer(&self, value: Value) -> bool {
        let is_indexed = |node: &UnknownValue<'_, '_>| {
            node.indexed
                .is_some_and(|indexed| indexed.start.root != Root::Zero)
        };
        let is_typed = |node: &UnknownValue<'_, '_>| !node.facts.is_empty() || is_indexed(node);
        value.root == Root::File || self.node(value).is_some_and(is_typed)
    }

    /// Splits a value into a number and an unknown multiple of a stride.
    fn as_index(&self, value: Value) -> Indexed {
        let (start, node) = (Value::number(value.offset), self.node(value));
        match node.and_then(|node| node.indexed) {
            Some(indexed) if indexed.start.root == Root::Zero => Indexed {
                start: indexed.start.plus(value.offset),
                ..indexed
            },
            _ => Indexed {
                start,
                index: VariableIndex {
                    stride: u64::from(value.root != Root::Zero),
                    kind: node.map_or(IndexKind::Plain, |node| node.kind),
                    reach: None,
                },
            },
        }
    }

    fn indexed(&mut self, indexed: Indexed) -> Value {
        match indexed.index.stride {
            0 => indexed.start,
            _ => self.add(UnknownValue {
                indexed: Some(indexed),
                ..UnknownValue::default()
            }),
        }
    }

    /// Multiplies a value by a constant. The product is never a pointer, even if the factor is 1.
    pub fn scale(&mut self, value: Value, factor: u64) -> Value {
        let Indexed { start, index } = self.as_index(value);
        match index.stride.checked_mul(factor) {
            Some(stride) if value.root != Root::File => self.indexed(Indexed {
                start: Value::number(start.offset.wrapping_mul(factor as i64)),
                index: VariableIndex {
                    stride,
                    kind: index.kind,
                    reach: index.reach.and_then(|reach| reach.checked_mul(factor)),
                },
            }),
            _ => self.fresh(),
        }
    }

    /// `base + index * scale`. Either may be the pointer, where the scale is 1.
    pub fn sum(&mut self, base: Value, index: Value, scale: u64, stack: Value) -> Value {
        if base == index {
            return self.scale(base, scale.saturating_add(1));
        }
        let index = if scale == 1 {
            index
        } else {
            self.scale(index, scale)
        };
        let is_pointer = |value: Value| value.root == stack.root || self.is_pointer(value);
        let (pointer, index) = match (is_pointer(base), is_pointer(index)) {
            _ if index.root == Root::Zero => return base.plus(index.offset),
            _ if base.root == Root::Zero => return index.plus(base.offset),
            (true, true) => return self.fresh(),
            (true, false) => (base, index),
            (false, true) => (index, base),
            (false, false) => {
                let (a, b) = (self.as_index(base), self.as_index(index));
                return self.indexed(Indexed {
                    start: a.start.plus(b.start.offset),
                    index: a.index.plus(b.index),
                });
            }
        };
        let index = self.as_index(index);
        self.indexed(Indexed {
            start: pointer.plus(index.start.offset),
            ..index
        })
    }
}
