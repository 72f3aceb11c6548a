//! Finds the members of a type that lie in a range of bytes.

use std::ops::Range;

use opdwarf_dwarf::meaning::types::{ArrayLayout, Kind, Type};

use crate::answer::Member;
use crate::index::is_stepped_by;
use crate::layouts::{Layouts, Record};
use crate::path::Path;

/// Limits for types that contain themselves, or unions of unions that multiply.
pub const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 10_000;

/// Where an access lies in an object: at `offset`, plus an unknown multiple of `stride`.
#[derive(Clone, Copy)]
pub struct Span {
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

/// A member with no members, or an element of such.
#[derive(Clone)]
pub struct Leaf<'u, 'a> {
    pub path: Path,
    pub ty: Type<'u, 'a>,
    /// From the object's start.
    pub bits: Range<u128>,
    /// It is as wide as the access, and starts there.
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

#[derive(Default)]
pub struct Touched<'u, 'a> {
    /// Those that hold the first byte come first, and of them one that holds every byte.
    pub leaves: Vec<Leaf<'u, 'a>>,
    /// The structures and unions on the way to them, with their offsets.
    pub containers: Vec<(u64, Type<'u, 'a>)>,
    /// The offset of the first element touched, if the object is an array.
    pub element_offset: u64,
}

/// None if the first byte is in no member, or no array takes up the stride.
pub fn touched<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    ty: Type<'u, 'a>,
    span: Span,
) -> Option<Touched<'u, 'a>> {
    let end = span.offset.checked_add(span.size)?;
    let wanted = u128::from(span.offset) * 8..u128::from(end) * 8;
    let mut walk = Walk {
        layouts,
        wanted: wanted.clone(),
        is_indexed: span.stride != 0,
        steps: 0,
        element_start: None,
        found: Touched::default(),
    };
    let place = Place {
        stride: span.stride,
        ..Place::default()
    };
    walk.visit(ty, place)?;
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
struct Place {
    /// In bits from the object's start.
    start: u128,
    path: Path,
    /// That of the variable index. It is 0 once an array on the way has taken it up.
    stride: u64,
    indexing: Indexing,
    /// The bytes of the array, if this is an element of one.
    array: Option<Range<u64>>,
    depth: usize,
}

struct Walk<'l, 'u, 'a> {
    layouts: &'l Layouts<'u, 'a>,
    /// The bits of the access.
    wanted: Range<u128>,
    is_indexed: bool,
    steps: usize,
    /// Where the first thing starts that is no array.
    element_start: Option<u128>,
    found: Touched<'u, 'a>,
}

/// Each of its steps gives None past a limit, or where the layout is not known.
impl<'u, 'a> Walk<'_, 'u, 'a> {
    fn count_step(&mut self, place: &mut Place) -> Option<()> {
        self.steps += 1;
        place.depth += 1;
        (place.depth <= MAX_DEPTH && self.steps <= MAX_STEPS).then_some(())
    }

    fn visit(&mut self, ty: Type<'u, 'a>, mut place: Place) -> Option<()> {
        self.count_step(&mut place)?;
        let kind = ty.kind();
        if kind == Kind::Array {
            return self.array(ty, place);
        }
        self.element_start.get_or_insert(place.start);
        if !matches!(kind, Kind::Struct | Kind::Union) {
            let size = self.layouts.size(ty).unwrap_or(0);
            self.leaf(ty, place, u128::from(size) * 8, false);
        } else if let Some(record) = self.layouts.record(ty) {
            self.members(&record, &record, &place)?;
        }
        Some(())
    }

    fn leaf(&mut self, ty: Type<'u, 'a>, place: Place, size: u128, is_bit_field: bool) {
        let bits = place.start..place.start + size;
        let overlaps = bits.start.max(self.wanted.start) < bits.end.min(self.wanted.end);
        if place.stride == 0 && overlaps {
            self.found.leaves.push(Leaf {
                path: place.path,
                ty,
                is_exact: bits == self.wanted,
                bits,
                is_bit_field,
                array: place.array,
                indexing: place.indexing,
            });
        }
    }

