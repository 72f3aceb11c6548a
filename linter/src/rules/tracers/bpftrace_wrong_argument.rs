use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "bpftrace-wrong-argument",
    severity: Severity::Warning,
    summary: "A function's Nth parameter is not in the Nth argument register at its entry.",
    why: "bpftrace reads that register whatever the DWARF says, so it shows a wrong value with no \
        warning. Read the register that the finding names with `reg()`, or build the function \
        with GCC's `noipa` attribute if it is a clone.",
    details: "This happens in a clone from which the compiler dropped a parameter (`f.isra.0`, \
        `f.constprop.0`, `f.part.0`), after a floating-point or two-word parameter, where a \
        structure is returned, and in languages with a calling convention of their own, such \
        as Go. Where the location is a stack slot that the prologue fills, the machine's \
        C calling convention and the types of the result and the earlier parameters decide.\n\n\
        The argument registers are known for x86-64, Arm, AArch64, 64-bit PowerPC, s390, \
        RISC-V and LoongArch.",
    reference: "DWARF 5 §3.3.4, and `resolve_args` in bpftrace's `dwarf_parser.cpp`",
};
