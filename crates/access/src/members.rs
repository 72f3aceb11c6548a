//! Finds the members of a type that lie in a range of bytes.

use std::ops::Range;

use opdwarf_dwarf::meaning::types::{ArrayLayout, Type, TypeKind};

use crate::answer::Member;
use crate::index::is_stepped_by;
use crate::layouts::{Layouts, Record};
use crate::path::MemberPath;

/// Limits for types that contain themselves, or unions of unions that multiply.
pub const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 10_000;

/// Where an access lies in an object: at `offset`, plus an unknown multiple of `stride`.
#[derive(Clone, Copy)]
pub struct AccessSpan {
    pub offset: u64,
    pub size: u64,
    pub stride: u64,
}

/// How an array on the way to a leaf takes up the variable index.
#[derive(Clone, Copy, Default)]
pub struct Indexing {
    /// The constant part of the address lies beyond the array's first element.
    pub is_biased: bool,
    /// The index steps over several elements at once.
    pub skips_elements: bool,
}

/// A member or array element that has no members of its own.
#[derive(Clone)]
pub struct Leaf<'u, 'a> {
    pub path: MemberPath,
    pub ty: Type<'u, 'a>,
    /// The bits that it occupies, from the object's start.
    pub bits: Range<u128>,
    /// Whether it is as wide as the access, and starts where that does.
    pub is_exact: bool,
    pub is_bit_field: bool,
    /// The bytes of the array that it is an element of.
    pub array: Option<Range<u64>>,
    pub indexing: Indexing,
}

impl Leaf<'_, '_> {
    pub fn member(&self) -> Option<Member> {
        self.path.member(self.ty)
    }
}

/// The parts of an object that an access touches.
#[derive(Default)]
pub struct TouchedMembers<'u, 'a> {
    /// The leaves that cover the first byte come first, and among them one that covers every byte.
    pub leaves: Vec<Leaf<'u, 'a>>,
    /// The structures and unions on the way to them, with their offsets.
    pub containers: Vec<(u64, Type<'u, 'a>)>,
    /// The offset of the first element touched, if the object is an array.
    pub element_offset: u64,
}

/// The parts of a type that an access touches. None if the first byte is in no member, or no array has
/// the index's stride.
pub fn touched<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    ty: Type<'u, 'a>,
    span: AccessSpan,
) -> Option<TouchedMembers<'u, 'a>> {
    let end = span.offset.checked_add(span.size)?;
    let wanted = u128::from(span.offset) * 8..u128::from(end) * 8;
    let mut walk = MemberWalk {
        layouts,
        wanted: wanted.clone(),
        is_indexed: span.stride != 0,
        steps: 0,
        element_start: None,
        found: TouchedMembers::default(),
    };
    let position = WalkPosition {
        stride: span.stride,
        ..WalkPosition::default()
    };
    walk.visit(ty, position)?;
    let mut found = walk.found;
    found.element_offset = to_bytes(walk.element_start?);
    let starts_later = |leaf: &Leaf<'_, '_>| leaf.bits.start >= wanted.start + 8;
    let holds_all =
        |leaf: &Leaf<'_, '_>| leaf.bits.start <= wanted.start && wanted.end <= leaf.bits.end;
    (found.leaves).sort_by_key(|leaf| (starts_later(leaf), !leaf.is_exact, !holds_all(leaf)));
    (!starts_later(found.leaves.first()?)).then_some(found)
}

fn to_bytes(bits: u128) -> u64 {
    (bits / 8).try_into().unwrap_or(u64::MAX)
}

/// Where the walk has arrived.
#[derive(Clone, Default)]
struct WalkPosition {
    /// In bits from the object's start.
    start: u128,
    path: MemberPath,
    /// The stride of the variable index. It is 0 once an array on the path has matched it.
    stride: u64,
    indexing: Indexing,
    /// The bytes of the array, if this is an element of one.
    array: Option<Range<u64>>,
    depth: usize,
}

struct MemberWalk<'l, 'u, 'a> {
    layouts: &'l Layouts<'u, 'a>,
    /// The bits of the access.
    wanted: Range<u128>,
    is_indexed: bool,
    steps: usize,
    /// Where the first thing starts that is no array.
    element_start: Option<u128>,
    found: TouchedMembers<'u, 'a>,
}

