use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "systemtap-location-unsupported",
    severity: Severity::Note,
    summary: "A variable's location has something that SystemTap does not evaluate rightly.",
    why: "A script that reads the variable does not compile, or gets a wrong value. `dwlint \
        --probe 'FUNCTION NAME'` gives the nearest address where SystemTap works, and shows \
        whether perf does.",
    details: "These are the typed operations such as `DW_OP_convert`, `DW_OP_bit_piece`, \
        `DW_OP_addrx`, `DW_OP_constx`, the calls, `DW_OP_xderef`, \
        `DW_OP_push_object_address`, and any branch backwards. It also refuses `DW_OP_fbreg` \
        where the frame base is a bare register, as clang writes it. From release 5.1 it takes \
        every `DW_OP_bra` whatever the condition, and it extends the sign of a short \
        `DW_AT_const_value`; both give wrong values.\n\n\
        A parameter is judged at the entry of each copy of its function, and a local \
        variable is reported if SystemTap can read it nowhere. Where perf's rules are on and \
        report the same variable, their finding names SystemTap too.",
    reference: "DWARF 5 §2.5, and `translate` in SystemTap's `loc2stap.cxx`",
};
