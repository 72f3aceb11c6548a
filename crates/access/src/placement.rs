//! Lays an access over one object, and judges whether it fits what lies there.

use opdwarf_dwarf::meaning::types::{Type, TypeKind};

use crate::answer::{Cause, Member, Origin, OtherArray, Target, Unknown};
use crate::index::{IndexKind, VariableIndex};
use crate::layouts::Layouts;
use crate::members::{AccessSpan, Leaf, MAX_DEPTH, TouchedMembers, touched};
use crate::other_arrays::{MAX_OTHER_ARRAYS, Reachable, reachable};
use crate::values::{Rank, TypeFact};

/// An access at `offset` from a fact's object, plus an index.
#[derive(Clone)]
pub struct Candidate<'u, 'a> {
    pub fact: TypeFact<'u, 'a>,
    pub offset: i64,
    pub index: VariableIndex,
    /// The code names this object, by a pointer or a relocation. Else only the address leads to it.
    pub is_named: bool,
}

/// An access that has been matched to the members of one object.
pub struct Placement<'u, 'a> {
    pub fact: TypeFact<'u, 'a>,
    /// The object's type, or its elements'.
    pub ty: Type<'u, 'a>,
    /// The size of `ty`.
    pub size: u64,
    /// The access's offset from the start of the whole object.
    pub offset: u64,
    pub touched: TouchedMembers<'u, 'a>,
    pub index: VariableIndex,
    pub is_named: bool,
    /// Whether the variable index selects an element of an array in the object. Otherwise there is no
    /// index, or it moves the pointer itself.
    is_in_array: bool,
    width: u64,
    is_partial: bool,
    pub doubt: Option<String>,
    other_arrays: Vec<(Origin, Type<'u, 'a>, Reachable<'u, 'a>)>,
}

/// How the bytes of an access lie over the members there.
#[derive(PartialEq)]
enum Coverage {
    /// Whole members, or a storage unit of bit fields.
    Whole,
    /// A part of one member.
    Part,
    /// One member and the padding after it, or a part of a member and more besides.
    Misfit,
}

/// The type that is left when all dimensions are indexed.
fn element_of<'u, 'a>(layouts: &Layouts<'u, 'a>, ty: Type<'u, 'a>) -> Type<'u, 'a> {
    let inner = |ty: &Type<'u, 'a>| Some(layouts.definitions.array_layout(*ty)?.element);
    let nested = std::iter::successors(Some(ty), inner).take(MAX_DEPTH);
    nested.last().unwrap_or(ty)
}

fn coverage(leaves: &[Leaf<'_, '_>], span: AccessSpan) -> Coverage {
    let start = u128::from(span.offset) * 8;
    let end = start + u128::from(span.size) * 8;
    let any = |test: &dyn Fn(&Leaf<'_, '_>) -> bool| leaves.iter().any(test);
    if any(&|leaf| leaf.is_exact || leaf.is_bit_field) {
        return Coverage::Whole;
    }
    if any(&|leaf| leaf.bits.start <= start && end <= leaf.bits.end) {
        return Coverage::Part;
    }
    let starts_with_member = any(&|leaf| leaf.bits.start == start);
    let cuts_last = any(&|leaf| leaf.bits.end > end) && !any(&|leaf| leaf.bits.end == end);
    let has_second = any(&|leaf| leaf.bits.start > start);
    if starts_with_member && has_second && !cuts_last {
        Coverage::Whole
    } else {
        Coverage::Misfit
    }
}

/// Whether compilers almost always access a value of this type whole. They often narrow an access to an
/// integer, as for a test of one flag.
fn is_used_whole(ty: Type<'_, '_>) -> bool {
    match ty.kind() {
        TypeKind::Pointer => true,
        // x87's `long double` has padding, and PowerPC's is a pair.
        TypeKind::Base(gimli::DW_ATE_float) => ty.size() <= Some(8),
        _ => false,
    }
}

fn index_is_open(fact: &TypeFact<'_, '_>) -> Unknown {
    let (name, origin) = (fact.ty.unqualified().name(), &fact.origin);
    let message = format!("a variable index leaves open which part of the {name} {origin} it is");
    Unknown::new(Cause::Index, message)
}

