//! Runs the instructions of a CIE or an FDE, and finds their first fault (DWARF 5 §6.4.2, §7.24).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::DecodeError;
use opdwarf_dwarf::tables::expression::{OperationError, OperationIter};
use opdwarf_dwarf::tables::frames::{
    CallFrameInstruction, CfaState, Cie, FrameError, FrameSection, RegisterRule,
};

use super::expressions::why_invalid;
use super::faults::{Fault, FaultKind};
use crate::file_context::FileContext;
use crate::rules::locations::expression::Decoded;
use crate::rules::locations::register_unknown::may_exist;

/// What is needed to check the instructions of one CIE or FDE.
pub struct InstructionChecker<'c, 'a> {
    pub file: &'c FileContext<'c, 'a>,
    pub section: &'c FrameSection<'a>,
    pub cie: &'c Cie<'a>,
    /// The FDE's addresses. `None` in a CIE, and where the linker dropped the code.
    pub code: Option<Range<u64>>,
    /// Whether the instructions are the CIE's own.
    pub is_initial: bool,
}

/// The outcome of running instructions up to their first fault.
pub struct Outcome {
    pub fault: Option<Fault>,
    /// Whether all instructions ran, so that the state is the one after them.
    pub is_complete: bool,
}

impl InstructionChecker<'_, '_> {
    /// Runs the instructions at `place` on `state`.
    pub fn run(&self, place: Range<usize>, state: &mut CfaState<'_>) -> Outcome {
        // A misplaced instruction or an unknown register must not hide a worse fault after it.
        let mut lesser_fault = None;
        for placed in self.section.instructions(self.cie, place) {
            let opcode = placed.opcode;
            let locate = |fault: Fault| Fault {
                instruction: Some((placed.offset, name(self.file, opcode))),
                ..fault
            };
            let fault = match &placed.instruction {
                Ok(instruction) => {
                    if lesser_fault.is_none() {
                        let fault = self.misplaced_fault(opcode, instruction);
                        lesser_fault = fault
                            .or_else(|| self.register_fault(instruction))
                            .map(locate);
                    }
                    match self.apply(opcode, instruction, state) {
                        Ok(()) => continue,
                        Err(fault) => Some(fault),
                    }
                }
                Err(error) => decoding_fault(self.file, opcode, error),
            };
            return Outcome {
                fault: fault.map(locate).or(lesser_fault),
                is_complete: false,
            };
        }
        Outcome {
            fault: lesser_fault,
            is_complete: true,
        }
    }

    /// The fault of an instruction that has no meaning among a CIE's initial instructions.
    #[inline]
    fn misplaced_fault(&self, opcode: DwCfa, instruction: &CallFrameInstruction) -> Option<Fault> {
        use CallFrameInstruction::*;

        let is_for_fde = matches!(
            instruction,
            RestoreRule(_) | AdvanceLocation(_) | SetLocation(_)
        );
        (self.is_initial && is_for_fde).then(|| {
            let predicate = format!(
                "has {} among its initial instructions",
                name(self.file, opcode)
            );
            Fault::new(FaultKind::MisplacedInstruction, predicate)
        })
    }

    /// The fault of the first unknown register in an instruction or its expression.
    #[inline]
    fn register_fault(&self, instruction: &CallFrameInstruction) -> Option<Fault> {
        use CallFrameInstruction::*;

        let check = |register: u64| unknown_register(self.file, register);
        let check_expression = |place: &Range<usize>| {
            OperationIter::of(self.section.bytes.range(place.clone()), self.cie.encoding())
                .map_while(Result::ok)
                .find_map(|operation| check(operation.named_register()?))
        };
        match *instruction {
            SetRule(register, ref rule) => check(register).or_else(|| match rule {
                RegisterRule::Register(other) => check(*other),
                RegisterRule::Expression(place) | RegisterRule::ValExpression(place) => {
                    check_expression(place)
                }
                _ => None,
            }),
            RestoreRule(register) | DefineCfa { register, .. } | DefineCfaRegister(register) => {
                check(register)
            }
            DefineCfaExpression(ref place) => check_expression(place),
            _ => None,
        }
    }

