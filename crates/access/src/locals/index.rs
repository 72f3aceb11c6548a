//! Indexes the locations of one frame's variables, so that an instruction does not read them all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::ops::Range;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::meaning::{Die, DieKey, ScopeId};
use opdwarf_reader::Point;
use opdwarf_variables::cache::ListKey;
use opdwarf_variables::context::EvaluationContext;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::scope_cache::is_block;
use opdwarf_variables::variable::{Role, VariableDie};

use crate::layouts::Layouts;
use crate::values::MAX_FACTS;

/// How many structures and arrays on each side of a stack slot a biased index may lead to.
const NEIGHBOURS: usize = 16;

/// What a location counts from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    Register(u16),
    FrameBase,
    Cfa,
}

pub struct Local<'u, 'a> {
    pub key: DieKey,
    pub name: String,
    pub ty: Type<'u, 'a>,
    /// Whether the variable has one location for its whole scope.
    pub has_single_location: bool,
    /// An index in `FrameLocals::blocks`. None if it is in scope throughout the frame.
    block: Option<usize>,
}

/// Where a variable, or a part of one, is for some addresses.
pub struct LocalLocation {
    /// An index in `FrameLocals::locals`.
    local: usize,
    pub code: Range<u64>,
    pub anchor: Anchor,
    pub offset: i64,
    /// The bytes of the variable that are there, where the rest is elsewhere.
    pub part: Option<Range<u64>>,
}

/// The entries that use the same bytes of memory at different times.
struct Slot {
    offset: i64,
    by_address: Intervals<usize>,
}

/// The slots that count from one anchor.
struct Slots {
    /// In the order of their offsets.
    all: Vec<Slot>,
    by_offset: Intervals<usize>,
    /// The indexes in `all` of the slots that some structure or array uses.
    composite: Vec<usize>,
}

/// The variables of a function or inlined copy, and of its blocks.
#[derive(Default)]
pub struct FrameLocals<'u, 'a> {
    locals: Vec<Local<'u, 'a>>,
    /// The sorted ranges of each block that states some.
    blocks: Vec<Vec<Range<u64>>>,
    /// The locations that give a variable's value.
    values: Vec<LocalLocation>,
    values_by_address: Option<Intervals<usize>>,
    /// The locations that give a variable's address.
    in_memory: Vec<LocalLocation>,
    slots: BTreeMap<Anchor, Slots>,
}

pub fn is_composite(ty: Type<'_, '_>) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Struct | TypeKind::Union | TypeKind::Array
    )
}

/// Maps offsets to the unsigned numbers of `Intervals`, in the same order.
fn unsigned(offset: i64) -> u64 {
    offset.cast_unsigned() ^ 1 << 63
}

fn anchored(term: &Term) -> Option<(Anchor, i64)> {
    match *term {
        Term::Register { register, offset } => Some((Anchor::Register(register), offset)),
        Term::FrameBase { offset } => Some((Anchor::FrameBase, offset)),
        Term::Cfa { offset } => Some((Anchor::Cfa, offset)),
        _ => None,
    }
}

/// From the first address to the last of sorted ranges.
fn hull(ranges: &[Range<u64>]) -> Range<u64> {
    let start = ranges.first().map_or(0, |range| range.start);
    start..ranges.iter().map(|range| range.end).max().unwrap_or(0)
}

