//! Chooses the DIEs of an excerpt: those of one function, and those that they refer to.

use gimli::constants::*;

use crate::dumper::{Dumper, Keep};
use crate::error::{Error, check_size};
use crate::input::{SectionOffset, Unit};

fn is_aggregate(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_enumeration_type
    )
}

fn is_pointer(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_pointer_type
            | DW_TAG_reference_type
            | DW_TAG_rvalue_reference_type
            | DW_TAG_ptr_to_member_type
    )
}

/// Whether the child is part of its parent's definition, as a member or a parameter is.
fn is_part_of(child: DwTag, parent: DwTag) -> bool {
    match parent {
        DW_TAG_compile_unit | DW_TAG_partial_unit | DW_TAG_type_unit | DW_TAG_namespace
        | DW_TAG_module | DW_TAG_lexical_block => false,
        DW_TAG_subprogram | DW_TAG_inlined_subroutine => matches!(
            child,
            DW_TAG_formal_parameter
                | DW_TAG_unspecified_parameters
                | DW_TAG_GNU_formal_parameter_pack
        ),
        _ => !is_aggregate(child) && !matches!(child, DW_TAG_subprogram | DW_TAG_typedef),
    }
}

impl Dumper<'_> {
    /// Fills the selection for the function of this name.
    pub fn select(&self, name: &str) -> Result<(), Error> {
        let functions = self.find(name)?.into_iter();
        let mut pending: Vec<_> = functions.map(|die| (die, Keep::Whole)).collect();
        let (mut text, mut size) = (String::new(), 0);
        while let Some((die, wanted)) = pending.pop() {
            let Some((unit, index)) = self.input.die_at(die) else {
                continue;
            };
            let tree = self.input.tree(unit);
            let offset_of = |index: usize| (unit.section, tree.entries[index].offset);
            let tag = tree.entries[index].tag.unwrap_or(DW_TAG_null);
            let keep = match wanted {
                Keep::BehindPointer if self.options.whole_types => Keep::Needed,
                Keep::BehindPointer | Keep::Container if is_aggregate(tag) => Keep::Declaration,
                _ => wanted,
            };
            if self.kept(die) >= Some(keep) {
                continue;
            }
            self.selection.borrow_mut().kept.insert(die, keep);
            if let Some(parent) = tree.entries[index].parent {
                pending.push((offset_of(parent), Keep::Container));
            }
            if index == 0
                && let Some(type_die) = unit.type_die()
            {
                pending.push((type_die, Keep::Declaration));
            }

            // Writing the DIE shows what it refers to, in its expressions and lists too.
            text.clear();
            self.die_keys(unit, index, false)
                .write_wrapped(&mut text, 0);
            size += text.len();
            check_size(size)?;
            let callee = self.callee(unit, die.1, tag);
            for target in self.selection.borrow_mut().referred.drain(..) {
                let needed = if Some(target) == callee {
                    Keep::Declaration
                } else if is_pointer(tag) || keep == Keep::BehindPointer {
                    Keep::BehindPointer
                } else {
                    Keep::Needed
                };
                pending.push((target, needed));
            }

            if keep > Keep::Container {
                let is_wanted = |&child: &usize| {
                    keep == Keep::Whole
                        || tree.entries[child]
                            .tag
                            .is_some_and(|child| is_part_of(child, tag))
                };
                let children = tree.children(index).filter(is_wanted);
                pending.extend(children.map(|child| (offset_of(child), keep)));
            }
        }
        Ok(())
    }

    /// The function that is called, if the DIE at this offset is a call site (§3.4.1).
    fn callee(&self, unit: &Unit, offset: usize, tag: DwTag) -> Option<SectionOffset> {
        if !matches!(tag, DW_TAG_call_site | DW_TAG_GNU_call_site) {
            return None;
        }
        let mut values = self.input.attributes(unit, offset).into_iter();
        let origin =
            values.find(|value| matches!(value.name, DW_AT_call_origin | DW_AT_abstract_origin))?;
        self.input.target(unit, &origin)
    }
}
