//! Derives the sizes of types and the offsets of members, by natural alignment.

use opdwarf_yaml::{Field, Name};

use crate::model;

/// The largest alignment that a base type gets.
const MAX_ALIGNMENT: u64 = 16;

/// What a type is made of.
pub struct Shape {
    stated_size: Option<u64>,
    is_pointer: bool,
    is_struct: bool,
    /// Its members or its one underlying type, each with any stated offset. None is `void`.
    parts: Vec<(Option<usize>, Option<u64>)>,
    /// 1 unless it is an array.
    elements: u64,
}

#[derive(Clone, Default)]
pub struct Measures {
    pub size: u64,
    alignment: u64,
    pub offsets: Vec<u64>,
}

impl Shape {
    pub fn of(
        stated: &model::Type,
        elements: u64,
        find: impl Fn(&Field<Name>) -> Option<usize>,
    ) -> Self {
        let members = stated.r#struct.items().iter().chain(stated.union.items());
        let members = members.map(|member| {
            (
                find(&member.r#type),
                member.offset.get().map(|offset| offset.0),
            )
        });
        let underlying = [
            &stated.r#const,
            &stated.volatile,
            &stated.typedef,
            &stated.array,
        ]
        .into_iter()
        .filter(|field| !field.is_absent());
        Self {
            stated_size: stated.size.get().map(|size| size.0),
            is_pointer: !stated.pointer.is_absent(),
            is_struct: !stated.r#struct.is_absent(),
            parts: members
                .chain(underlying.map(|field| (find(field), None)))
                .collect(),
            elements: if !stated.array.is_absent() && stated.count.is_absent() {
                0
            } else {
                elements
            },
        }
    }

    fn measure(&self, known: &[Option<Measures>], address_size: u8) -> Measures {
        let round = |offset: u64, alignment: u64| {
            offset
                .checked_next_multiple_of(alignment.max(1))
                .unwrap_or(u64::MAX)
        };
        if self.parts.is_empty() {
            let size = self.stated_size.unwrap_or(if self.is_pointer {
                address_size.into()
            } else {
                0
            });
            return Measures {
                size,
                alignment: 1 << (size | MAX_ALIGNMENT).trailing_zeros(),
                offsets: Vec::new(),
            };
        }
        let mut whole = Measures::default();
        for &(part, stated) in &self.parts {
            let (size, alignment) = part
                .and_then(|part| known[part].as_ref())
                .map_or((0, 1), |part| (part.size, part.alignment));
            let offset = stated.unwrap_or(if self.is_struct {
                round(whole.size, alignment)
            } else {
                0
            });
            whole.offsets.push(offset);
            whole.size = whole.size.max(offset.saturating_add(size));
            whole.alignment = whole.alignment.max(alignment);
        }
        whole.size = self
            .stated_size
            .unwrap_or(round(whole.size, whole.alignment).saturating_mul(self.elements));
        whole
    }
}

/// Reports each type that is met again inside itself. It keeps its own stack, so that a long
/// chain of typedefs cannot overflow the thread's.
pub fn lay_out(
    shapes: &[Shape],
    address_size: u8,
    mut on_cycle: impl FnMut(usize),
) -> Vec<Measures> {
    let mut known: Vec<Option<Measures>> = vec![None; shapes.len()];
    let mut is_open = vec![false; shapes.len()];
    let mut stack: Vec<(usize, bool)> = (0..shapes.len())
        .rev()
        .map(|index| (index, false))
        .collect();
    while let Some((index, has_parts)) = stack.pop() {
        if has_parts {
            known[index] = Some(shapes[index].measure(&known, address_size));
        } else if known[index].is_none() && std::mem::replace(&mut is_open[index], true) {
            on_cycle(index);
        } else if known[index].is_none() {
            stack.push((index, true));
            stack.extend(
                shapes[index]
                    .parts
                    .iter()
                    .filter_map(|&(part, _)| Some((part?, false))),
            );
        }
    }
    known.into_iter().map(Option::unwrap_or_default).collect()
}
