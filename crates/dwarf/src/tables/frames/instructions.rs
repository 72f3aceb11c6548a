//! Call frame instructions, including those of GNU, MIPS, Arm and LLVM (§6.4.2, §7.24).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_codes::{Opcode, Operation};

use super::entries::Cie;
use super::section::{FrameError, FrameSection};
use crate::cursor::Cursor;
use crate::damage::DecodeError;
use crate::tables::operands::read_operand;

const DW_CFA_AARCH64_negate_ra_state_with_pc: DwCfa = DwCfa(0x2c);
const DW_CFA_LLVM_def_aspace_cfa: DwCfa = DwCfa(0x30);
const DW_CFA_LLVM_def_aspace_cfa_sf: DwCfa = DwCfa(0x31);

/// Where the value that a register had in the caller is found (§6.4.1).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegisterRule {
    /// It cannot be recovered.
    Undefined,
    /// The register still holds it.
    SameValue,
    /// It is saved at this many bytes from the CFA.
    Offset(i64),
    /// It is the CFA plus this many bytes.
    ValOffset(i64),
    /// This other register holds it.
    Register(u64),
    /// It is saved at the address that the expression in these bytes of the section computes.
    Expression(Range<usize>),
    /// It is the value that the expression in these bytes of the section computes.
    ValExpression(Range<usize>),
}

/// What an instruction does. Offsets are in bytes: the data alignment factor is already applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallFrameInstruction {
    /// Starts a row at this address. `None` where a linker has cleared a PC-relative address.
    SetLocation(Option<u64>),
    /// Starts a row this many times the code alignment factor further on.
    AdvanceLocation(u64),
    /// Defines the CFA as a register plus an offset.
    DefineCfa {
        /// The register's DWARF number.
        register: u64,
        /// What is added to the register.
        offset: i64,
        /// The address space, which only LLVM's instructions for GPUs state.
        address_space: Option<u64>,
    },
    /// Changes the CFA's register, and keeps its offset.
    DefineCfaRegister(u64),
    /// Changes the CFA's offset, and keeps its register.
    DefineCfaOffset(i64),
    /// Defines the CFA by the expression in these bytes of the section.
    DefineCfaExpression(Range<usize>),
    /// Gives the register with this number a new rule.
    SetRule(u64, RegisterRule),
    /// Gives the register the rule that it had after the CIE's instructions.
    RestoreRule(u64),
    /// Pushes all rules onto a stack.
    RememberState,
    /// Pops all rules from that stack.
    RestoreState,
    /// States how many bytes of arguments have been pushed for a call.
    ArgumentsSize(u64),
    /// On SPARC, saves the register window. On AArch64, toggles whether the return address is signed.
    WindowSaveOrNegateRaState,
    /// On AArch64, toggles whether the return address is signed with the PC as a second modifier.
    NegateRaStateWithPc,
    /// Does nothing. It pads an entry.
    Nop,
    /// A proposal's instruction that is like none of these, and so may change any rule.
    Opaque,
}

/// An instruction with its opcode and offset.
#[derive(Clone, Debug)]
pub struct PlacedInstruction {
    /// The offset of the opcode in the section.
    pub offset: usize,
    /// The opcode, without an operand that shares its byte.
    pub opcode: DwCfa,
    /// What it does, or why it does not decode.
    pub instruction: Result<CallFrameInstruction, FrameError>,
}

/// The instructions of a CIE or an FDE. It ends after one that does not decode.
pub struct FrameInstructions<'s, 'a> {
    section: &'s FrameSection<'a>,
    cie: &'s Cie<'a>,
    cursor: Cursor<'a>,
}

impl<'a> FrameSection<'a> {
    /// The instructions at `place`, which are those of `cie` or of one of its FDEs.
    pub fn instructions<'s>(
        &'s self,
        cie: &'s Cie<'a>,
        place: Range<usize>,
    ) -> FrameInstructions<'s, 'a> {
        FrameInstructions {
            section: self,
            cie,
            cursor: Cursor::new(self.bytes, place),
        }
    }
}