impl<'u, 'a> Placement<'u, 'a> {
    /// Matches an access to a candidate's members, or says why it does not fit. `width` is None where a
    /// register gives it, and then only the first byte counts.
    pub fn new(
        layouts: &Layouts<'u, 'a>,
        candidate: Candidate<'u, 'a>,
        width: Option<u64>,
    ) -> Result<Self, Unknown> {
        let Candidate {
            fact,
            mut offset,
            index,
            is_named,
        } = candidate;
        let (name, origin) = (|| fact.ty.unqualified().name(), &fact.origin);
        let ty = element_of(layouts, fact.ty);
        let Some(size) = layouts.size(ty) else {
            let message = format!("it is reached {origin}, but {} has no layout", name());
            return Err(Unknown::new(Cause::Untyped, message));
        };
        let is_array = fact.ty.kind() == TypeKind::Array;
        let whole_size = layouts.size(fact.ty).filter(|&size| size > 0);
        if is_named
            && fact.is_variable()
            && index.stride != 0
            && let Some(layout) = layouts.definitions.array_layout(fact.ty)
            && let Ok(step @ 1..) = i64::try_from(layout.dimensions[0].stride_bits / 8)
        {
            // Whatever the bias, it is some element of the array that the relocation names.
            offset = offset.rem_euclid(step);
        }
        let outside = || {
            let message = format!("offset {offset} is in no member of the {} {origin}", name());
            Unknown::new(Cause::Outside, message)
        };
        let mut span = AccessSpan {
            offset: u64::try_from(offset).map_err(|_| outside())?,
            size: width.unwrap_or(1),
            stride: index.stride,
        };
        if (fact.part.as_ref()).is_some_and(|part| !part.contains(&span.offset) || span.stride != 0)
        {
            return Err(outside());
        }
        let has_flexible_array = |size: u64| {
            let beyond = AccessSpan {
                offset: size,
                size: 1,
                stride: 0,
            };
            touched(layouts, fact.ty, beyond).is_some()
        };
        // `p[i].x`
        if span.stride != 0
            && !fact.is_variable()
            && whole_size
                .is_some_and(|size| span.stride.is_multiple_of(size) && !has_flexible_array(size))
        {
            span.stride = 0;
        }
        let is_in_array = span.stride != 0;
        let found = touched(layouts, fact.ty, span);
        let found = found.ok_or_else(|| {
            if is_in_array {
                index_is_open(&fact)
            } else {
                outside()
            }
        })?;
        let first = &found.leaves[0];
        // An address in the middle of a variable may be biased from something that has no DWARF.
        if is_in_array
            && (index.kind == IndexKind::Opaque
                || (first.indexing.is_biased && !is_named)
                || (first.indexing.skips_elements && !first.is_exact))
        {
            return Err(index_is_open(&fact));
        }

        let coverage = width.map_or(Coverage::Whole, |_| coverage(&found.leaves, span));
        let last_byte = AccessSpan {
            offset: span.offset + (span.size - 1),
            size: 1,
            ..span
        };
        let is_within = whole_size.is_none_or(|size| {
            last_byte.offset < size || (!is_array && touched(layouts, fact.ty, last_byte).is_some())
        });
        // A variable is of its type whatever touches it. Through a pointer, a misfit shows a cast.
        if !is_within
            || (coverage == Coverage::Misfit && !fact.is_variable())
            || (fact.rank == Rank::Inferred && !first.is_exact)
        {
            let message = format!(
                "{} bytes at offset {offset} do not fit the {} {origin}",
                span.size,
                name()
            );
            return Err(Unknown::new(Cause::Outside, message));
        }
        let mut doubt = fact.doubt.clone();
        if coverage == Coverage::Part && !fact.is_variable() && is_used_whole(first.ty) {
            let why = format!(
                "it is only a part of a {}, so the pointer may be cast",
                first.ty.name()
            );
            doubt.get_or_insert(why);
        }
        let bits = u128::from(span.offset) * 8..u128::from(last_byte.offset) * 8 + 8;
        let is_cut = |leaf: &Leaf<'_, '_>| leaf.bits.start < bits.start || bits.end < leaf.bits.end;
        Ok(Self {
            is_partial: coverage != Coverage::Whole && found.leaves.iter().any(is_cut),
            fact,
            ty,
            size,
            offset: span.offset,
            touched: found,
            index,
            is_named,
            is_in_array,
            width: span.size,
            doubt,
            other_arrays: Vec::new(),
        })
    }

    /// The access's offset in `ty`: from the start of the element if the object is an array.
    pub fn offset_in_type(&self) -> u64 {
        self.offset.saturating_sub(self.touched.element_offset)
    }

    pub fn has_other_arrays(&self) -> bool {
        !self.other_arrays.is_empty()
    }

