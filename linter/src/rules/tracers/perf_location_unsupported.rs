use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "perf-location-unsupported",
    severity: Severity::Note,
    summary: "`perf probe` refuses a variable's location.",
    why: "A probe that reads the variable fails whole, even if only one of its copies is like \
        this. `dwlint --probe 'FUNCTION NAME'` gives a definition that the kernel takes without \
        perf, or the nearest address where perf works.",
    details: "perf takes a location only if it starts with `DW_OP_addr`, a register, a register \
        plus an offset or `DW_OP_fbreg`, and only with a general register. That leaves out \
        constants, entry values, implicit pointers, `DW_OP_addrx` and the \
        `DW_OP_call_frame_cfa` that Go writes. It names a static variable by its source \
        name, which is not the symbol of one inside a function.\n\n\
        A parameter is judged at the entry of each copy of its function, and a local \
        variable is reported if perf can read it nowhere. One with no location is left to \
        `param-missing-location`.",
    reference: "DWARF 5 §2.6.1, and `convert_variable_location` in perf's `probe-finder.c`",
};
