//! What the variables in scope say about the registers and the stack.

use std::collections::HashMap;
use std::ops::Range;

use opdwarf_reader::internal::{DieKey, Point};
use opdwarf_variables::internal::{
    Cfi, Context, Definitions, Kind, Location, Raw, Term, Type, frames,
};

use crate::answer::Origin;
use crate::decode::Register;
use crate::members::{Span, is_aggregate, touched};
use crate::values::{Fact, Rank, Value, Values};

struct Local<'u, 'a> {
    key: DieKey,
    name: String,
    ty: Type<'u, 'a>,
    raw: Raw<'u, 'a>,
}

/// The variables of one function's scopes, each read once.
#[derive(Default)]
pub struct Locals<'u, 'a> {
    all: Vec<Local<'u, 'a>>,
    by_die: HashMap<DieKey, Option<usize>>,
    /// The outermost frame's first.
    by_scope: HashMap<DieKey, Vec<usize>>,
}

/// A variable, or a part of one, that lies in memory at this pc alone.
pub struct Slot<'u, 'a> {
    pub address: Value,
    pub fact: Fact<'u, 'a>,
    /// Else it may only have been read from there, and the memory be another object's member.
    pub is_home: bool,
}

pub struct Learner<'l, 'u, 'a> {
    pub values: &'l mut Values<'u, 'a>,
    pub definitions: &'l Definitions<'u, 'a>,
    pub general: u16,
    pub slots: Vec<Slot<'u, 'a>>,
}

impl<'u, 'a> Locals<'u, 'a> {
    /// `body` is the CFA's rule while a location that has no ranges holds.
    pub fn teach(
        &mut self,
        point: Point<'u, 'a>,
        cfi: &Cfi<'a>,
        body: Option<&Term>,
        learner: &mut Learner<'_, 'u, 'a>,
    ) {
        let Some(function) = point.scopes.calls(point.scope).last() else {
            return;
        };
        let die = |scope: usize| point.unit.die(point.scopes.list[scope].offset);
        let context = Context::new(point.units, die(function), point.pc, cfi);
        let in_scope = self
            .by_scope
            .entry(die(point.scope).key())
            .or_insert_with(|| {
                let frames = frames(point);
                let variables = frames.iter().rev().flat_map(|frame| frame.variables());
                let indexes = variables.filter_map(|variable| {
                    let key = variable.die.key();
                    *self.by_die.entry(key).or_insert_with(|| {
                        let raw = variable
                            .raw()
                            .ok()
                            .filter(|raw| matches!(raw, Raw::Single(_) | Raw::List(_)))?;
                        let (name, ty) =
                            (variable.name().unwrap_or("??".to_owned()), variable.ty());
                        self.all.push(Local { key, name, ty, raw });
                        Some(self.all.len() - 1)
                    })
                });
                indexes.collect()
            });
        let has_frame = body.is_none_or(|body| context.cfa.as_ref() == Some(body));
        for local in in_scope.iter().map(|&index| &self.all[index]) {
            match local.raw.at(&context) {
                Location::Pieces(pieces) => {
                    let mut bit: u64 = 0;
                    for piece in pieces {
                        let end = bit.saturating_add(piece.bits);
                        if (bit | end).is_multiple_of(8) && piece.bit_offset == 0 {
                            learner.learn(
                                local,
                                &piece.location,
                                Some(bit / 8..end / 8),
                                has_frame,
                            );
                        }
                        bit = end;
                    }
                }
                whole => _ = learner.learn(local, &whole, None, has_frame),
            }
        }
    }
}

impl<'u, 'a> Learner<'_, 'u, 'a> {
    fn value(&mut self, register: u16, offset: i64) -> Option<Value> {
        (register < self.general).then(|| self.values.get(register as Register).plus(offset))
    }

    fn learn(
        &mut self,
        local: &Local<'u, 'a>,
        location: &Location,
        part: Option<Range<u64>>,
        has_frame: bool,
    ) -> Option<()> {
        let start = part.as_ref().map_or(0, |part| part.start);
        let (value, offset) = match *location {
            Location::Register(register) => (self.value(register, 0)?, 0),
            Location::Value(Term::Register { register, offset }) => {
                (self.value(register, offset)?, offset)
            }
            Location::Memory(Term::Register { register, offset }) if has_frame => {
                let address = self.value(register, offset.wrapping_sub(start as i64))?;
                let fact = Fact {
                    offset: address.offset,
                    part,
                    ..Fact::new(local.ty, Origin::Local(local.name.clone()))
                };
                let is_home = matches!(local.raw, Raw::Single(_))
                    || is_aggregate(local.ty) && fact.part.is_none();
                self.slots.push(Slot {
                    address,
                    fact,
                    is_home,
                });
                return None;
            }
            _ => return None,
        };
        if offset == 0 && value.offset == 0 {
            self.values.node_mut(value)?.is_opaque = false;
        }
        let (mut name, mut ty) = (local.name.clone(), local.ty);
        if matches!(ty.kind(), Kind::Struct | Kind::Array) {
            // A slice or a smart pointer, in a register or in several.
            let size = part.map_or(ty.size()?, |part| part.end - part.start);
            let span = Span {
                offset: start,
                size,
                stride: 0,
            };
            let [leaf] = touched(self.definitions, ty, span)?
                .leaves
                .try_into()
                .ok()?;
            let dot = if leaf.path.starts_with('[') { "" } else { "." };
            (name, ty) = (
                format!("{name}{dot}{}", leaf.path),
                leaf.is_exact.then_some(leaf.ty)?,
            );
        } else if part.is_some_and(|part| part != (0..8)) {
            return None;
        }
        let fact = Fact {
            rank: if offset == 0 {
                Rank::Stated
            } else {
                Rank::Computed
            },
            variable: Some(local.key),
            ..Fact::new(ty.pointee()?, Origin::Variable(name))
        };
        self.values.learn(value, fact);
        None
    }
}
