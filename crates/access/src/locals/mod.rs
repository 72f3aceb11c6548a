//! What the variables in scope say about the registers and the stack.

mod index;

use std::collections::HashMap;
use std::sync::Arc;

use index::{Anchor, FrameLocals, Local, LocalLocation, is_composite};
use opdwarf_dwarf::meaning::ScopeId;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_machine::{Direction, Instruction, Register};
use opdwarf_reader::Point;
use opdwarf_variables::context::EvaluationContext;
use opdwarf_variables::frame_base::FrameBase;
use opdwarf_variables::location::Term;

use crate::answer::Origin;
use crate::file::FileContext;
use crate::function::Function;
use crate::index::IndexKind;
use crate::layouts::{Layouts, is_aggregate};
use crate::members::{AccessSpan, touched};
use crate::results;
use crate::values::{Rank, TypeFact, Value, Values};

/// The variables of one function and its inlined copies, each frame read once.
#[derive(Default)]
pub struct Locals<'u, 'a> {
    base: Option<FrameBase<'u, 'a>>,
    frames: HashMap<ScopeId, Arc<FrameLocals<'u, 'a>>>,
    results: Results<'u, 'a>,
}

/// By the address of a load that ends an inlined function, the type that its result points to.
type Results<'u, 'a> = HashMap<u64, Option<Type<'u, 'a>>>;

/// The variables that lie in memory at one instruction.
#[derive(Default)]
pub struct MemoryVariables<'u, 'a> {
    pc: u64,
    /// The address after the instruction, if it is a store.
    store_end: Option<u64>,
    /// Each frame with an anchor that it uses, and that anchor's value. The outermost come first.
    anchors: Vec<(Arc<FrameLocals<'u, 'a>>, Anchor, Value)>,
}

impl<'u, 'a> Locals<'u, 'a> {
    /// Adds what the variables at the point say about the registers, and gives those in memory.
    pub fn apply_locations(
        &mut self,
        file: &FileContext<'u, 'a>,
        point: Point<'u, 'a>,
        function: &Function<'u, 'a>,
        instruction: &Instruction,
        values: &mut Values<'u, 'a>,
    ) -> MemoryVariables<'u, 'a> {
        let is_store = instruction
            .memory
            .is_some_and(|memory| memory.direction == Direction::Store);
        let mut in_memory = MemoryVariables {
            pc: point.pc,
            store_end: is_store.then(|| instruction.end()),
            anchors: Vec::new(),
        };
        let calls: Vec<ScopeId> = point.scopes.calls(point.scope).collect();
        let Some(&outermost) = calls.last() else {
            return in_memory;
        };
        let subprogram = point.unit.die(point.scopes.list[outermost].offset);
        let base = (self.base).get_or_insert_with(|| FrameBase::new(point.units, subprogram));
        let context = base.context(point.pc, &file.cfi);
        let has_frame =
            (function.body.as_ref()).is_none_or(|body| context.cfa.as_ref() == Some(body));
        let general = file.image.machine.general_registers();
        let resolve =
            |anchor| register_of(anchor, &context).filter(|(register, _)| *register < general);
        for &scope in calls.iter().rev() {
            let read = || Arc::new(FrameLocals::read(&file.layouts, point, scope, base.entry));
            let frame = self.frames.entry(scope).or_insert_with(read);
            for (local, entry) in frame.values_at(point.pc) {
                if let Some((register, offset)) = resolve(entry.anchor)
                    && !is_stale(file, function, &mut self.results, (local, entry), point.pc)
                {
                    let offset = offset.wrapping_add(entry.offset);
                    learn(
                        &file.layouts,
                        values,
                        (register as Register, offset),
                        local,
                        entry,
                    );
                }
            }
            for anchor in frame.anchors() {
                if has_frame && let Some((register, offset)) = resolve(anchor) {
                    let value = values.get(register as Register).plus(offset);
                    in_memory.anchors.push((Arc::clone(frame), anchor, value));
                }
            }
        }
        in_memory
    }
}

/// Whether a pointer's location goes on past a load of another type into its register.
///
/// GCC writes this for `ns = pid ? pid->ns : NULL`, where one register holds first `pid` and then `ns`.
fn is_stale<'u, 'a>(
    file: &FileContext<'u, 'a>,
    function: &Function<'u, 'a>,
    results: &mut Results<'u, 'a>,
    (local, entry): (&Local<'u, 'a>, &LocalLocation),
    pc: u64,
) -> bool {
    let Anchor::Register(register) = entry.anchor else {
        return false;
    };
    let register = register as Register;
    let is_load = |write: &&Instruction| {
        write
            .memory
            .is_some_and(|memory| memory.loaded[0] == Some(register))
    };
    let load = function.last_write(register, pc).filter(is_load);
    let Some(load) = load.filter(|load| entry.code.contains(&load.address)) else {
        return false;
    };
    let result = *results.entry(load.address).or_insert_with(|| {
        let point = function.point_at(file.symbolizer, load.address)?;
        Some(results::inlined(point, load)?.ty)
    });
    result
        .zip(local.ty.pointee())
        .is_some_and(|(loaded, declared)| {
            is_aggregate(loaded)
                && is_aggregate(declared)
                && loaded.peeled().name() != declared.peeled().name()
        })
}

