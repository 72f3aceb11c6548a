//! Finds every array that an access with a variable index may be in.
//!
//! Compilers fold the constant of `letter[c - 10]` into the displacement, and GCC also moves a
//! member's offset into the index. So the displacement alone does not tell an array from another
//! whose elements are as far apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_variables::cache::DieId;

use crate::index::{IndexKind, VariableIndex, is_stepped_by};
use crate::layouts::{ArraySite, Arrays, Layouts, MAX_MEMBERS};
use crate::members::{AccessSpan, Leaf, MAX_DEPTH, touched};
use crate::path::MemberPath;

/// An access that may be in more arrays than this is reported as unknown.
pub const MAX_OTHER_ARRAYS: usize = 16;

/// How many places in a large element are tried for a member of the access's width.
const MAX_PLACES: usize = 32;

/// What an access touches if its index leads into some other array.
pub struct Reachable<'u, 'a> {
    pub path: MemberPath,
    pub ty: Type<'u, 'a>,
}

/// What `width` bytes at `offset` plus the index may be, in an object of this type. The offset
/// need not lie in the object. `known` is left out. None if there are too many to name.
pub fn reachable<'u, 'a>(
    layouts: &Layouts<'u, 'a>,
    ty: Type<'u, 'a>,
    (offset, index, width): (i64, VariableIndex, u64),
    known: &[Leaf<'u, 'a>],
) -> Option<Vec<Reachable<'u, 'a>>> {
    let arrays = arrays(layouts, ty)?;
    let mut found: Vec<Reachable<'u, 'a>> = Vec::new();
    for (&element_size, sites) in arrays.as_ref().as_ref()? {
        // What was not followed may have multiplied the index by more.
        let may_be_scaled =
            index.kind != IndexKind::Plain && element_size.is_multiple_of(index.stride);
        if !index.stride.is_multiple_of(element_size) && !may_be_scaled {
            continue;
        }
        // So many arrays of one element size are taken for too many, to bound each access's cost.
        if sites.len() > 16 * MAX_OTHER_ARRAYS {
            return None;
        }
        for site in sites.iter().filter(|site| site.is_in_reach(offset, index)) {
            let leaves_at = |within: u64, stride: u64| {
                let offset = site.offset.saturating_add(within);
                let span = AccessSpan {
                    offset,
                    size: width,
                    stride,
                };
                let mut leaves = touched(layouts, ty, span).unwrap_or_default().leaves;
                leaves.retain(|leaf| leaf.bits.start / 8 <= offset.into());
                leaves
            };
            let remainder = |modulus: u64| {
                (i128::from(offset) - i128::from(site.offset)).rem_euclid(modulus.into()) as u64
            };
            let mut candidates = Vec::new();
            if is_stepped_by(&site.dimension, index.stride) {
                let leaves = leaves_at(remainder(element_size), index.stride).into_iter();
                let plausible =
                    leaves.filter(|leaf| leaf.is_exact || !leaf.indexing.skips_elements);
                candidates.extend(plausible.map(|leaf| (leaf.path, leaf.ty)));
            } else if may_be_scaled
                && !known
                    .iter()
                    .any(|leaf| leaf.path.text.starts_with(&site.path.text))
            {
                let places = (remainder(index.stride)..element_size).step_by(index.stride as usize);
                let fits = |within| {
                    leaves_at(within, element_size)
                        .iter()
                        .any(|leaf| leaf.is_exact)
                };
                if places.take(MAX_PLACES).any(fits) {
                    candidates.push((site.path.clone(), site.element));
                }
            }
            for (path, ty) in candidates {
                let mut paths = (known.iter().map(|leaf| &leaf.path))
                    .chain(found.iter().map(|other| &other.path));
                if !paths.any(|other| *other == path) {
                    found.push(Reachable { path, ty });
                }
                if found.len() > MAX_OTHER_ARRAYS {
                    return None;
                }
            }
        }
    }
    Some(found)
}

impl ArraySite<'_, '_> {
    fn is_in_reach(&self, offset: i64, index: VariableIndex) -> bool {
        let lowest = i128::from(offset);
        index.reach.is_none_or(|reach| {
            lowest < self.end.into() && i128::from(self.offset) <= lowest + i128::from(reach)
        })
    }
}

fn arrays<'u, 'a>(layouts: &Layouts<'u, 'a>, ty: Type<'u, 'a>) -> Option<Arc<Arrays<'u, 'a>>> {
    let key = DieId::of(ty.peeled().die()?);
    Some(layouts.arrays.get(key, || find_arrays(layouts, ty)))
}

fn find_arrays<'u, 'a>(layouts: &Layouts<'u, 'a>, ty: Type<'u, 'a>) -> Arrays<'u, 'a> {
    let mut sites: BTreeMap<u64, Vec<ArraySite<'u, 'a>>> = BTreeMap::new();
    // Each with its offset, the end of the outermost array around it, its path and its depth.
    let mut pending = vec![(ty, 0u64, None, MemberPath::default(), 0)];
    let mut seen = 0;
    while let Some((ty, offset, outer_end, path, depth)) = pending.pop() {
        if seen > MAX_MEMBERS || depth > MAX_DEPTH {
            return None;
        }
        if let Some(layout) = layouts.definitions.array_layout(ty) {
            let size = layouts.size(ty).filter(|&size| size > 0);
            let end = outer_end.unwrap_or(offset.saturating_add(size.unwrap_or(u64::MAX)));
            let path = path.with_subscripts(&"[]".repeat(layout.dimensions.len()));
            for &dimension in &layout.dimensions {
                if dimension.stride_bits > 0 && dimension.stride_bits.is_multiple_of(8) {
                    sites
                        .entry(dimension.stride_bits / 8)
                        .or_default()
                        .push(ArraySite {
                            offset,
                            end,
                            dimension,
                            path: path.clone(),
                            element: layout.element,
                        });
                }
            }
            pending.push((layout.element, offset, Some(end), path, depth + 1));
        } else if matches!(ty.kind(), TypeKind::Struct | TypeKind::Union)
            && let Some(record) = layouts.record(ty)
        {
            seen += record.members.len();
            for (number, member) in record.members.iter().enumerate().rev() {
                let may_hold_arrays = matches!(
                    member.ty.kind(),
                    TypeKind::Struct | TypeKind::Union | TypeKind::Array
                );
                if may_hold_arrays && record.has_storage(number) {
                    let path = (member.name.as_ref())
                        .map_or_else(|| path.clone(), |name| path.with_member(name));
                    let offset = offset.saturating_add(member.offset);
                    pending.push((member.ty, offset, outer_end, path, depth + 1));
                }
            }
        }
    }
    Some(sites)
}
