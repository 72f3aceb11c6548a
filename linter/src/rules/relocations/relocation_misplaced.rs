use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-misplaced",
    severity: Severity::Error,
    summary: "A relocation lies in a field that holds no address or offset, or starts inside \
        one.",
    why: "The linker adds a section's place to a length or a reference, or writes over the \
        fields beside it.",
    details: "Relocations that only work out a distance, as RISC-V's pairs do, may lie anywhere. \
        So may any in a constant other than `DW_AT_high_pc`, in a block, in a list, in \
        `.debug_frame` and in `.debug_macro`.\n\nA wrong address hides the findings that depend on \
        addresses, as `relocation-missing` explains.",
    reference: "DWARF 5 §7.3.1",
};
