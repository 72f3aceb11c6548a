//! Keeps what two paths agree on, where they meet.

use std::collections::HashMap;

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_variables::cache::DieId;

use super::{Indexed, Root, TypeFact, UnknownValue, Value, Values};
use crate::index::{IndexKind, VariableIndex};

/// How many indexes of one value are carried into another block.
const MAX_INDEXES: usize = 4;

struct Merger<'m, 'u, 'a> {
    paths: [&'m Values<'u, 'a>; 2],
    merged: Values<'u, 'a>,
    /// By both paths' roots and the distance between their offsets, the merged value of the first
    /// path's root. Values that are a fixed distance apart on both paths thus stay so.
    roots: HashMap<(Root, Root, i64), Value>,
}

impl<'u, 'a> Values<'u, 'a> {
    /// What is known on both paths. Its values are numbered in a fixed order.
    pub fn merge(&self, other: &Self) -> Self {
        let mut merger = Merger {
            paths: [self, other],
            merged: Self::empty(),
            roots: HashMap::new(),
        };
        merger.merged.frame = merger.value(self.frame, other.frame, 0);
        for (register, (a, b)) in self.registers.iter().zip(&other.registers).enumerate() {
            merger.merged.registers[register] = Some(match a.zip(*b) {
                Some((a, b)) => merger.value(a, b, 0),
                None => merger.merged.opaque(),
            });
        }
        for (&offset, &a) in &self.spills {
            if let Some(&b) = other.spills.get(&offset) {
                let value = merger.value(a, b, 0);
                merger.merged.spills.insert(offset, value);
            }
        }
        merger.merged
    }

    /// Whether a result of `merge` has lost nothing of the earlier result that it was made from.
    pub fn is_unchanged_from(&self, earlier: &Self) -> bool {
        let is_same_fact = |(a, b): (&TypeFact<'u, 'a>, &TypeFact<'u, 'a>)| {
            (a.offset, a.rank, &a.doubt) == (b.offset, b.rank, &b.doubt)
        };
        let is_same = |(a, b): (&UnknownValue<'u, 'a>, &UnknownValue<'u, 'a>)| {
            (a.kind, a.indexed, a.facts.len()) == (b.kind, b.indexed, b.facts.len())
                && a.facts.iter().zip(&b.facts).all(is_same_fact)
        };
        (self.registers, &self.spills) == (earlier.registers, &earlier.spills)
            && self.nodes.len() == earlier.nodes.len()
            && self.nodes.iter().zip(&earlier.nodes).all(is_same)
    }
}

fn is_same_type<'u, 'a>(a: Type<'u, 'a>, b: Type<'u, 'a>) -> bool {
    let (a, b) = (a.peeled(), b.peeled());
    // A callee's result has the type of the callee's unit. Unnamed types all print alike.
    a.die().map(DieId::of) == b.die().map(DieId::of)
        || (a.size() == b.size() && a.name() == b.name() && !a.name().contains(['{', '(']))
}

/// The fact that holds if one path has `a` and the other has `b`.
fn common<'u, 'a>(a: &TypeFact<'u, 'a>, b: &TypeFact<'u, 'a>) -> Option<TypeFact<'u, 'a>> {
    (a.offset == b.offset && is_same_type(a.ty, b.ty)).then(|| TypeFact {
        rank: a.rank.min(b.rank),
        doubt: a.doubt.clone().or_else(|| b.doubt.clone()),
        ..a.clone()
    })
}

impl<'u, 'a> Merger<'_, 'u, 'a> {
    fn value(&mut self, a: Value, b: Value, depth: usize) -> Value {
        if (a.root, a.offset) == (b.root, b.offset) && !matches!(a.root, Root::Unknown(_)) {
            return a.with_symbol(a.symbol.filter(|_| a.symbol == b.symbol));
        }
        let key = (a.root, b.root, a.offset.wrapping_sub(b.offset));
        if let Some(root) = self.roots.get(&key) {
            return root.plus(a.offset);
        }
        let kind = |path: usize, value: Value| match self.paths[path].node(value) {
            Some(node) if value.offset == 0 => node.kind,
            _ => IndexKind::Opaque,
        };
        let node = UnknownValue {
            kind: kind(0, a).max(kind(1, b)),
            facts: self.facts(a, b),
            indexed: self.indexed(a, b, depth),
        };
        let value = self.merged.add(node);
        self.roots.insert(key, value.plus(a.offset.wrapping_neg()));
        value
    }

    /// One path's facts about a value, with offsets from that value. Of several that say the same,
    /// the last of the highest rank is kept.
    fn facts_of(&self, path: usize, value: Value) -> Vec<TypeFact<'u, 'a>> {
        let mut kept: Vec<TypeFact<'u, 'a>> = Vec::new();
        for fact in self.paths[path]
            .node(value)
            .iter()
            .flat_map(|node| &node.facts)
        {
            let fact = TypeFact {
                offset: fact.offset.wrapping_sub(value.offset),
                is_carried: true,
                ..fact.clone()
            };
            let trust = |fact: &TypeFact<'u, 'a>| (fact.doubt.is_none(), fact.rank);
            let is_same = |old: &&mut TypeFact<'u, 'a>| {
                old.offset == fact.offset && is_same_type(old.ty, fact.ty)
            };
            match kept.iter_mut().find(is_same) {
                Some(old) if trust(old) <= trust(&fact) => *old = fact,
                Some(_) => {}
                None => kept.push(fact),
            }
        }
        kept
    }

    fn facts(&self, a: Value, b: Value) -> Vec<TypeFact<'u, 'a>> {
        let (first, second) = (self.facts_of(0, a), self.facts_of(1, b));
        // Nothing is reached through a null pointer, so it agrees with any type.
        if a == Value::number(0) {
            return second;
        }
        if b == Value::number(0) {
            return first;
        }
        let on_both = |fact| second.iter().find_map(|other| common(fact, other));
        first.iter().filter_map(on_both).collect()
    }

    fn indexed(&mut self, a: Value, b: Value, depth: usize) -> Option<Indexed> {
        let first = self.paths[0].node(a)?.indexed?;
        let second = self.paths[1].node(b)?.indexed?;
        let starts = (first.start.plus(a.offset), second.start.plus(b.offset));
        let has_number = starts.0.root == Root::Zero || starts.1.root == Root::Zero;
        if depth == MAX_INDEXES
            || first.index.stride != second.index.stride
            || (has_number && starts.0 != starts.1)
        {
            return None;
        }
        Some(Indexed {
            start: self.value(starts.0, starts.1, depth + 1),
            index: VariableIndex {
                stride: first.index.stride,
                kind: first.index.kind.max(second.index.kind),
                reach: (first.index.reach).filter(|_| first.index.reach == second.index.reach),
            },
        })
    }
}
