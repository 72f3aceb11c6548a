//! Chooses among the objects that an address is known to lie in.

use std::cmp::Reverse;

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_variables::cache::DieId;

use crate::answer::{Cause, Unknown};
use crate::layouts::{Layouts, is_aggregate};
use crate::members::{AccessSpan, touched};
use crate::placement::{Candidate, Placement};
use crate::values::Rank;

/// The best candidate that the access fits, or why none or several do. None if there is no candidate.
/// Of equally good ones the last is taken.
pub fn choose<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    mut candidates: Vec<Candidate<'u, 'a>>,
    width: Option<u64>,
) -> Option<Result<Placement<'u, 'a>, Unknown>> {
    if !candidates.iter().any(|candidate| candidate.fact.is_carried) {
        return best(layouts, candidates, width);
    }
    let of_all = best(layouts, candidates.clone(), width)?.and_then(|placement| {
        let mut others = candidates.iter().filter(|_| placement.fact.is_carried);
        match others.find(|other| shows_cast(layouts, &placement, other)) {
            Some(other) => {
                let (a, b) = (placement.ty.name(), other.fact.ty.name());
                let message = format!("the pointer is cast between {a} and {b}");
                Err(Unknown::new(Cause::Conflict, message))
            }
            None => Ok(placement),
        }
    });
    // A pointer may have been cast since an earlier block, so a structure that this block names wins
    // over any that does not have it as a member.
    candidates.retain(|candidate| !candidate.fact.is_carried);
    Some(match (best(layouts, candidates, width), of_all) {
        (Some(Ok(own)), Ok(outer)) if is_aggregate(own.ty) && !has_member(&outer, &own) => Ok(own),
        (Some(Ok(own)), Err(_)) => Ok(own),
        (_, of_all) => of_all,
    })
}

/// Whether the access lies past the end of another structure at the same address, with which the placed
/// one does not start. The object may then be a larger one that does start with it, as the kernel's
/// `tcp_request_sock` starts with a `request_sock` that is also cast to `sock`.
fn shows_cast<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    placement: &Placement<'u, 'a>,
    other: &Candidate<'u, 'a>,
) -> bool {
    let ty = other.fact.ty.peeled();
    let first_byte = AccessSpan {
        offset: 0,
        size: 1,
        stride: 0,
    };
    is_aggregate(ty)
        && u64::try_from(other.offset) == Ok(placement.offset)
        && layouts
            .size(ty)
            .is_some_and(|size| size <= placement.offset)
        && touched(layouts, placement.ty, first_byte).is_some_and(|start| {
            !(start.containers.iter()).any(|(_, container)| container.peeled().name() == ty.name())
        })
}

/// Whether the inner object is a member of the outer one, and is declared with its own type.
fn has_member<'u, 'a>(outer: &Placement<'u, 'a>, inner: &Placement<'u, 'a>) -> bool {
    let (start, name) = (
        outer.offset.checked_sub(inner.offset_in_type()),
        inner.ty.peeled().name(),
    );
    outer.doubt.is_none()
        && outer.ty.peeled().name() != name
        && (outer.touched.containers.iter())
            .any(|(offset, ty)| Some(*offset) == start && ty.peeled().name() == name)
}

fn best<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    candidates: Vec<Candidate<'u, 'a>>,
    width: Option<u64>,
) -> Option<Result<Placement<'u, 'a>, Unknown>> {
    let (mut placements, mut miss) = (Vec::new(), None);
    for candidate in candidates.into_iter().rev() {
        match Placement::new(layouts, candidate, width) {
            Ok(placement) => placements.push(placement),
            Err(why) => _ = miss.get_or_insert(why),
        }
    }
    placements.sort_by_key(|placement| {
        let is_certain = placement.doubt.is_none();
        Reverse((
            is_aggregate(placement.ty),
            is_certain,
            placement.fact.rank,
            placement.size,
        ))
    });
    let mut placements = placements.into_iter();
    let Some(mut best) = placements.next() else {
        return miss.map(Err);
    };
    for other in placements
        .filter(|placement| is_aggregate(placement.ty) && placement.fact.rank > Rank::Inferred)
    {
        if contains(&best, &other) || contains(&other, &best) || has_room_for(&other, &best) {
            continue;
        } else if has_room_for(&best, &other) {
            best = other;
            continue;
        }
        let [a, b] = [best, other].map(|placement| {
            format!(
                "a {} {}",
                placement.ty.unqualified().name(),
                placement.fact.origin
            )
        });
        return Some(Err(Unknown::new(
            Cause::Conflict,
            format!("it is both {a} and {b}"),
        )));
    }
    Some(Ok(best))
}

/// Whether the inner object is the outer one, a member of it, or a member cast to another type.
fn contains<'u, 'a>(outer: &Placement<'u, 'a>, inner: &Placement<'u, 'a>) -> bool {
    let start = outer.offset.checked_sub(inner.offset_in_type());
    let inner_type = inner.ty.peeled();
    let is_inner = |ty: Type<'u, 'a>| {
        ty.die().map(DieId::of) == inner_type.die().map(DieId::of) || ty.name() == inner_type.name()
    };
    let has_room =
        |ty: Type<'u, 'a>| (ty.size()).is_some_and(|size| inner.size <= size && size < outer.size);
    let leaves = (outer.touched.leaves.iter()).map(|leaf| ((leaf.bits.start / 8) as u64, leaf.ty));
    let mut members = outer.touched.containers.iter().copied().chain(leaves);
    members.any(|(offset, ty)| Some(offset) == start && (is_inner(ty) || has_room(ty)))
}

/// Whether the inner object lies in a buffer of the outer one, as in `sk_buff.cb`.
fn has_room_for<'u, 'a>(outer: &Placement<'u, 'a>, inner: &Placement<'u, 'a>) -> bool {
    let start = outer.offset.checked_sub(inner.offset_in_type());
    let array = outer.touched.leaves[0].array.as_ref();
    array
        .zip(start)
        .is_some_and(|(array, start)| array.contains(&start) && inner.size <= array.end - start)
}
