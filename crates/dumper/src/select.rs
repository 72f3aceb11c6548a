//! Chooses the DIEs that one function needs.

use std::collections::HashMap;

use gimli::constants::*;

use crate::Error;
use crate::model::Dumper;
use crate::parse::{Address, Place, Unit};
use crate::yaml::hex;

/// How much of a DIE is kept, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// Only its name, as for a struct behind a pointer. Else most of a kernel's types would follow.
    Declaration,
    /// Its attributes, for the sake of something inside it.
    Container,
    BehindPointer,
    Needed,
    /// The function itself, and all that is in it.
    Whole,
}

#[derive(Default)]
pub struct Selection {
    pub kept: HashMap<Place, Keep>,
    /// The function's code in each unit.
    pub code: HashMap<usize, Vec<(Address, u64)>>,
}

fn is_aggregate(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_enumeration_type
    )
}

/// Whether a DIE that is needed needs this child.
fn is_part_of(child: DwTag, parent: DwTag) -> bool {
    match parent {
        DW_TAG_compile_unit | DW_TAG_partial_unit | DW_TAG_type_unit | DW_TAG_namespace
        | DW_TAG_module | DW_TAG_lexical_block => false,
        DW_TAG_subprogram | DW_TAG_inlined_subroutine => {
            matches!(
                child,
                DW_TAG_formal_parameter
                    | DW_TAG_unspecified_parameters
                    | DW_TAG_GNU_formal_parameter_pack
            )
        }
        _ => !is_aggregate(child) && !matches!(child, DW_TAG_subprogram | DW_TAG_typedef),
    }
}

impl Dumper<'_> {
    pub fn keep(&self, place: Place) -> Option<Keep> {
        self.selection.borrow().kept.get(&place).copied()
    }

    /// The entries of the unit's own range list.
    pub fn kept_ranges(&self, unit: &Unit) -> Vec<String> {
        let selection = self.selection.borrow();
        let code = selection
            .code
            .get(&unit.index)
            .into_iter()
            .flatten()
            .filter(|(_, size)| *size > 0);
        code.map(|(start, size)| format!("start_length {} {}", self.address(start), hex(*size)))
            .collect()
    }

    pub fn select(&self, name: &str) -> Result<(), Error> {
        let mut pending: Vec<(Place, Keep)> = self
            .find(name)?
            .into_iter()
            .map(|place| (place, Keep::Whole))
            .collect();
        let (mut scratch, mut size) = (String::new(), 0);
        while let Some((place, wanted)) = pending.pop() {
            let Some((unit, index)) = self.input.die_at(place) else {
                continue;
            };
            let list = &self.input.entries(unit).list;
            let tag_of = |index: usize| {
                list[index]
                    .abbreviation
                    .as_ref()
                    .map(|abbreviation| abbreviation.tag)
            };
            let place_of = |index: usize| (unit.section, list[index].offset);
            let tag = tag_of(index).unwrap_or(DW_TAG_null);
            let keep = match wanted {
                Keep::BehindPointer if self.options.whole_types => Keep::Needed,
                Keep::BehindPointer | Keep::Container if is_aggregate(tag) => Keep::Declaration,
                _ => wanted,
            };
            if self.keep(place) >= Some(keep) {
                continue;
            }
            self.selection.borrow_mut().kept.insert(place, keep);
            pending.extend(
                list[index]
                    .parent
                    .map(|parent| (place_of(parent), Keep::Container)),
            );
            if index == 0 {
                pending.extend(
                    unit.type_offset
                        .and_then(|offset| self.input.referred(unit, offset as i128, true))
                        .map(|place| (place, Keep::Declaration)),
                );
            }

            // Writing it shows what it refers to, in its expressions and lists too.
            scratch.clear();
            self.die(unit, index, false).write_wrapped(&mut scratch, 0);
            size += scratch.len();
            self.check_size(size)?;
            let values = self.input.values(unit, &list[index]);
            let is_call = matches!(tag, DW_TAG_call_site | DW_TAG_GNU_call_site);
            let callee = values.iter().find(|value| {
                is_call && matches!(value.name, DW_AT_call_origin | DW_AT_abstract_origin)
            });
            let callee = callee.and_then(|value| self.input.target(unit, value));
            let is_pointer = matches!(
                tag,
                DW_TAG_pointer_type
                    | DW_TAG_reference_type
                    | DW_TAG_rvalue_reference_type
                    | DW_TAG_ptr_to_member_type
            );
            let next = if is_pointer || keep == Keep::BehindPointer {
                Keep::BehindPointer
            } else {
                Keep::Needed
            };
            let referred = self.referred.take().into_iter();
            pending.extend(referred.map(|target| {
                (
                    target,
                    if Some(target) == callee {
                        Keep::Declaration
                    } else {
                        next
                    },
                )
            }));

            let children = self.input.entries(unit).children(index);
            let is_wanted = |child: &usize| {
                keep > Keep::Container
                    && tag_of(*child)
                        .is_some_and(|child| keep == Keep::Whole || is_part_of(child, tag))
            };
            pending.extend(
                children
                    .filter(is_wanted)
                    .map(|child| (place_of(child), keep)),
            );
        }
        Ok(())
    }
}
