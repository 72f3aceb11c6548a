use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "bpftrace-argument-unsupported",
    severity: Severity::Note,
    summary: "A function's parameter is not an integer or pointer that has an argument register.",
    why: "bpftrace cannot read it by name. Read it with `reg()`, or from the stack that \
        `reg(\"sp\")` points at.",
    details: "It is a floating-point number, a structure, wider than a register, or comes after \
        the last argument register. The calling convention decides this, so no change to the \
        DWARF helps.",
    reference: "DWARF 5 §3.3.4, and `resolve_args` in bpftrace's `dwarf_parser.cpp`",
};
