use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Units;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "register-unknown",
    severity: Severity::Error,
    summary: "An expression names a register that the machine does not have.",
    why: "gdb stops with an error, and the value is lost.",
    details: "It knows the numbers that the ABIs of x86-64, i386, AArch64, Arm, RISC-V, PowerPC and \
        s390 leave unassigned beyond their registers. On every machine, the number -1 that \
        compilers use for none is reported. With `--machine`, every number that the description does not \
        name is reported.",
    reference: "DWARF 5 §2.5.1.2 and §2.6.1.1.3, and the machine's ABI",
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    expression.operations.iter().find_map(|operation| {
        let register = operation.named_register()?;
        (!may_exist(context.units, register)).then(|| {
            let cause = format!("names register {register}, which this machine does not have");
            Fault::of(operation, cause)
        })
    })
}

/// Whether the machine's ABI may define this register number. Small gaps are allowed, since ABIs fill
/// them as machines grow. A description lists them all.
pub fn may_exist(units: &Units<'_>, register: u64) -> bool {
    if let Some(registers) = units
        .machine()
        .and_then(|machine| machine.described_registers())
    {
        return registers.name(register).is_some();
    }
    match units.architecture() {
        Architecture::X86_64 => register <= 145,
        Architecture::I386 => register <= 101,
        Architecture::Aarch64 => register <= 127,
        Architecture::Arm => matches!(register, 0..=323 | 8192..=16383),
        Architecture::RiscV => matches!(register, 0..=127 | 3072..=8191),
        Architecture::Ppc | Architecture::Ppc64 => register <= 4095,
        Architecture::S390 => register <= 83,
        _ => register != u64::from(u32::MAX) && register != u64::MAX,
    }
}
