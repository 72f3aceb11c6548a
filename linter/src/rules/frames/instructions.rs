//! Runs call frame instructions as far as is needed to judge them (DWARF 5 §6.4.2, §7.24).

use std::ops::Range;

use gimli::Reader;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::Opcode;

use super::entries::{Cie, Table, counted};
use super::faults::Fault;
use super::{
    cfa_offset_without_register, cfi_instruction_malformed, cfi_location_out_of_range,
    cfi_state_not_remembered,
};

const DW_CFA_AARCH64_negate_ra_state_with_pc: DwCfa = DwCfa(0x2c);
const DW_CFA_LLVM_def_aspace_cfa: DwCfa = DwCfa(0x30);
const DW_CFA_LLVM_def_aspace_cfa_sf: DwCfa = DwCfa(0x31);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Cfa {
    #[default]
    Undefined,
    Register,
    Expression,
}

/// What a CIE's instructions leave for its FDEs.
#[derive(Clone, Default)]
pub struct State {
    cfa: Cfa,
    remembered: Vec<Cfa>,
}

enum Step {
    Other,
    Advance(u64),
    SetLocation(Option<u64>),
    DefineRegister,
    /// Where it lies in the section.
    Expression(Range<usize>),
    ChangeOffset,
    Remember,
    Restore,
    /// Its operands are unknown, and so is all that follows.
    Unknown,
}

pub struct Program<'p, 'a> {
    pub table: &'p Table<'a>,
    pub cie: &'p Cie<'a>,
    /// None in a CIE, and where the linker dropped the code.
    pub code: Option<Range<u64>>,
}