    /// Adds what else the index may lead to, in this object and in its neighbours. Each of those
    /// comes with the access's offset from it.
    pub fn with_other_arrays(
        mut self,
        layouts: &Layouts<'u, 'a>,
        neighbours: &[(TypeFact<'u, 'a>, i64)],
    ) -> Result<Self, Unknown> {
        let own =
            (self.is_in_array).then(|| (&self.fact, self.offset as i64, &self.touched.leaves[..]));
        let others = neighbours
            .iter()
            .map(|(fact, offset)| (fact, *offset, &[][..]));
        for (fact, offset, known) in own.into_iter().chain(others) {
            let found = reachable(layouts, fact.ty, (offset, self.index, self.width), known);
            for other in found.ok_or_else(|| index_is_open(&self.fact))? {
                let ty = element_of(layouts, fact.ty);
                self.other_arrays.push((fact.origin.clone(), ty, other));
            }
        }
        // The displacement of `b[i - 1]` lies late in what precedes `b`, which is the worst guess.
        let is_biased = self.touched.leaves[0].indexing.is_biased;
        if self.other_arrays.len() > MAX_OTHER_ARRAYS || (is_biased && self.has_other_arrays()) {
            return Err(index_is_open(&self.fact));
        }
        Ok(self)
    }

    /// What the 8 bytes point to, if they are a pointer however a union is read.
    pub fn pointee(&self) -> Option<TypeFact<'u, 'a>> {
        let mut exact = self.touched.leaves.iter().filter(|leaf| leaf.is_exact);
        let first = exact.next()?;
        let pointee = first.ty.pointee()?;
        let is_same = |ty: Type<'u, 'a>| {
            (ty.pointee()).is_some_and(|other| other.peeled().name() == pointee.peeled().name())
        };
        if !exact.all(|leaf| is_same(leaf.ty)) {
            return None;
        }
        let name_of = |origin: &Origin, ty: Type<'u, 'a>, member: Option<Member>| match member {
            Some(member) => format!("{}.{}", ty.unqualified().name(), member.path),
            None if origin.is_variable() => origin.name().to_owned(),
            None => format!("a {}", ty.unqualified().name()),
        };
        let mut names = vec![name_of(&self.fact.origin, self.ty, first.member())];
        let mut doubt = self.doubt.clone();
        for (origin, ty, other) in &self.other_arrays {
            let name = name_of(origin, *ty, other.path.member(other.ty));
            if is_same(other.ty) {
                names.push(name);
            } else {
                doubt.get_or_insert(format!(
                    "if an index is biased, the pointer may be from {name}"
                ));
            }
        }
        Some(TypeFact {
            doubt,
            ..TypeFact::new(pointee, Origin::Pointer(names.join(" or ")))
        })
    }

    /// The answer for users.
    pub fn target(&self) -> Target {
        // Leaves that overlap are in a union. The first of them is taken, and the rest are named.
        let (mut taken, mut overlapped): (Vec<&Leaf<'_, '_>>, Vec<&Leaf<'_, '_>>) =
            Default::default();
        for leaf in &self.touched.leaves {
            let overlaps = |other: &&Leaf<'_, '_>| {
                other.bits.start < leaf.bits.end && leaf.bits.start < other.bits.end
            };
            let continues_array = |other: &&Leaf<'_, '_>| {
                leaf.array.is_some()
                    && other.array == leaf.array
                    && other.bits.start < leaf.bits.start
            };
            if !taken.iter().any(overlaps) {
                taken.push(leaf);
            } else if !overlapped.iter().any(continues_array) {
                overlapped.push(leaf);
            }
        }
        // Elements of an array can share a path.
        let mut paths = std::collections::HashSet::new();
        let mut members = |leaves: &[&Leaf<'_, '_>]| -> Vec<Member> {
            let members = leaves.iter().filter_map(|leaf| leaf.member());
            members
                .filter(|member| paths.insert(member.path.clone()))
                .collect()
        };
        let other_array =
            |(origin, ty, other): &(Origin, Type<'u, 'a>, Reachable<'u, 'a>)| OtherArray {
                type_name: ty.unqualified().name(),
                member: other.path.member(other.ty),
                origin: origin.clone(),
            };
        Target {
            type_name: self.ty.unqualified().name(),
            type_size: self.size,
            offset: self.offset_in_type(),
            member: members(&taken[..1]).pop(),
            also: members(&taken[1..]),
            alternatives: members(&overlapped),
            other_arrays: self.other_arrays.iter().map(other_array).collect(),
            is_partial: self.is_partial,
            doubt: self.doubt.clone(),
            origin: self.fact.origin.clone(),
        }
    }
}