fn sorted(ranges: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

impl<'u, 'a> FrameLocals<'u, 'a> {
    /// `entry` is the address of the real function's first instruction.
    pub fn read(
        layouts: &Layouts<'u, 'a>,
        point: Point<'u, 'a>,
        frame: ScopeId,
        entry: Option<u64>,
    ) -> Self {
        let mut index = Self::default();
        let whole = hull(&sorted(point.scopes.code(frame)));
        let function = point.unit.die(point.scopes.list[frame].offset);
        // Outer blocks come first. Each is with its index in `blocks`, and the hull of its code.
        let mut scopes: Vec<(Die<'u, 'a>, Option<usize>, Range<u64>)> =
            vec![(function, None, whole.clone())];
        // Blocks that share a range list share one entry of `blocks`.
        let mut by_range_list = HashMap::<_, (usize, Range<u64>)>::new();
        let mut next = 0;
        while let Some((die, block, code)) = scopes.get(next).cloned() {
            next += 1;
            for variable in VariableDie::declared_in(point.units, die) {
                let Ok(description) = variable.description() else {
                    continue;
                };
                // GCC can put a copy's parameter in a block that leaves addresses out.
                if variable.role == Role::Parameter
                    && matches!(description, LocationDescription::List(_))
                {
                    index.add(variable, &description, None, &whole, entry);
                } else {
                    index.add(variable, &description, block, &code, entry);
                }
            }
            for (_, inner) in die.children().filter(|(tag, _)| is_block(*tag)) {
                let key = ListKey::of(inner, gimli::DW_AT_ranges);
                if let Some((block, code)) = key.and_then(|key| by_range_list.get(&key)) {
                    scopes.push((inner, Some(*block), code.clone()));
                    continue;
                }
                let entries = inner.range_entries().unwrap_or_default();
                if entries.is_empty() {
                    // One that states no addresses is looked through, as gdb does.
                    scopes.push((inner, block, code.clone()));
                } else {
                    let ranges = sorted(entries.iter().filter_map(|entry| entry.code()));
                    let (block, code) = (index.blocks.len(), hull(&ranges));
                    by_range_list.extend(key.map(|key| (key, (block, code.clone()))));
                    scopes.push((inner, Some(block), code));
                    index.blocks.push(ranges);
                }
            }
        }
        index.index_values();
        index.index_slots(layouts);
        index
    }

    fn add(
        &mut self,
        variable: VariableDie<'u, 'a>,
        description: &LocationDescription<'u, 'a>,
        block: Option<usize>,
        scope: &Range<u64>,
        entry: Option<u64>,
    ) {
        let mut expressions = Vec::new();
        match description {
            LocationDescription::Absent | LocationDescription::Constant(_) => return,
            LocationDescription::Single(expression) => {
                expressions.push((scope.clone(), *expression))
            }
            LocationDescription::List(list) => {
                let bounded = || {
                    list.iter()
                        .filter_map(|item| Some((item.range.clone()?, item.expression)))
                };
                expressions.extend(bounded());
                if let Some(entry) = entry
                    && description.expression_at(entry).is_none()
                    && let Some((_, expression)) =
                        bounded().find(|(range, _)| *range == (entry..entry))
                {
                    // GCC gives an empty range to what holds only until the first instruction.
                    expressions.push((entry..entry.saturating_add(1), expression));
                }
                // The default location holds between the others (DWARF 5 §2.6.2).
                if let Some(default) = list.iter().find(|item| item.range.is_none()) {
                    let mut start = scope.start;
                    for range in sorted(bounded().map(|(range, _)| range)) {
                        expressions.push((start..range.start, default.expression));
                        start = start.max(range.end);
                    }
                    expressions.push((start..scope.end, default.expression));
                }
            }
        }
        match variable.reduced_scope() {
            Ok(Some(reduced)) => {
                let parts =
                    |(range, expression)| reduced.within(range).map(move |part| (part, expression));
                expressions = expressions.into_iter().flat_map(parts).collect();
            }
            Ok(None) => {}
            Err(_) => return,
        }
        self.locals.push(Local {
            key: variable.die.key(),
            name: variable.name().unwrap_or("??".to_owned()),
            ty: variable.ty(),
            has_single_location: matches!(description, LocationDescription::Single(_)),
            block,
        });
        for (range, expression) in expressions {
            let code = range.start.max(scope.start)..range.end.min(scope.end);
            if code.is_empty() {
                continue;
            }
            // Without a context, the frame base and the CFA stay symbols.
            match expression.interpret(&EvaluationContext::default()) {
                Location::Pieces(pieces) => {
                    let mut bit: u64 = 0;
                    for piece in pieces {
                        let end = bit.saturating_add(piece.bits);
                        if (bit | end).is_multiple_of(8) && piece.bit_offset == 0 {
                            self.add_entry(&code, &piece.location, Some(bit / 8..end / 8));
                        }
                        bit = end;
                    }
                }
                whole => self.add_entry(&code, &whole, None),
            }
        }
    }

    /// Adds one location of the variable that was pushed to `locals` last.
    fn add_entry(&mut self, code: &Range<u64>, location: &Location, part: Option<Range<u64>>) {
        let (entries, place) = match location {
            Location::Register(register) => {
                (&mut self.values, Some((Anchor::Register(*register), 0)))
            }
            Location::Value(term) => (&mut self.values, anchored(term)),
            Location::Memory(term) => (&mut self.in_memory, anchored(term)),
            _ => return,
        };
        entries.extend(place.map(|(anchor, offset)| LocalLocation {
            local: self.locals.len() - 1,
            code: code.clone(),
            anchor,
            offset,
            part,
        }));
    }

    /// Indexes `values` by address. Of the variables that share a register at one time, it keeps
    /// `MAX_FACTS`, since a value can use no more.
    fn index_values(&mut self) {
        let mut by_start: Vec<usize> = (0..self.values.len()).collect();
        by_start.sort_by_key(|&index| self.values[index].code.start);
        let mut live_ends: HashMap<(Anchor, bool), BinaryHeap<Reverse<u64>>> = HashMap::new();
        by_start.retain(|&index| {
            let entry = &self.values[index];
            let ty = self.locals[entry.local].ty;
            let may_point = ty.kind() == TypeKind::Pointer || is_composite(ty);
            let ends = live_ends.entry((entry.anchor, may_point)).or_default();
            while ends.peek().is_some_and(|end| end.0 <= entry.code.start) {
                ends.pop();
            }
            // A number tells only that the register itself holds a variable.
            let is_kept = ends.len() < MAX_FACTS && (may_point || entry.offset == 0);
            if is_kept {
                ends.push(Reverse(entry.code.end));
            }
            is_kept
        });
        let with_code = |index: usize| (self.values[index].code.clone(), index);
        self.values_by_address = Some(Intervals::new(by_start.into_iter().map(with_code)));
    }

    fn index_slots(&mut self, layouts: &Layouts<'u, 'a>) {
        let mut users: BTreeMap<Anchor, BTreeMap<(i64, u64), Vec<usize>>> = BTreeMap::new();
        for (index, entry) in self.in_memory.iter().enumerate() {
            let ty = self.locals[entry.local].ty;
            // Of an array whose length is known only at run time, the first element is there.
            let first_element =
                || Some(layouts.definitions.array_layout(ty)?.dimensions[0].stride_bits / 8);
            let size = match &entry.part {
                Some(part) => Some(part.end - part.start),
                None => layouts.size(ty).or_else(first_element),
            };
            if let Some(size) = size {
                let of_anchor = users.entry(entry.anchor).or_default();
                of_anchor
                    .entry((entry.offset, size))
                    .or_default()
                    .push(index);
            }
        }
        for (anchor, users) in users {
            let (mut all, mut extents, mut composite) = (Vec::new(), Vec::new(), Vec::new());
            for (number, ((offset, size), indexes)) in users.into_iter().enumerate() {
                let entries = || indexes.iter().map(|&index| (&self.in_memory[index], index));
                if entries().any(|(entry, _)| is_composite(self.locals[entry.local].ty)) {
                    composite.push(number);
                }
                extents.push((
                    unsigned(offset)..unsigned(offset).saturating_add(size),
                    number,
                ));
                let by_address =
                    Intervals::new(entries().map(|(entry, index)| (entry.code.clone(), index)));
                all.push(Slot { offset, by_address });
            }
            let by_offset = Intervals::new(extents);
            self.slots.insert(
                anchor,
                Slots {
                    all,
                    by_offset,
                    composite,
                },
            );
        }
    }

    /// The entries with these indexes whose variables are in scope, outer blocks' first.
    fn in_scope<'i>(
        &'i self,
        entries: &'i [LocalLocation],
        mut indexes: Vec<usize>,
        pc: u64,
    ) -> Vec<(&'i Local<'u, 'a>, &'i LocalLocation)> {
        let holds_pc = |block: usize| {
            let ranges = &self.blocks[block];
            let started = &ranges[..ranges.partition_point(|range| range.start <= pc)];
            started.last().is_some_and(|range| pc < range.end)
        };
        indexes.sort_unstable();
        (indexes.into_iter())
            .map(|index| (&self.locals[entries[index].local], &entries[index]))
            .filter(|(local, _)| local.block.is_none_or(holds_pc))
            .collect()
    }

    /// The variables whose values are a register's, or that plus a constant.
    pub fn values_at(&self, pc: u64) -> Vec<(&Local<'u, 'a>, &LocalLocation)> {
        let indexes = self.values_by_address.as_ref().map(|index| index.at(pc));
        self.in_scope(&self.values, indexes.unwrap_or_default(), pc)
    }

    /// What the addresses of variables in memory count from.
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.slots.keys().copied()
    }

    /// The variables that hold the byte at this offset from an anchor.
    pub fn in_memory_at(
        &self,
        anchor: Anchor,
        offset: i64,
        pc: u64,
    ) -> Vec<(&Local<'u, 'a>, &LocalLocation)> {
        let Some(slots) = self.slots.get(&anchor) else {
            return Vec::new();
        };
        self.users(slots, &slots.by_offset.at(unsigned(offset)), pc)
    }

    /// The variables in the nearest slots that structures and arrays use.
    pub fn in_memory_near(
        &self,
        anchor: Anchor,
        offset: i64,
        pc: u64,
    ) -> Vec<(&Local<'u, 'a>, &LocalLocation)> {
        let Some(slots) = self.slots.get(&anchor) else {
            return Vec::new();
        };
        let composite = &slots.composite;
        let after = composite.partition_point(|&slot| slots.all[slot].offset <= offset);
        let near = after.saturating_sub(NEIGHBOURS + 1)..composite.len().min(after + NEIGHBOURS);
        self.users(slots, &composite[near], pc)
    }

    fn users(
        &self,
        slots: &Slots,
        numbers: &[usize],
        pc: u64,
    ) -> Vec<(&Local<'u, 'a>, &LocalLocation)> {
        let indexes = numbers
            .iter()
            .flat_map(|&slot| slots.all[slot].by_address.at(pc));
        self.in_scope(&self.in_memory, indexes.collect(), pc)
    }
}
