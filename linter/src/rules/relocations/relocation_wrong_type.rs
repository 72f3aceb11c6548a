use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-wrong-type",
    severity: Severity::Error,
    summary: "An address or offset has a relocation of another size, or a PC-relative or \
        thread-local one.",
    why: "The linker cuts the value short, writes over the next field, or works out something \
        else.",
    details: "`DW_OP_addr` and `.debug_addr` may hold thread-local offsets. A type that dwlint \
        does not know is left to `unapplied-relocation`.\n\nA wrong address hides the findings that depend on \
        addresses, as `relocation-missing` explains.",
    reference: "DWARF 5 §7.3.1",
};