    /// `record` is `class`, or a base class or anonymous member whose names are a part of it.
    fn members(
        &mut self,
        record: &Record<'u, 'a>,
        class: &Record<'u, 'a>,
        place: &Place,
    ) -> Option<()> {
        (self.found.containers).push((to_bytes(place.start), record.ty));
        let [start, end] = [self.wanted.start, self.wanted.end + 7]
            .map(|bit| to_bytes(bit.saturating_sub(place.start)));
        let is_inherited = !std::ptr::eq(record, class) && class.has_bases;
        for member in record.members_in(start, end) {
            let mut inner = Place {
                start: place.start + u128::from(member.offset) * 8,
                array: None,
                ..place.clone()
            };
            inner.path = match &member.name {
                Some(name) if is_inherited && self.layouts.is_ambiguous(class, name) => {
                    (place.path).with_member(&format!("{}::{name}", record.ty.name()))
                }
                Some(name) => place.path.with_member(name),
                None => inner.path,
            };
            if let Some(field) = member.bits {
                self.count_step(&mut inner)?;
                inner.start = place.start + u128::from(field.offset);
                self.leaf(member.ty, inner, field.size.into(), true);
            } else if member.name.is_none()
                && matches!(member.ty.kind(), Kind::Struct | Kind::Union)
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

    fn array(&mut self, ty: Type<'u, 'a>, mut place: Place) -> Option<()> {
        let Some(layout) = self.layouts.definitions.array_layout(ty) else {
            return Some(());
        };
        // If the elements are atomic after all, this is the whole of one, but of another than it seems.
        let into_array = self.wanted.start.saturating_sub(place.start);
        if let Some(padded) = layout.element.size_if_unmarked_atomic()
            && self.wanted.end - self.wanted.start == u128::from(padded) * 8
            && into_array > 0
            && into_array.is_multiple_of(u128::from(padded) * 8)
        {
            return None;
        }
        let start = to_bytes(place.start);
        let size = self.layouts.size(ty).filter(|&size| size > 0);
        place.array = Some(start..start.saturating_add(size.unwrap_or(u64::MAX)));
        let mut subscripts = vec![String::new(); layout.dimensions.len()];
        self.dimension(&layout, 0, &mut subscripts, place)
    }

    /// Visits the elements of one dimension. `subscripts` are in the source's order.
    fn dimension(
        &mut self,
        layout: &ArrayLayout<'u, 'a>,
        number: usize,
        subscripts: &mut [String],
        mut place: Place,
    ) -> Option<()> {
        let Some(dimension) = layout.dimensions.get(number) else {
            place.path = place.path.with_subscripts(&subscripts.concat());
            let stride_bits = layout.dimensions.last()?.stride_bits;
            if stride_bits.is_multiple_of(8)
                || matches!(layout.element.kind(), Kind::Struct | Kind::Array)
            {
                return self.visit(layout.element, place);
            }
            // The elements of a packed array are as bit fields.
            self.element_start.get_or_insert(place.start);
            self.leaf(layout.element, place, stride_bits.into(), true);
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
        let first = self.wanted.start.saturating_sub(place.start) / step;
        let end = (self.wanted.end.saturating_sub(place.start).div_ceil(step)).min(count.into());
        if place.start <= self.wanted.start && is_stepped_by(dimension, place.stride) {
            place.indexing = Indexing {
                is_biased: first > 0,
                skips_elements: u128::from(place.stride) * 8 != step,
            };
            place.stride = 0;
        }
        for index in first..end {
            subscripts[dimension.position] = match dimension.lower_bound {
                Some(lower) if !self.is_indexed => {
                    format!("[{}]", lower.wrapping_add_unsigned(index))
                }
                _ => "[]".to_owned(),
            };
            let mut element = Place {
                start: place.start + index * step,
                ..place.clone()
            };
            self.count_step(&mut element)?;
            self.dimension(layout, number + 1, subscripts, element)?;
        }
        Some(())
    }
}
