//! Chooses among the objects that an address is known to lie in.

use std::cmp::Reverse;

use opdwarf_variables::internal::{Definitions, Kind, Type};

use crate::answer::{Cause, Target, Unknown};
use crate::members::{Leaf, Span, Touched, is_aggregate, touched};
use crate::values::{Fact, Rank};

/// An access at `offset` from a fact's object, plus an unknown multiple of `stride`.
pub struct Candidate<'u, 'a> {
    pub fact: Fact<'u, 'a>,
    pub offset: i64,
    pub stride: u64,
    /// The index may hold a part of the offset too.
    pub is_opaque: bool,
}

pub struct Fit<'u, 'a> {
    pub fact: Fact<'u, 'a>,
    /// The object's, or its elements'.
    ty: Type<'u, 'a>,
    size: u64,
    offset: u64,
    pub touched: Touched<'u, 'a>,
}

fn fit<'u, 'a>(
    definitions: &Definitions<'u, 'a>,
    candidate: Candidate<'u, 'a>,
    width: u64,
) -> Result<Fit<'u, 'a>, Unknown> {
    let Candidate {
        fact,
        offset,
        mut stride,
        is_opaque,
    } = candidate;
    let (name, origin) = (|| fact.ty.unqualified().name(), &fact.origin);
    let outside = || {
        let message = format!("offset {offset} is in no member of the {} {origin}", name());
        Unknown::new(Cause::Outside, message)
    };
    let open = || {
        let message = format!(
            "a variable index leaves open which part of the {} {origin} it is",
            name()
        );
        Unknown::new(Cause::Index, message)
    };
    let size_of = |ty: Type<'u, 'a>| match ty.kind() {
        Kind::Void | Kind::Function | Kind::Unknown => None,
        _ => definitions.complete(ty)?.size(),
    };
    let mut offset = u64::try_from(offset).map_err(|_| outside());
    if let (Some(part), Ok(at)) = (&fact.part, &offset)
        && (!part.contains(at) || stride != 0)
    {
        offset = Err(outside());
    }
    let mut ty = fact.ty;
    // The depth is bounded, since damage can make an array its own element.
    for _ in 0..16 {
        let Some((element, size)) = ty
            .element()
            .and_then(|it| Some((it, size_of(it).filter(|&size| size > 0)?)))
        else {
            break;
        };
        let at = offset.clone()?;
        if ty
            .count()
            .is_some_and(|count| count > 0 && at / size >= count)
        {
            return Err(outside());
        } else if stride == size {
            // `b[i - 1]` has an offset in the last element of what precedes `b`.
            stride = if at < size && !is_opaque {
                0
            } else {
                return Err(open());
            };
        }
        (ty, offset) = (element, Ok(at % size));
    }
    let Some(size) = size_of(ty) else {
        let message = format!("it is reached {origin}, but {} has no layout", name());
        return Err(Unknown::new(Cause::Untyped, message));
    };
    let offset = offset?;
    let span = |offset, stride| Span {
        offset,
        size: width,
        stride,
    };
    let has_tail = || touched(definitions, ty, span(size, 0)).is_some();
    if !fact.is_variable() && stride != 0 && size > 0 && stride % size == 0 && !has_tail() {
        stride = 0;
    }
    let found = touched(definitions, ty, span(offset, stride));
    let found = match stride {
        0 => found.ok_or_else(outside)?,
        _ => found.filter(|_| !is_opaque).ok_or_else(open)?,
    };
    // A wider access shows that the pointer was cast, unless it takes several elements at once.
    let is_within =
        offset.saturating_add(width) <= size || offset >= size || fact.ty.element().is_some();
    if !is_within || (fact.rank == Rank::Inferred && !found.leaves[0].is_exact) {
        let message = format!(
            "{width} bytes at offset {offset} do not fit the {} {origin}",
            name()
        );
        return Err(Unknown::new(Cause::Outside, message));
    }
    Ok(Fit {
        fact,
        ty,
        size,
        offset,
        touched: found,
    })
}