fn register_of(anchor: Anchor, context: &EvaluationContext) -> Option<(u16, i64)> {
    let term = match anchor {
        Anchor::Register(register) => return Some((register, 0)),
        Anchor::FrameBase => context.frame_base.as_ref()?,
        Anchor::Cfa => context.cfa.as_ref()?,
    };
    match *term {
        Term::Register { register, offset } => Some((register, offset)),
        _ => None,
    }
}

/// Notes that the variable, or the entry's part of it, equals the register plus the offset.
fn learn<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    values: &mut Values<'u, 'a>,
    (register, offset): (Register, i64),
    local: &Local<'u, 'a>,
    entry: &LocalLocation,
) -> Option<()> {
    let value = values.get(register).plus(offset);
    if offset == 0 && value.offset == 0 {
        values.node_mut(value)?.kind = IndexKind::Plain;
    }
    let (mut name, mut ty) = (local.name.clone(), local.ty);
    if matches!(ty.kind(), TypeKind::Struct | TypeKind::Array) {
        // A slice or a smart pointer, in a register or in several.
        let part = entry.part.clone().or_else(|| Some(0..ty.size()?))?;
        let span = AccessSpan {
            offset: part.start,
            size: part.end - part.start,
            stride: 0,
        };
        if span.size != 8 {
            return None;
        }
        let [leaf] = touched(layouts, ty, span)?.leaves.try_into().ok()?;
        let dot = if leaf.path.text.starts_with('[') {
            ""
        } else {
            "."
        };
        name = format!("{name}{dot}{}", leaf.path.text);
        ty = leaf.is_exact.then_some(leaf.ty)?;
    } else if entry.part.as_ref().is_some_and(|part| *part != (0..8)) {
        return None;
    }
    let fact = TypeFact {
        rank: if offset == 0 {
            Rank::Stated
        } else {
            Rank::Computed
        },
        variable: Some(local.key),
        ..TypeFact::new(ty.pointee()?, Origin::Variable(name))
    };
    values.learn(value, fact);
    Some(())
}

impl<'u, 'a> MemoryVariables<'u, 'a> {
    /// The variables that hold the byte at this address.
    pub fn at(&self, address: Value, is_on_stack: bool) -> Vec<TypeFact<'u, 'a>> {
        let mut facts = Vec::new();
        for (frame, anchor, base) in self.counting_to(address) {
            let offset = address.offset.wrapping_sub(base.offset);
            for (local, entry) in frame.in_memory_at(*anchor, offset, self.pc) {
                // Elsewhere a variable may only have been read from there, and the memory be
                // another object's member.
                let is_own_storage =
                    local.has_single_location || (is_aggregate(local.ty) && entry.part.is_none());
                // A store that ends a variable's stay in a slot writes whatever comes next.
                let is_evicted = self.store_end.is_some_and(|end| entry.code.end <= end);
                if is_own_storage || (is_on_stack && !is_evicted) {
                    facts.push(fact(local, entry, *base));
                }
            }
        }
        facts
    }

    /// The structures and arrays around this address.
    pub fn near(&self, address: Value) -> Vec<TypeFact<'u, 'a>> {
        let mut facts = Vec::new();
        for (frame, anchor, base) in self.counting_to(address) {
            let offset = address.offset.wrapping_sub(base.offset);
            let near = frame.in_memory_near(*anchor, offset, self.pc).into_iter();
            let whole =
                near.filter(|(local, entry)| is_composite(local.ty) && entry.part.is_none());
            facts.extend(whole.map(|(local, entry)| fact(local, entry, *base)));
        }
        facts
    }

    fn counting_to(
        &self,
        address: Value,
    ) -> impl Iterator<Item = &(Arc<FrameLocals<'u, 'a>>, Anchor, Value)> {
        (self.anchors.iter()).filter(move |(.., base)| base.root == address.root)
    }
}

fn fact<'u, 'a>(local: &Local<'u, 'a>, entry: &LocalLocation, base: Value) -> TypeFact<'u, 'a> {
    let start = entry.part.as_ref().map_or(0, |part| part.start);
    TypeFact {
        offset: base.plus(entry.offset).offset.wrapping_sub(start as i64),
        part: entry.part.clone(),
        ..TypeFact::new(local.ty, Origin::Local(local.name.clone()))
    }
}
