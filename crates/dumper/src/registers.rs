//! Writes registers by the names that the machine's description gives them.

use opdwarf_dwarf::tables::operands::Decoded;
use opdwarf_vocabulary::{Language, Opcode, is_register_operand};

use crate::dumper::Dumper;
use crate::expressions::Context;

impl Dumper<'_> {
    /// The described name of a register.
    pub fn register_name(&self, number: u64) -> Option<&str> {
        self.elf.description?.registers.name(number)
    }

    /// The name for an operand that is a register. None if only a number keeps its padding or relocation.
    pub fn register_operand(
        &self,
        instruction: &Decoded<'_>,
        index: usize,
        context: Context<'_>,
    ) -> Option<String> {
        let (operation, operand) = (instruction.operation, &instruction.operands[index]);
        let name = self.register_name(operand.value.try_into().ok()?)?;
        let relocations = &self.input.file.debug[context.section].relocations;
        let is_plain =
            operand.padded_size().is_none() && !relocations.contains_key(&operand.place.start);
        (is_plain && is_register_operand(operation.prefix, &operation.name, index))
            .then(|| name.to_owned())
    }

    /// Turns the words of `DW_OP_reg5` and `DW_OP_breg5` into those of `reg r5` and `breg r5`.
    pub fn name_register_of_opcode(&self, instruction: &Decoded<'_>, words: &mut [String]) {
        let operation = instruction.operation;
        let (shorthand, number) = match (operation.prefix, operation.opcode) {
            ("DW_OP_", Opcode::Byte(code @ 0x50..=0x6f)) => ("reg", code - 0x50),
            ("DW_OP_", Opcode::Byte(code @ 0x70..=0x8f)) => ("breg", code - 0x70),
            _ => return,
        };
        // A proposal may have taken over the opcode, or the shorthand's name.
        let operations = self.options.vocabulary.operations(Language::Expression);
        if let Some(name) = self.register_name(number.into())
            && *operation.name == format!("{shorthand}{number}")
            && operations.named(shorthand).is_none()
        {
            words[0] = format!("{shorthand} {name}");
        }
    }
}
