use opdwarf_dwarf::tables::frames::{CallFrameInstruction, RegisterRule};

use super::faults::Fault;
use crate::file_context::FileContext;
use crate::rule::{Check, Rule, Severity};
use crate::rules::locations::register_unknown::may_exist;

pub static RULE: Rule = Rule {
    name: "cfi-register-unknown",
    severity: Severity::Warning,
    summary: "A call frame instruction names a register that the machine does not have.",
    why: "Unwinders cannot restore the register that was meant, or cannot compute the CFA.",
    details: "The machines and their numbers are those of `register-unknown`.",
    reference: "DWARF 5 §6.4.2, and the machine's ABI",
    checks: &[Check::File(super::tables::report)],
};

#[inline]
pub fn in_instruction(
    file: &FileContext<'_, '_>,
    instruction: &CallFrameInstruction,
) -> Option<Fault> {
    use CallFrameInstruction::*;

    let registers = match *instruction {
        SetRule(register, RegisterRule::Register(other)) => [register, other],
        SetRule(register, _)
        | RestoreRule(register)
        | DefineCfa { register, .. }
        | DefineCfaRegister(register) => [register; 2],
        _ => return None,
    };
    let machine = file.units.architecture();
    let register = registers
        .into_iter()
        .find(|&register| !may_exist(machine, register))?;
    let predicate = format!("names register {register}, which this machine does not have");
    Some(Fault::new(&RULE, predicate))
}
