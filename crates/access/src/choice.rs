//! Chooses among the objects that an address is known to lie in.

use std::cmp::Reverse;

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_variables::cache::DieId;

use crate::answer::{Cause, Unknown};
use crate::layouts::{Layouts, is_aggregate};
use crate::placement::{Candidate, Fit};
use crate::values::Rank;

/// None if there is no candidate. Of equals, the last is taken.
pub fn choose<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    candidates: Vec<Candidate<'u, 'a>>,
    width: Option<u64>,
) -> Option<Result<Fit<'u, 'a>, Unknown>> {
    let (mut fits, mut miss) = (Vec::new(), None);
    for candidate in candidates.into_iter().rev() {
        match Fit::new(layouts, candidate, width) {
            Ok(fit) => fits.push(fit),
            Err(why) => _ = miss.get_or_insert(why),
        }
    }
    fits.sort_by_key(|fit| {
        let is_certain = fit.doubt.is_none();
        Reverse((is_aggregate(fit.ty), is_certain, fit.fact.rank, fit.size))
    });
    let mut fits = fits.into_iter();
    let Some(mut best) = fits.next() else {
        return miss.map(Err);
    };
    for other in fits.filter(|fit| is_aggregate(fit.ty) && fit.fact.rank > Rank::Inferred) {
        if holds(&best, &other) || holds(&other, &best) || has_room_for(&other, &best) {
            continue;
        } else if has_room_for(&best, &other) {
            best = other;
            continue;
        }
        let [a, b] = [best, other]
            .map(|fit| format!("a {} {}", fit.ty.unqualified().name(), fit.fact.origin));
        return Some(Err(Unknown::new(
            Cause::Conflict,
            format!("it is both {a} and {b}"),
        )));
    }
    Some(Ok(best))
}

/// Whether the inner object is the outer one, a member of it, or a member cast to another type.
fn holds<'u, 'a>(outer: &Fit<'u, 'a>, inner: &Fit<'u, 'a>) -> bool {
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
fn has_room_for<'u, 'a>(outer: &Fit<'u, 'a>, inner: &Fit<'u, 'a>) -> bool {
    let start = outer.offset.checked_sub(inner.offset_in_type());
    let array = outer.touched.leaves[0].array.as_ref();
    array
        .zip(start)
        .is_some_and(|(array, start)| array.contains(&start) && inner.size <= array.end - start)
}