impl<'a> Program<'_, 'a> {
    /// Stops at the first fault. None if a vendor's instruction hides the state.
    pub fn run(&self, mut input: Slice<'a>, initial: &State) -> Result<Option<State>, Fault> {
        // The CIE's stack is shared, not copied for each FDE.
        let (mut cfa, mut inherited) = (initial.cfa, initial.remembered.iter().rev().copied());
        let (mut remembered, mut location) = (Vec::new(), 0_u64);
        while let Some(&byte) = input.first() {
            let offset = self.table.offset(input);
            let opcode = DwCfa(if byte >= 0x40 { byte & 0xc0 } else { byte });
            let fault = |rule, predicate: String| Fault {
                instruction: Some((offset, name(opcode))),
                ..Fault::new(rule, predicate)
            };
            let step = self.step(opcode, &mut input).map_err(|error| {
                let predicate = match error {
                    gimli::Error::UnexpectedEof(_) => format!("ends inside {}", name(opcode)),
                    _ => format!("has an invalid operand in {}: {error}", name(opcode)),
                };
                fault(&cfi_instruction_malformed::RULE, predicate)
            })?;
            match step {
                Step::Other => {}
                Step::Unknown if opcode.0 >= DW_CFA_lo_user.0 => return Ok(None),
                Step::Unknown => {
                    let predicate = format!("has the unknown opcode {byte:#x}");
                    return Err(fault(&cfi_instruction_malformed::RULE, predicate));
                }
                Step::Advance(_) | Step::SetLocation(_) => {
                    location = self
                        .moved(location, step)
                        .map_err(|predicate| fault(&cfi_location_out_of_range::RULE, predicate))?;
                }
                Step::DefineRegister => cfa = Cfa::Register,
                Step::Expression(place) => {
                    if let Some(flaw) = self.flaw(place) {
                        let predicate =
                            format!("has {} with an expression that {flaw}", name(opcode));
                        return Err(fault(&cfi_instruction_malformed::RULE, predicate));
                    }
                    if opcode == DW_CFA_def_cfa_expression {
                        cfa = Cfa::Expression;
                    }
                }
                Step::ChangeOffset if cfa == Cfa::Register => {}
                Step::ChangeOffset => {
                    let state = if cfa == Cfa::Undefined {
                        "undefined"
                    } else {
                        "an expression"
                    };
                    let predicate = format!("has {} while the CFA is {state}", name(opcode));
                    return Err(fault(&cfa_offset_without_register::RULE, predicate));
                }
                Step::Remember => remembered.push(cfa),
                Step::Restore => {
                    cfa = remembered
                        .pop()
                        .or_else(|| inherited.next())
                        .ok_or_else(|| {
                            let predicate = "restores a state when none is remembered".to_owned();
                            fault(&cfi_state_not_remembered::RULE, predicate)
                        })?;
                }
            }
        }
        Ok(Some(State { cfa, remembered }))
    }

    /// Locations count from the FDE's start.
    fn moved(&self, from: u64, step: Step) -> Result<u64, String> {
        let Some(code) = &self.code else {
            return Ok(from);
        };
        let to = match step {
            Step::Advance(delta) => {
                from.saturating_add(delta.saturating_mul(self.cie.code_alignment))
            }
            Step::SetLocation(Some(address)) => {
                address.checked_sub(code.start).ok_or_else(|| {
                    format!(
                        "goes back to {:#x} bytes before its start",
                        code.start - address
                    )
                })?
            }
            _ => from,
        };
        let size = code.end - code.start;
        if to < from {
            Err(format!(
                "goes back from byte {from:#x} of its code to byte {to:#x}"
            ))
        } else if to > size {
            Err(format!(
                "advances to byte {to:#x} of its code, which has {size:#x} bytes"
            ))
        } else {
            Ok(to)
        }
    }

    fn expression(&self, input: &mut Slice<'a>) -> gimli::Result<Step> {
        let bytes = counted(input)?;
        let start = self.table.offset(bytes);
        Ok(Step::Expression(start..start + bytes.len()))
    }

    /// Why an expression does not decode, up to any vendor's operation (§7.7.1).
    fn flaw(&self, place: Range<usize>) -> Option<String> {
        const DW_OP_lo_user: u8 = 0xe0;
        let encoding = gimli::Encoding {
            format: self.cie.format,
            version: 5,
            address_size: self.cie.address_size,
        };
        let mut cursor = Instructions::new(self.table.bytes, place, encoding);
        while let Some(&code) = cursor.rest().first().filter(|&&it| it < DW_OP_lo_user) {
            let Some(operation) = self.table.operations.get(Opcode::Byte(code)) else {
                return Some(format!("has the reserved opcode {code:#x}"));
            };
            cursor.skip(1);
            if !operation
                .operands
                .iter()
                .all(|&kind| cursor.operand(kind).is_some())
            {
                return Some(format!("ends inside {operation}"));
            }
        }
        None
    }

    #[inline]
    fn step(&self, opcode: DwCfa, input: &mut Slice<'a>) -> gimli::Result<Step> {
        let byte = input.read_u8()?;
        // Each kind of instruction, with the number of its LEB128 operands.
        let (step, numbers) = match opcode {
            DW_CFA_advance_loc => (Step::Advance((byte & 0x3f).into()), 0),
            DW_CFA_advance_loc1 => (Step::Advance(input.read_uint(1)?), 0),
            DW_CFA_advance_loc2 => (Step::Advance(input.read_uint(2)?), 0),
            DW_CFA_advance_loc4 => (Step::Advance(input.read_uint(4)?), 0),
            DW_CFA_MIPS_advance_loc8 => (Step::Advance(input.read_uint(8)?), 0),
            DW_CFA_set_loc => {
                let end = gimli::Error::UnexpectedEof(input.offset_id());
                (
                    Step::SetLocation(self.table.pointer(input, self.cie).map_err(|_| end)?),
                    0,
                )
            }
            DW_CFA_def_cfa | DW_CFA_def_cfa_sf => (Step::DefineRegister, 2),
            DW_CFA_LLVM_def_aspace_cfa | DW_CFA_LLVM_def_aspace_cfa_sf => (Step::DefineRegister, 3),
            // The GNU tools start with this on MIPS, RISC-V and others, for an offset of 0.
            DW_CFA_def_cfa_register => (Step::DefineRegister, 1),
            DW_CFA_def_cfa_offset | DW_CFA_def_cfa_offset_sf => (Step::ChangeOffset, 1),
            DW_CFA_def_cfa_expression => (self.expression(input)?, 0),
            DW_CFA_expression | DW_CFA_val_expression => {
                input.skip_leb128()?;
                (self.expression(input)?, 0)
            }
            DW_CFA_remember_state => (Step::Remember, 0),
            DW_CFA_restore_state => (Step::Restore, 0),
            // AArch64's negate_ra_state has the code of SPARC's window_save.
            DW_CFA_nop
            | DW_CFA_restore
            | DW_CFA_GNU_window_save
            | DW_CFA_AARCH64_negate_ra_state_with_pc => (Step::Other, 0),
            DW_CFA_offset
            | DW_CFA_restore_extended
            | DW_CFA_undefined
            | DW_CFA_same_value
            | DW_CFA_GNU_args_size => (Step::Other, 1),
            DW_CFA_offset_extended
            | DW_CFA_offset_extended_sf
            | DW_CFA_register
            | DW_CFA_val_offset
            | DW_CFA_val_offset_sf
            | DW_CFA_GNU_negative_offset_extended => (Step::Other, 2),
            _ => (Step::Unknown, 0),
        };
        (0..numbers).try_for_each(|_| input.skip_leb128())?;
        Ok(step)
    }
}

fn name(opcode: DwCfa) -> String {
    let known = opcode.static_string();
    known.map_or_else(|| format!("DW_CFA_{:#x}", opcode.0), str::to_owned)
}
