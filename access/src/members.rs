//! Finds the members of a type that lie in a range of bytes.

use std::ops::Range;

use opdwarf_variables::internal::{Definitions, Kind, Type};

use crate::answer::Member;

/// Limits for types that contain themselves, or unions of unions that multiply.
const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 10_000;

/// Where an access lies in an object: at `offset`, plus an unknown multiple of `stride`.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub size: u64,
    pub stride: u64,
}

/// A member with no members, or an element of such.
#[derive(Clone)]
pub struct Leaf<'u, 'a> {
    pub path: String,
    pub ty: Type<'u, 'a>,
    /// From the object's start. Those of all the elements touched, in an array.
    pub bits: Range<u128>,
    /// It is as wide as the access, and starts there.
    pub is_exact: bool,
    /// The bytes of the array that it is an element of.
    pub array: Option<Range<u64>>,
}

impl Leaf<'_, '_> {
    pub fn member(&self) -> Option<Member> {
        let name = self
            .path
            .split(['.', '['])
            .next()
            .filter(|it| !it.is_empty())?;
        Some(Member {
            name: name.to_owned(),
            path: self.path.clone(),
            type_name: self.ty.name(),
        })
    }
}

#[derive(Default)]
pub struct Touched<'u, 'a> {
    /// Those that hold the first byte come first, and of them an exact one.
    pub leaves: Vec<Leaf<'u, 'a>>,
    /// The structures and unions on the way to them, with their offsets.
    pub containers: Vec<(u64, Type<'u, 'a>)>,
}

pub fn is_aggregate(ty: Type<'_, '_>) -> bool {
    matches!(ty.kind(), Kind::Struct | Kind::Union)
}

/// None if the first byte is in no member, or no array takes up the stride.
pub fn touched<'u, 'a>(
    definitions: &Definitions<'u, 'a>,
    ty: Type<'u, 'a>,
    span: Span,
) -> Option<Touched<'u, 'a>> {
    let mut walk = Walk {
        definitions,
        bytes: span.offset..span.offset.checked_add(span.size)?,
        is_indexed: span.stride != 0,
        steps: 0,
        found: Touched::default(),
    };
    walk.visit(ty, 0, String::new(), span.stride, 0)?;
    let first = u128::from(span.offset) * 8 + 8;
    let mut found = walk.found;
    (found.leaves).sort_by_key(|leaf| (leaf.bits.start >= first, !leaf.is_exact));
    (found.leaves.first()?.bits.start < first).then_some(found)
}

struct Walk<'d, 'u, 'a> {
    definitions: &'d Definitions<'u, 'a>,
    bytes: Range<u64>,
    is_indexed: bool,
    steps: usize,
    found: Touched<'u, 'a>,
}

impl<'u, 'a> Walk<'_, 'u, 'a> {
    /// `stride` is 0 once an array on the way has taken it up. None past a limit.
    fn visit(
        &mut self,
        ty: Type<'u, 'a>,
        start: u64,
        path: String,
        stride: u64,
        depth: usize,
    ) -> Option<()> {
        self.steps += 1;
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return None;
        }
        match ty.kind() {
            Kind::Array => self.array(ty, start, &path, stride, depth),
            Kind::Struct | Kind::Union => match self.definitions.complete(ty) {
                Some(complete) => self.members(complete, start, &path, stride, depth),
                None => Some(()),
            },
            Kind::Void | Kind::Function | Kind::Unknown => Some(()),
            _ => {
                let bits = u128::from(ty.size().unwrap_or(0)) * 8;
                self.leaf(ty, (u128::from(start) * 8, bits), path, stride);
                Some(())
            }
        }
    }

    fn leaf(&mut self, ty: Type<'u, 'a>, (start, size): (u128, u128), path: String, stride: u64) {
        let wanted = u128::from(self.bytes.start) * 8..u128::from(self.bytes.end) * 8;
        let bits = start..start + size;
        if stride == 0 && bits.start < wanted.end && wanted.start < bits.end {
            self.found.leaves.push(Leaf {
                path,
                ty,
                is_exact: bits == wanted,
                bits,
                array: None,
            });
        }
    }

    fn members(
        &mut self,
        ty: Type<'u, 'a>,
        start: u64,
        path: &str,
        stride: u64,
        depth: usize,
    ) -> Option<()> {
        self.found.containers.push((start, ty));
        let members = ty.members();
        let last = members.iter().map(|member| member.offset).max();
        for member in members {
            let offset = start.checked_add(member.offset)?;
            if offset >= self.bytes.end {
                continue;
            }
            let path = || match &member.name {
                Some(name) if path.is_empty() => name.clone(),
                Some(name) => format!("{path}.{name}"),
                None => path.to_owned(),
            };
            if let Some(field) = &member.bits {
                let bits = (
                    u128::from(start) * 8 + u128::from(field.offset),
                    field.size.into(),
                );
                self.leaf(member.ty, bits, path(), stride);
                continue;
            }
            // What comes last may end in a flexible array. An empty one elsewhere is only a mark.
            let is_open = Some(member.offset) == last
                && ty.size().is_none_or(|size| {
                    let end = member.offset.saturating_add(member.ty.size().unwrap_or(0));
                    member.ty.size().unwrap_or(0) == 0 || end >= size
                });
            let end = offset.saturating_add(member.ty.size().unwrap_or(0));
            if self.bytes.start < end || is_open {
                self.visit(member.ty, offset, path(), stride, depth + 1)?;
            }
        }
        Some(())
    }

    fn array(
        &mut self,
        ty: Type<'u, 'a>,
        start: u64,
        path: &str,
        stride: u64,
        depth: usize,
    ) -> Option<()> {
        let element = ty.element()?;
        let complete = self.definitions.complete(element);
        let Some(size) = complete.and_then(Type::size).filter(|&size| size > 0) else {
            return Some(());
        };
        let count = ty.count().filter(|&count| count > 0).unwrap_or(u64::MAX);
        let first = self.bytes.start.saturating_sub(start) / size;
        let last = (self.bytes.end.saturating_sub(start).div_ceil(size)).min(count);
        // `b[i - 1]` has an offset in what precedes `b`, but hardly in a first element of b's size.
        let takes_stride = stride == size && first == 0 && start <= self.bytes.start;
        let stride = if takes_stride { 0 } else { stride };
        let is_scalar = !is_aggregate(element) && element.kind() != Kind::Array;
        for index in first..last {
            let path = match self.is_indexed {
                true => format!("{path}[]"),
                false => format!("{path}[{index}]"),
            };
            let known = self.found.leaves.len();
            self.visit(element, start + index * size, path, stride, depth + 1)?;
            if is_scalar {
                if let Some(leaf) = self.found.leaves.get_mut(known) {
                    leaf.bits.end = (u128::from(start) + u128::from(last) * u128::from(size)) * 8;
                    leaf.array = Some(start..start.saturating_add(count.saturating_mul(size)));
                }
                break;
            }
        }
        Some(())
    }
}