impl Iterator for FrameInstructions<'_, '_> {
    type Item = PlacedInstruction;

    #[inline]
    fn next(&mut self) -> Option<PlacedInstruction> {
        let offset = self.cursor.offset();
        let byte = self.cursor.read_u8().ok()?;
        // Three opcodes have only the high two bits, and an operand in the low six.
        let opcode = DwCfa(if byte >= 0x40 { byte & 0xc0 } else { byte });
        let extensions = self.section.extensions.as_deref();
        let instruction =
            match extensions.and_then(|known| known.frame_instructions.get(Opcode::Byte(byte))) {
                Some(declared) => self.read_declared(declared),
                None => self.read_operands(opcode, (byte & 0x3f).into()),
            };
        if instruction.is_err() {
            self.cursor = self.cursor.moved_to(self.cursor.end());
        }
        Some(PlacedInstruction {
            offset,
            opcode,
            instruction,
        })
    }
}

impl FrameInstructions<'_, '_> {
    /// The first operands of a proposal's instruction are those of the standard one that it is like.
    #[cold]
    fn read_declared(&mut self, declared: &Operation) -> Result<CallFrameInstruction, FrameError> {
        let mut after = self.cursor;
        for &kind in &declared.operands {
            read_operand(&mut after, kind, self.cie.encoding())?;
        }
        let instruction = match declared.like {
            Some(standard) => self.read_operands(DwCfa(standard), 0)?,
            None => CallFrameInstruction::Opaque,
        };
        self.cursor = after;
        Ok(instruction)
    }

    #[inline]
    fn read_operands(
        &mut self,
        opcode: DwCfa,
        low_bits: u64,
    ) -> Result<CallFrameInstruction, FrameError> {
        use CallFrameInstruction::*;
        use RegisterRule::*;

        Ok(match opcode {
            DW_CFA_nop => Nop,
            DW_CFA_set_loc => {
                SetLocation(self.section.read_location(&mut self.cursor, self.cie)?.1)
            }
            DW_CFA_advance_loc => AdvanceLocation(low_bits),
            DW_CFA_advance_loc1 => AdvanceLocation(self.cursor.read_unsigned(1)?),
            DW_CFA_advance_loc2 => AdvanceLocation(self.cursor.read_unsigned(2)?),
            DW_CFA_advance_loc4 => AdvanceLocation(self.cursor.read_unsigned(4)?),
            DW_CFA_MIPS_advance_loc8 => AdvanceLocation(self.cursor.read_u64()?),

            DW_CFA_def_cfa
            | DW_CFA_def_cfa_sf
            | DW_CFA_LLVM_def_aspace_cfa
            | DW_CFA_LLVM_def_aspace_cfa_sf => DefineCfa {
                register: self.unsigned()?,
                offset: match opcode {
                    DW_CFA_def_cfa | DW_CFA_LLVM_def_aspace_cfa => self.unsigned()? as i64,
                    _ => self.signed_factored()?,
                },
                address_space: match opcode {
                    DW_CFA_def_cfa | DW_CFA_def_cfa_sf => None,
                    _ => Some(self.unsigned()?),
                },
            },
            DW_CFA_def_cfa_register => DefineCfaRegister(self.unsigned()?),
            DW_CFA_def_cfa_offset => DefineCfaOffset(self.unsigned()? as i64),
            DW_CFA_def_cfa_offset_sf => DefineCfaOffset(self.signed_factored()?),
            DW_CFA_def_cfa_expression => DefineCfaExpression(self.block()?),

            DW_CFA_undefined => SetRule(self.unsigned()?, Undefined),
            DW_CFA_same_value => SetRule(self.unsigned()?, SameValue),
            DW_CFA_offset => SetRule(low_bits, Offset(self.factored()?)),
            DW_CFA_offset_extended => SetRule(self.unsigned()?, Offset(self.factored()?)),
            DW_CFA_offset_extended_sf => SetRule(self.unsigned()?, Offset(self.signed_factored()?)),
            DW_CFA_GNU_negative_offset_extended => {
                SetRule(self.unsigned()?, Offset(self.factored()?.wrapping_neg()))
            }
            DW_CFA_val_offset => SetRule(self.unsigned()?, ValOffset(self.factored()?)),
            DW_CFA_val_offset_sf => SetRule(self.unsigned()?, ValOffset(self.signed_factored()?)),
            DW_CFA_register => SetRule(self.unsigned()?, Register(self.unsigned()?)),
            DW_CFA_expression => SetRule(self.unsigned()?, Expression(self.block()?)),
            DW_CFA_val_expression => SetRule(self.unsigned()?, ValExpression(self.block()?)),
            DW_CFA_restore => RestoreRule(low_bits),
            DW_CFA_restore_extended => RestoreRule(self.unsigned()?),

            DW_CFA_remember_state => RememberState,
            DW_CFA_restore_state => RestoreState,
            DW_CFA_GNU_args_size => ArgumentsSize(self.unsigned()?),
            DW_CFA_GNU_window_save => WindowSaveOrNegateRaState,
            DW_CFA_AARCH64_negate_ra_state_with_pc => NegateRaStateWithPc,
            _ => return Err(FrameError::UnknownInstruction(opcode.0)),
        })
    }

