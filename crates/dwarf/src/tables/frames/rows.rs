//! Runs call frame instructions to get the CFA's column of the table that they describe (§6.4.1).

use std::ops::Range;

use super::entries::{Cie, Fde};
use super::instructions::CallFrameInstruction;
use super::section::{FrameError, FrameSection};
use crate::damage::DecodeError;

/// How the canonical frame address is computed. With neither an expression nor a register, it is
/// undefined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CfaRule {
    /// The register to which `offset` is added.
    pub register: Option<u64>,
    /// The offset in bytes.
    pub offset: i64,
    /// The address space, which only LLVM's instructions for GPUs state.
    pub address_space: Option<u64>,
    /// The bytes of an expression that is used instead. The offset is kept beside it, since unwinders
    /// accept a `DW_CFA_def_cfa_register` that returns to it.
    pub expression: Option<Range<usize>>,
}

/// The CFA's rule over a range of addresses.
#[derive(Clone, Debug)]
pub struct CfaRow {
    /// From the row's location up to that of the next row.
    pub addresses: Range<u64>,
    /// The rule before the instruction at each of those addresses runs.
    pub cfa: CfaRule,
}

/// The state that instructions change, apart from the registers' rules.
#[derive(Clone, Debug, Default)]
pub struct CfaState<'c> {
    /// The address of the current row.
    pub location: u64,
    /// The current rule.
    pub cfa: CfaRule,
    remembered: Vec<CfaRule>,
    /// The rules that the CIE remembered. They are borrowed, so that no FDE pays for copying them.
    inherited: &'c [CfaRule],
}

impl CfaState<'_> {
    /// The state in which an FDE starts at `location`, where `self` is that after its CIE.
    pub fn for_fde(&self, location: u64) -> CfaState<'_> {
        CfaState {
            location,
            cfa: self.cfa.clone(),
            remembered: Vec::new(),
            inherited: &self.remembered,
        }
    }

    /// Runs one instruction of `cie` or of one of its FDEs.
    #[inline]
    pub fn apply(
        &mut self,
        instruction: &CallFrameInstruction,
        cie: &Cie<'_>,
    ) -> Result<(), FrameError> {
        use CallFrameInstruction::*;

        match *instruction {
            SetLocation(Some(address)) => self.location = address,
            AdvanceLocation(delta) => {
                let bytes = delta.saturating_mul(cie.code_alignment_factor.value);
                self.location = self.location.saturating_add(bytes);
            }
            DefineCfa {
                register,
                offset,
                address_space,
            } => {
                self.cfa = CfaRule {
                    register: Some(register),
                    offset,
                    address_space,
                    expression: None,
                };
            }
            // The GNU tools start with this on MIPS, RISC-V and others, for an offset of 0.
            DefineCfaRegister(register) => {
                (self.cfa.register, self.cfa.expression) = (Some(register), None)
            }
            DefineCfaOffset(offset) => self.cfa.offset = offset,
            DefineCfaExpression(ref place) => self.cfa.expression = Some(place.clone()),
            // The standard names only the registers' rules, but compilers and unwinders include the CFA.
            RememberState => self.remembered.push(self.cfa.clone()),
            RestoreState => {
                let cfa =
                    (self.remembered.pop()).or_else(|| self.inherited.split_off_last().cloned());
                self.cfa = cfa.ok_or(FrameError::NothingRemembered)?;
            }
            Opaque => return Err(FrameError::OpaqueInstruction),
            _ => {}
        }
        Ok(())
    }
}

impl Cie<'_> {
    /// Fails if its offsets do not mean what the standard says.
    pub(super) fn check_offsets(&self) -> Result<(), FrameError> {
        // Old releases of Arm's compiler subtract or scale the CFA's offset, as gdb's reader records.
        if self.augmentation == b"armcc" || (self.augmentation == b"armcc+" && self.version == 1) {
            return Err(DecodeError::Other("its offsets follow armcc's own conventions").into());
        }
        Ok(())
    }
}

impl FrameSection<'_> {
    /// Appends an FDE's rows to `rows`, in order of address. After an error, the rows that were
    /// appended still hold.
    pub fn cfa_rows(
        &self,
        cie: &Cie<'_>,
        fde: &Fde,
        rows: &mut Vec<CfaRow>,
    ) -> Result<(), FrameError> {
        let Some(Range { mut start, end }) = fde.addresses else {
            return Ok(());
        };
        cie.check_offsets()?;
        let mut state = CfaState {
            location: start,
            ..CfaState::default()
        };
        let initial = self.instructions(cie, cie.instructions.clone());
        for placed in initial.chain(self.instructions(cie, fde.instructions.clone())) {
            state.apply(&placed.instruction?, cie)?;
            if state.location > start {
                rows.push(CfaRow {
                    addresses: start..state.location,
                    cfa: state.cfa.clone(),
                });
                start = state.location;
            }
        }
        rows.push(CfaRow {
            addresses: start..end.max(start),
            cfa: state.cfa,
        });
        Ok(())
    }
}
