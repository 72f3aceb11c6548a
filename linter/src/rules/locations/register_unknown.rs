use gimli::constants::*;
use object::elf::{
    EM_386, EM_AARCH64, EM_ARM, EM_PPC, EM_PPC64, EM_RISCV, EM_S390, EM_X86_64, Machine,
};

use super::expression::{Expression, Fault, Op};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "register-unknown",
    severity: Severity::Error,
    summary: "An expression names a register that the machine does not have.",
    why: "gdb stops with an error, and the value is lost.",
    details: "It knows the numbers that the ABIs of x86-64, i386, AArch64, Arm, RISC-V, PowerPC and \
        s390 leave unassigned beyond their registers. On every machine, the number -1 that \
        compilers use for none is reported.",
    reference: "DWARF 5 §2.5.1.2 and §2.6.1.1.3, and the machine's ABI",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let has_register = |op: &&Op<'_>| {
        matches!(
            op.code,
            DW_OP_regx | DW_OP_bregx | DW_OP_regval_type | DW_OP_GNU_regval_type
        )
    };
    let op = expression
        .ops
        .iter()
        .filter(has_register)
        .find(|op| !may_exist(context.units.machine(), op.operands[0]))?;
    Some(op.fault(format_args!(
        "names register {}, which this machine does not have",
        op.operands[0]
    )))
}

/// Small gaps are allowed, since ABIs fill them as machines grow.
fn may_exist(machine: u16, register: u64) -> bool {
    match Machine(machine) {
        EM_X86_64 => register <= 145,
        EM_386 => register <= 101,
        EM_AARCH64 => register <= 127,
        EM_ARM => matches!(register, 0..=323 | 8192..=16383),
        EM_RISCV => matches!(register, 0..=127 | 3072..=8191),
        EM_PPC | EM_PPC64 => register <= 4095,
        EM_S390 => register <= 83,
        _ => register != u64::from(u32::MAX) && register != u64::MAX,
    }
}