    #[inline]
    fn apply(
        &self,
        opcode: DwCfa,
        instruction: &CallFrameInstruction,
        state: &mut CfaState<'_>,
    ) -> Result<(), Fault> {
        use CallFrameInstruction::*;

        if *instruction == Opaque {
            // A proposal's instruction without `like` may have defined the CFA, so an offset may follow.
            (state.cfa.register, state.cfa.expression) = (state.cfa.register.or(Some(0)), None);
            return Ok(());
        }
        let from = state.location;
        if state.apply(instruction, self.cie).is_err() {
            let predicate = "restores a state when none is remembered".to_owned();
            return Err(Fault::new(FaultKind::NothingRemembered, predicate));
        }
        match instruction {
            AdvanceLocation(1..)
                if self.cie.code_alignment_factor.value == 0 && self.code.is_some() =>
            {
                let predicate = "cannot advance, since its CIE's code alignment factor is 0";
                Err(Fault::new(
                    FaultKind::LocationOutOfRange,
                    predicate.to_owned(),
                ))
            }
            AdvanceLocation(_) | SetLocation(_) => self.check_move(from, state.location),
            DefineCfaOffset(_) => {
                let cfa = match (&state.cfa.expression, state.cfa.register) {
                    (None, Some(_)) => return Ok(()),
                    (None, None) => "undefined",
                    (Some(_), _) => "an expression",
                };
                let predicate = format!("has {} while the CFA is {cfa}", name(self.file, opcode));
                Err(Fault::new(FaultKind::OffsetWithoutRegister, predicate))
            }
            DefineCfaExpression(place) => self.check_expression(opcode, place.clone(), 0),
            // A register's expression starts with the CFA on the stack (§6.4.2.3).
            SetRule(_, RegisterRule::Expression(place) | RegisterRule::ValExpression(place)) => {
                self.check_expression(opcode, place.clone(), 1)
            }
            _ => Ok(()),
        }
    }

    /// Checks that a new row lies within the FDE's code, and not before the last row (§6.4.2.1).
    fn check_move(&self, from: u64, to: u64) -> Result<(), Fault> {
        let Some(Range { start, end }) = self.code else {
            return Ok(());
        };
        let predicate = if to < start {
            format!("goes back to {:#x} bytes before its start", start - to)
        } else if to < from {
            format!(
                "goes back from byte {:#x} of its code to byte {:#x}",
                from - start,
                to - start
            )
        } else if to > end {
            format!(
                "advances to byte {:#x} of its code, which has {:#x} bytes",
                to - start,
                end - start
            )
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::LocationOutOfRange, predicate))
    }

    fn check_expression(
        &self,
        opcode: DwCfa,
        place: Range<usize>,
        initial_depth: u64,
    ) -> Result<(), Fault> {
        let mut operations = Vec::new();
        let expression = Decoded::new(
            self.section.bytes,
            place,
            self.cie.encoding(),
            self.file.vocabulary.extensions(),
            &mut operations,
        );
        let is_malformed = expression.decoding_fault().is_some();
        let (kind, clause) = match expression.error {
            Some(OperationError::UnknownOpcode(DwOp(code))) if is_malformed => (
                FaultKind::MalformedInstruction,
                format!("that has the reserved opcode {code:#x}"),
            ),
            Some(OperationError::Truncated(operation) | OperationError::Operand(operation, _)) => (
                FaultKind::MalformedInstruction,
                format!("that ends inside {operation}"),
            ),
            Some(error @ OperationError::Declared(_)) => {
                let why = expression.why_declared_operation_fails();
                let why = why.unwrap_or_else(|| error.to_string());
                (FaultKind::MalformedInstruction, format!("in which {why}"))
            }
            _ => match why_invalid(&expression, initial_depth, self.cie.address_size) {
                Some(clause) => (FaultKind::InvalidExpression, clause),
                None => return Ok(()),
            },
        };
        let predicate = format!(
            "has {} with an expression {clause}",
            name(self.file, opcode)
        );
        Err(Fault::new(kind, predicate))
    }
}

/// The fault of an instruction that does not decode. An unknown one in the vendors' range has none.
fn decoding_fault(file: &FileContext<'_, '_>, opcode: DwCfa, error: &FrameError) -> Option<Fault> {
    let predicate = match error {
        FrameError::UnknownInstruction(_) if opcode >= DW_CFA_lo_user => return None,
        FrameError::RunTimePointer(_) => return None,
        FrameError::UnknownInstruction(code) => format!("has the unknown opcode {code:#x}"),
        FrameError::Decode(DecodeError::Truncated) => format!("ends inside {}", name(file, opcode)),
        _ => format!("has an invalid operand in {}: {error}", name(file, opcode)),
    };
    Some(Fault::new(FaultKind::MalformedInstruction, predicate))
}

fn name(file: &FileContext<'_, '_>, opcode: DwCfa) -> String {
    let declared = &file.vocabulary.extensions().frame_instructions;
    if let Some(declared) = declared.get(opdwarf_vocabulary::Opcode::Byte(opcode.0)) {
        return declared.to_string();
    }
    let known = opcode.static_string();
    known.map_or_else(|| format!("DW_CFA_{:#x}", opcode.0), str::to_owned)
}

/// The fault of naming a register which the machine does not have.
#[inline]
pub fn unknown_register(file: &FileContext<'_, '_>, register: u64) -> Option<Fault> {
    (!may_exist(file.units, register)).then(|| {
        let predicate = format!("names register {register}, which this machine does not have");
        Fault::new(FaultKind::UnknownRegister, predicate)
    })
}
