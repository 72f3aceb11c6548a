//! Makes an FDE for each part of a function that has call frame instructions (§6.4).

use std::collections::HashMap;

use opdwarf_vocabulary::Language;
use opdwarf_yaml::{Field, Name, Node};

use super::Resolver;
use crate::assembly::Label;
use crate::dwarf::{FrameEntry, FrameKind, Header, Instruction, Operand};
use crate::literal::Wanted;
use crate::model;
use crate::program::Code;

pub struct Cies {
    first: Option<Label>,
    /// Each CIE's encoding and code alignment factor.
    by_label: HashMap<Label, (gimli::Encoding, u64)>,
}

impl Cies {
    pub fn new(frames: &[FrameEntry]) -> Self {
        let cies = frames.iter().filter_map(|entry| match entry.kind {
            FrameKind::Cie {
                code_alignment_factor,
                ..
            } => Some((
                entry.label,
                (entry.encoding, code_alignment_factor.addend() as u64),
            )),
            FrameKind::Fde { .. } => None,
        });
        Self {
            first: cies.clone().next().map(|(label, _)| label),
            by_label: cies.collect(),
        }
    }
}

impl Resolver<'_, '_, '_> {
    /// The FDE for the last part of `code`, whose bundles are `stated`.
    pub(super) fn frame_entry(
        &mut self,
        code: &Code,
        at_start: &Field<Node>,
        stated: &[model::Bundle],
        cie: &Field<Name>,
    ) -> Option<FrameEntry> {
        let part = code.parts.last()?;
        let later = stated
            .iter()
            .zip(&code.bundles[part.bundles.clone()])
            .map(|(stated, bundle)| (&stated.cfi, bundle.offset));
        let steps: Vec<_> = [(at_start, 0)]
            .into_iter()
            .chain(later)
            .filter_map(|(field, offset)| Some((field.spanned()?, offset)))
            .collect();
        let span = cie.span().or(steps.first().map(|((_, span), _)| *span))?;
        let label = match cie.get() {
            Some(name) => self
                .literal
                .parse_number(&name.0, span, Wanted::Address)?
                .label(),
            None => self.cies.first,
        };
        let Some((label, &(encoding, factor))) =
            label.and_then(|label| Some((label, self.cies.by_label.get(&label)?)))
        else {
            self.mistake(span, "there is no such CIE in the model's `frames`")
                .help("add one, such as `frames: [{return_address_register: 16}]`");
            return None;
        };

        let (mut instructions, mut reached) = (Vec::new(), 0);
        for ((node, span), offset) in steps {
            let bytes = offset - std::mem::replace(&mut reached, offset);
            if bytes > 0 && !bytes.is_multiple_of(factor) {
                self.mistake(span, format!("this bundle lies {bytes} bytes on, which is no multiple of the CIE's code_alignment_factor, {factor}"));
            } else if bytes > 0 {
                let name = match bytes / factor {
                    ..0x40 => "advance_loc",
                    0x40..0x100 => "advance_loc1",
                    0x100..0x1_0000 => "advance_loc2",
                    _ => "advance_loc4",
                };
                instructions.push(Instruction::derived(
                    self.literal.vocabulary,
                    Language::Frame,
                    name,
                    [Operand::Number((bytes / factor).into())],
                ));
            }
            instructions.extend(self.literal.instructions(node, "cfi", Language::Frame));
        }
        Some(FrameEntry {
            label: self.literal.object.label("frame"),
            encoding,
            header: Header::default(),
            kind: FrameKind::Fde {
                cie: label.into(),
                address: part.label.into(),
                size: part.size.into(),
            },
            instructions,
            lacks_padding: false,
        })
    }
}
