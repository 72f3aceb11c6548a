//! Opcodes and their operands, in expressions, lists, line programs, CFI and raw data.

use opdwarf_vocabulary::{Kind, Opcode};

use super::{Context, Encoder};
use crate::assembly::{Fragment, Number, Shape};
use crate::dwarf::{Instruction, Operand};

impl Encoder<'_> {
    pub(super) fn instructions(
        &mut self,
        out: &mut Fragment,
        all: &[Instruction],
        context: &Context,
    ) {
        all.iter()
            .for_each(|instruction| self.instruction(out, instruction, context));
    }

    pub(super) fn instruction(
        &mut self,
        out: &mut Fragment,
        instruction: &Instruction,
        context: &Context,
    ) {
        let operation = &instruction.operation;
        match (operation.opcode, &instruction.operands[..]) {
            (Opcode::Byte(code), _) => {
                out.comment(operation).u8(code);
                self.operands(out, instruction, 0, context);
            }
            (Opcode::WithSubOpcode(code, sub_opcode), _) => {
                out.comment(operation).u8(code);
                out.uleb128(sub_opcode);
                self.operands(out, instruction, 0, context);
            }
            // §6.2.3
            (Opcode::Extended(code), _) => {
                let mut rest = out.sibling();
                rest.comment(operation).u8(code);
                self.operands(&mut rest, instruction, 0, context);
                out.comment("extended opcode").u8(0);
                self.object
                    .counted(out, rest, (Shape::Uleb128, 0), instruction.span);
            }
            // §7.24
            (Opcode::HighBits(code), [Operand::Number(low) | Operand::Raw(low), ..]) => {
                let bits = low.constant().filter(|bits| (0..0x40).contains(bits));
                if bits.is_none() {
                    let help = "the forms that end in `_extended`, or in 1, 2 or 4, hold more";
                    self.mistakes
                        .add(low.span, format!("{operation} holds a number from 0 to 63"))
                        .help(help);
                }
                out.comment(operation).u8(code | bits.unwrap_or(0) as u8);
                self.operands(out, instruction, 1, context);
            }
            _ => self.operands(out, instruction, 0, context),
        }
    }

    fn operands(
        &mut self,
        out: &mut Fragment,
        instruction: &Instruction,
        skipped: usize,
        context: &Context,
    ) {
        // A branch counts from the end of its whole operation.
        let kinds = &instruction.operation.operands;
        let end = kinds
            .contains(&Kind::Branch)
            .then(|| self.object.label("next"));
        for (&kind, operand) in kinds.iter().zip(&instruction.operands).skip(skipped) {
            match (operand, end) {
                (Operand::Number(target), Some(end))
                    if kind == Kind::Branch && target.plus.is_some() =>
                {
                    out.number(target.since(end), Shape::Signed(2), "a branch");
                }
                _ => self.operand(out, kind, operand, instruction, context),
            }
        }
        if let Some(end) = end {
            out.label(end);
        }
    }

    pub(super) fn operand(
        &mut self,
        out: &mut Fragment,
        kind: Kind,
        operand: &Operand,
        of: &Instruction,
        context: &Context,
    ) {
        let shape = context.shape_of(kind);
        let number = match (kind, operand) {
            (Kind::Label, Operand::Number(number)) => {
                if let Some(label) = number.plus {
                    out.label(label);
                }
                return;
            }
            (Kind::String, Operand::Bytes(text)) => return out.string(text),
            (Kind::StringOffset, Operand::Bytes(text)) => self
                .string(
                    context.section(gimli::SectionId::DebugStr),
                    &text[..].into(),
                )
                .into(),
            (Kind::Bytes, Operand::Bytes(bytes)) => return out.write(bytes),
            (_, Operand::Bytes(_) | Operand::Expression(_)) => {
                return self.counted_operand(out, operand, shape, of, context);
            }
            (Kind::AddressIndex, Operand::Number(address)) => self.address_index(address, context),
            (Kind::Reference(_) | Kind::ReferenceUleb128, Operand::Number(target)) => {
                self.in_unit(*target, context)
            }
            (Kind::ReferenceInSection, Operand::Number(target)) => {
                self.reference(*target, gimli::DW_FORM_ref_addr, context)
            }
            (_, Operand::Number(number) | Operand::Raw(number)) => *number,
        };
        out.number(number, shape, kind.word());
    }

    /// A block or an expression, after a length of this shape.
    pub(super) fn counted_operand(
        &mut self,
        out: &mut Fragment,
        operand: &Operand,
        shape: Shape,
        of: &Instruction,
        context: &Context,
    ) {
        let mut contents = out.sibling();
        match operand {
            Operand::Expression(expression) => {
                self.instructions(&mut contents, expression, context)
            }
            Operand::Bytes(bytes) => contents.write(bytes),
            Operand::Number(_) | Operand::Raw(_) => {}
        }
        self.object.counted(out, contents, (shape, 0), of.span);
    }

    pub(super) fn address_index(&mut self, address: &Number, context: &Context) -> Number {
        let Some((_, owners)) = context.unit else {
            self.mistakes
                .add(address.span, "an address has an index only in a unit");
            return Number::default();
        };
        let mut index = Number::from(
            self.tables[owners.addresses]
                .addresses
                .index(address.key(), address),
        );
        (index.span, index.width, index.truncates) =
            (address.span, address.width, address.truncates);
        index
    }
}
