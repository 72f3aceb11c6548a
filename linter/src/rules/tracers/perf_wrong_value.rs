use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "perf-wrong-value",
    severity: Severity::Warning,
    summary: "`perf probe` takes a variable's location, and reads something else.",
    why: "The trace shows a wrong value, with no warning. `dwlint --probe 'FUNCTION NAME'` gives a \
        definition that reads the right one, or the nearest address where perf does.",
    details: "perf reads only the first operation of a location. For `breg5 1, stack_value` it \
        loads from the address rdi+1, for `breg7 16, deref` it is one load short, and of \
        several pieces it takes the first. It also extends the sign of a short \
        `DW_AT_const_value`, so that 200 becomes -56; reads a parameter's stack slot at the \
        entry, before the prologue has filled it; and takes a later location for a parameter \
        that has none at the entry.\n\n\
        The DWARF is valid. Each variable gives one finding, at the first address where this \
        happens.",
    reference: "DWARF 5 §2.6.1, and `convert_variable_location` in perf's `probe-finder.c`",
};
