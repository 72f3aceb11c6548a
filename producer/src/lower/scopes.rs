//! The DIEs of inlined copies (§3.3.8.2) and lexical blocks (§3.5).

use gimli::constants::*;
use opdwarf_vocabulary::{
    DW_AT_PART_outlined, DW_AT_VIEW_masks, DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks,
};

use super::Lowering;
use super::ownership::Owned;
use crate::dwarf::{Attribute, Value};
use crate::options::Encoding;
use crate::program::{Code, CodePoint};

impl<'p> Lowering<'p> {
    pub(super) fn scope(&mut self, code: &'p Code, owned: &Owned) {
        let scope = &code.scopes[owned.scope];
        let origin = scope
            .inline
            .as_ref()
            .map(|inline| self.program.functions[inline.function].label);
        let mut attributes: Vec<Attribute> = origin
            .map(|origin| Attribute::reference(DW_AT_abstract_origin, origin))
            .into_iter()
            .collect();
        attributes.extend(self.ranges(code, owned));
        let name = if code.has_views {
            DW_AT_VIEW_masks
        } else {
            DW_AT_VLIW_op_masks
        };
        if self.program.target.encoding != Encoding::Legacy
            && let Some(block) = owned.masks(code, self.slots(code))
        {
            attributes.push(Attribute::new(name, Value::Block(block)));
        }
        if let Some(inline) = &scope.inline {
            attributes.extend(inline.call.attributes([
                DW_AT_call_file,
                DW_AT_call_line,
                DW_AT_call_column,
            ]));
            attributes.extend(
                inline
                    .entry
                    .map(|entry| self.entry(code, owned, entry))
                    .unwrap_or_default(),
            );
            attributes.extend(
                inline
                    .is_outlined
                    .then(|| Attribute::flag(DW_AT_PART_outlined)),
            );
        }
        if self.is_compact() {
            for attribute in &mut attributes {
                self.shorten(attribute, code, owned);
            }
        }
        let tag = if scope.inline.is_some() {
            DW_TAG_inlined_subroutine
        } else {
            DW_TAG_lexical_block
        };
        self.tree.add(
            1 + scope.depth,
            None,
            tag,
            attributes,
            scope.overlay.as_deref(),
        );
        scope
            .variables
            .iter()
            .for_each(|variable| self.variable(2 + scope.depth, variable));
        self.call_sites(2 + scope.depth, code, Some(owned.scope));
    }

    /// Chooses a smaller form, which works because abstract instances come first in their unit, and a unit's calls are in few files.
    fn shorten(&self, attribute: &mut Attribute, code: &Code, owned: &Owned) {
        let callee = code.scopes[owned.scope]
            .inline
            .as_ref()
            .map(|inline| inline.function);
        let is_local = callee.is_some_and(|callee| self.functions.contains(&callee));
        match attribute.name {
            DW_AT_abstract_origin if is_local => attribute.form = Some(DW_FORM_ref_udata),
            DW_AT_call_file if self.version >= 5 => attribute.form = Some(DW_FORM_implicit_const),
            _ => {}
        }
    }

    /// The attributes that say where an inlined copy is entered (§2.18).
    fn entry(&mut self, code: &Code, owned: &Owned, entry: CodePoint) -> Vec<Attribute> {
        if !owned.owns(entry.bundle, entry.slot, code.has_views) {
            // The legacy encoding may have given the bundle to another copy.
            if self.program.target.encoding != Encoding::Legacy {
                let help = "for the fault, write `die: {entry_pc: ADDRESS}`";
                self.mistakes
                    .add(
                        entry.span,
                        "the copy does not own the place where it is entered",
                    )
                    .help(help);
            }
            return Vec::new();
        }
        let slot = if self.slots(code) > 1 {
            entry.slot
        } else {
            None
        };
        let name = if code.has_views {
            DW_AT_GNU_entry_view
        } else {
            DW_AT_VLIW_entry_op
        };
        let address = Attribute::new(DW_AT_entry_pc, Value::Address(code.address(entry.bundle)));
        [address]
            .into_iter()
            .chain(slot.map(|slot| Attribute::constant(name, slot)))
            .collect()
    }
}