    fn unsigned(&mut self) -> Result<u64, DecodeError> {
        self.cursor.read_uleb128()
    }

    fn factored(&mut self) -> Result<i64, DecodeError> {
        Ok(self
            .unsigned()?
            .wrapping_mul(self.cie.data_alignment_factor.value) as i64)
    }

    fn signed_factored(&mut self) -> Result<i64, DecodeError> {
        let factor = self.cie.data_alignment_factor.value as i64;
        Ok(self.cursor.read_sleb128()?.wrapping_mul(factor))
    }

    fn block(&mut self) -> Result<Range<usize>, DecodeError> {
        let length = self.unsigned()?;
        let block = self.cursor.split(length)?;
        Ok(block.offset()..block.end())
    }
}

#[cfg(test)]
mod tests {
    use super::CallFrameInstruction::*;
    use super::RegisterRule::*;
    use super::*;
    use crate::Slice;

    #[test]
    fn offsets_are_multiplied_by_the_data_alignment_factor() {
        let header = [0xff, 0xff, 0xff, 0xff, 3, 0, 1, 0x78, 16];
        #[rustfmt::skip]
        let program = [
            0x86, 2, // offset
            0x11, 3, 0x7f, // offset_extended_sf
            0x2f, 4, 1, // GNU_negative_offset_extended
            0x14, 5, 1, // val_offset
            0x0e, 16, // def_cfa_offset, which is not factored
            0x31, 7, 0x7e, 6, // LLVM_def_aspace_cfa_sf
        ];
        let length = (header.len() + program.len()) as u32;
        let bytes = [&length.to_le_bytes()[..], &header, &program].concat();
        let section = FrameSection {
            id: gimli::SectionId::DebugFrame,
            bytes: Slice::new(&bytes, gimli::RunTimeEndian::Little),
            address: 0,
            address_size: 8,
            has_isa_bit: false,
            extensions: None,
        };
        let cie = section.cie(&section.entry_at(0).unwrap()).unwrap();
        let instructions = section.instructions(&cie, cie.instructions.clone());
        let decoded: Vec<_> = instructions
            .map(|placed| placed.instruction.unwrap())
            .collect();
        let expected = [
            SetRule(6, Offset(-16)),
            SetRule(3, Offset(8)),
            SetRule(4, Offset(8)),
            SetRule(5, ValOffset(-8)),
            DefineCfaOffset(16),
            DefineCfa {
                register: 7,
                offset: 16,
                address_space: Some(6),
            },
        ];
        assert_eq!(decoded, expected);
    }
}
