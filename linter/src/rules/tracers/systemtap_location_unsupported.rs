use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "systemtap-location-unsupported",
    severity: Severity::Note,
    summary: "A variable's location has an operation that SystemTap does not evaluate.",
    why: "A script that reads the variable does not compile.",
    details: "These are the typed operations such as `DW_OP_convert`, `DW_OP_bit_piece`, \
        `DW_OP_addrx`, `DW_OP_constx`, the calls, `DW_OP_xderef`, \
        `DW_OP_push_object_address`, and any branch backwards.\n\n\
        A parameter is judged at the entry of each copy of its function, and a local \
        variable is reported if SystemTap can read it nowhere. Where perf's rules are on and \
        report the same variable, their finding names SystemTap too.",
    reference: "DWARF 5 §2.5, and `translate` in SystemTap's `loc2stap.cxx`",
    checks: &[Check::Unit(super::failures::report)],
};