/// Each of its steps gives None past a limit, or where the layout is not known.
impl<'u, 'a> MemberWalk<'_, 'u, 'a> {
    fn count_step(&mut self, position: &mut WalkPosition) -> Option<()> {
        self.steps += 1;
        position.depth += 1;
        (position.depth <= MAX_DEPTH && self.steps <= MAX_STEPS).then_some(())
    }

    fn visit(&mut self, ty: Type<'u, 'a>, mut position: WalkPosition) -> Option<()> {
        self.count_step(&mut position)?;
        let kind = ty.kind();
        if kind == TypeKind::Array {
            return self.array(ty, position);
        }
        self.element_start.get_or_insert(position.start);
        if !matches!(kind, TypeKind::Struct | TypeKind::Union) {
            let size = self.layouts.size(ty).unwrap_or(0);
            self.leaf(ty, position, u128::from(size) * 8, false);
        } else if let Some(record) = self.layouts.record(ty) {
            self.members(&record, &record, &position)?;
        }
        Some(())
    }

    fn leaf(&mut self, ty: Type<'u, 'a>, position: WalkPosition, size: u128, is_bit_field: bool) {
        let bits = position.start..position.start + size;
        let overlaps = bits.start.max(self.wanted.start) < bits.end.min(self.wanted.end);
        if position.stride == 0 && overlaps {
            self.found.leaves.push(Leaf {
                path: position.path,
                ty,
                is_exact: bits == self.wanted,
                bits,
                is_bit_field,
                array: position.array,
                indexing: position.indexing,
            });
        }
    }

    /// `record` is `class`, or a base class or anonymous member whose names are a part of it.
    fn members(
        &mut self,
        record: &Record<'u, 'a>,
        class: &Record<'u, 'a>,
        position: &WalkPosition,
    ) -> Option<()> {
        (self.found.containers).push((to_bytes(position.start), record.ty));
        let [start, end] = [self.wanted.start, self.wanted.end + 7]
            .map(|bit| to_bytes(bit.saturating_sub(position.start)));
        let is_inherited = !std::ptr::eq(record, class) && class.has_bases;
        for member in record.members_in(start, end) {
            let mut inner = WalkPosition {
                start: position.start + u128::from(member.offset) * 8,
                array: None,
                ..position.clone()
            };
            inner.path = match &member.name {
                Some(name) if is_inherited && self.layouts.is_ambiguous(class, name) => {
                    (position.path).with_member(&format!("{}::{name}", record.ty.name()))
                }
                Some(name) => position.path.with_member(name),
                None => inner.path,
            };
            if let Some(field) = member.bits {
                self.count_step(&mut inner)?;
                inner.start = position.start + u128::from(field.offset);
                self.leaf(member.ty, inner, field.size.into(), true);
            } else if member.name.is_none()
                && matches!(member.ty.kind(), TypeKind::Struct | TypeKind::Union)
                && let Some(unnamed) = self.layouts.record(member.ty)
            {
                self.count_step(&mut inner)?;
                self.members(&unnamed, class, &inner)?;
            } else {
                self.visit(member.ty, inner)?;
            }
        }
        Some(())
    }

    fn array(&mut self, ty: Type<'u, 'a>, mut position: WalkPosition) -> Option<()> {
        let Some(layout) = self.layouts.definitions.array_layout(ty) else {
            return Some(());
        };
        // If the elements are atomic after all, this is the whole of one, but of another than it seems.
        let into_array = self.wanted.start.saturating_sub(position.start);
        if let Some(padded) = layout.element.size_if_unmarked_atomic()
            && self.wanted.end - self.wanted.start == u128::from(padded) * 8
            && into_array > 0
            && into_array.is_multiple_of(u128::from(padded) * 8)
        {
            return None;
        }
        let start = to_bytes(position.start);
        let size = self.layouts.size(ty).filter(|&size| size > 0);
        position.array = Some(start..start.saturating_add(size.unwrap_or(u64::MAX)));
        let mut subscripts = vec![String::new(); layout.dimensions.len()];
        self.dimension(&layout, 0, &mut subscripts, position)
    }

    /// Visits the elements of one dimension. `subscripts` are in the source's order.
    fn dimension(
        &mut self,
        layout: &ArrayLayout<'u, 'a>,
        number: usize,
        subscripts: &mut [String],
        mut position: WalkPosition,
    ) -> Option<()> {
        let Some(dimension) = layout.dimensions.get(number) else {
            position.path = position.path.with_subscripts(&subscripts.concat());
            let stride_bits = layout.dimensions.last()?.stride_bits;
            if stride_bits.is_multiple_of(8)
                || matches!(layout.element.kind(), TypeKind::Struct | TypeKind::Array)
            {
                return self.visit(layout.element, position);
            }
            // The elements of a packed array are as bit fields.
            self.element_start.get_or_insert(position.start);
            self.leaf(layout.element, position, stride_bits.into(), true);
            return Some(());
        };
        let step = u128::from(dimension.stride_bits);
        if step == 0 {
            return Some(());
        }
        // Only the slowest dimension can be flexible, and GNU C writes that as `[0]`.
        let count = dimension
            .count
            .filter(|&count| count > 0)
            .unwrap_or(u64::MAX);
        let first = self.wanted.start.saturating_sub(position.start) / step;
        let end = (self
            .wanted
            .end
            .saturating_sub(position.start)
            .div_ceil(step))
        .min(count.into());
        if position.start <= self.wanted.start && is_stepped_by(dimension, position.stride) {
            position.indexing = Indexing {
                is_biased: first > 0,
                skips_elements: u128::from(position.stride) * 8 != step,
            };
            position.stride = 0;
        }
        for index in first..end {
            subscripts[dimension.position] = match dimension.lower_bound {
                Some(lower) if !self.is_indexed => {
                    format!("[{}]", lower.wrapping_add_unsigned(index))
                }
                _ => "[]".to_owned(),
            };
            let mut element = WalkPosition {
                start: position.start + index * step,
                ..position.clone()
            };
            self.count_step(&mut element)?;
            self.dimension(layout, number + 1, subscripts, element)?;
        }
        Some(())
    }
}