/// None if there is no candidate. Of equals, the last is taken.
pub fn choose<'u, 'a>(
    definitions: &Definitions<'u, 'a>,
    candidates: Vec<Candidate<'u, 'a>>,
    width: u64,
) -> Option<Result<Fit<'u, 'a>, Unknown>> {
    let (mut fits, mut miss) = (Vec::new(), None);
    for candidate in candidates.into_iter().rev() {
        match fit(definitions, candidate, width) {
            Ok(fit) => fits.push(fit),
            Err(why) => _ = miss.get_or_insert(why),
        }
    }
    fits.sort_by_key(|fit| Reverse((is_aggregate(fit.ty), fit.fact.rank, fit.size)));
    let mut fits = fits.into_iter();
    let Some(mut best) = fits.next() else {
        return miss.map(Err);
    };
    for other in fits.filter(|fit| is_aggregate(fit.ty) && fit.fact.rank > Rank::Inferred) {
        if best.holds(&other) || other.holds(&best) || other.has_room_for(&best) {
            continue;
        } else if best.has_room_for(&other) {
            best = other;
            continue;
        }
        let [a, b] =
            [best, other].map(|it| format!("a {} {}", it.ty.unqualified().name(), it.fact.origin));
        return Some(Err(Unknown::new(
            Cause::Conflict,
            format!("it is both {a} and {b}"),
        )));
    }
    Some(Ok(best))
}

impl<'u, 'a> Fit<'u, 'a> {
    /// Whether the other's object is this one, a member of it, or a member cast to another type.
    fn holds(&self, other: &Self) -> bool {
        let (start, ty) = (self.offset.checked_sub(other.offset), other.ty.peeled());
        let is_it = |it: Type<'u, 'a>| {
            it.die().map(|it| it.key()) == ty.die().map(|it| it.key()) || it.name() == ty.name()
        };
        let has_room = |it: Type<'u, 'a>| {
            it.size()
                .is_some_and(|size| other.size <= size && size < self.size)
        };
        let leaves = self
            .touched
            .leaves
            .iter()
            .map(|leaf| ((leaf.bits.start / 8) as u64, leaf.ty));
        let mut members = self.touched.containers.iter().copied().chain(leaves);
        members.any(|(offset, it)| Some(offset) == start && (is_it(it) || has_room(it)))
    }

    /// Whether the other's object lies in a buffer of this one, as in `sk_buff.cb`.
    fn has_room_for(&self, other: &Self) -> bool {
        let start = self.offset.checked_sub(other.offset);
        let array = self.touched.leaves[0].array.as_ref();
        array
            .zip(start)
            .is_some_and(|(array, start)| array.contains(&start) && other.size <= array.end - start)
    }

    /// The member that 8 bytes were loaded from, if it is a pointer however a union is read.
    pub fn pointer(&self) -> Option<(Type<'u, 'a>, String)> {
        let mut exact = self.touched.leaves.iter().filter(|leaf| leaf.is_exact);
        let first = exact.next()?;
        let pointee = first.ty.pointee()?;
        let is_same = |leaf: &Leaf<'u, 'a>| {
            leaf.ty
                .pointee()
                .is_some_and(|it| it.peeled().name() == pointee.peeled().name())
        };
        let name = match &*first.path {
            "" if self.fact.is_variable() => self.fact.origin.name().to_owned(),
            "" => format!("a {}", self.ty.unqualified().name()),
            path => format!("{}.{path}", self.ty.unqualified().name()),
        };
        exact.all(is_same).then_some((pointee, name))
    }

    pub fn target(&self) -> Target {
        let first_byte = u128::from(self.offset) * 8 + 8;
        let (mut kept, mut alternatives): (Vec<&Leaf<'_, '_>>, _) = (Vec::new(), Vec::new());
        for leaf in &self.touched.leaves {
            let overlaps =
                |it: &&Leaf<'_, '_>| it.bits.start < leaf.bits.end && leaf.bits.start < it.bits.end;
            if !kept.iter().any(overlaps) {
                kept.push(leaf);
            } else if leaf.bits.start < first_byte {
                alternatives.extend(leaf.member());
            }
        }
        Target {
            type_name: self.ty.unqualified().name(),
            offset: self.offset,
            member: kept[0].member(),
            alternatives,
            also: kept[1..].iter().filter_map(|leaf| leaf.member()).collect(),
            origin: self.fact.origin.clone(),
        }
    }
}
