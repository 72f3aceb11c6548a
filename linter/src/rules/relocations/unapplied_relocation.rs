use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unapplied-relocation",
    severity: Severity::Warning,
    summary: "A relocation in a debug section or in `.eh_frame` cannot be applied.",
    why: "Any offset or address that depends on it may be wrong, so dwlint does not judge those.",
    details: "Its type is one that dwlint does not know, or it names no symbol, or it lies \
        outside its section, or its table is damaged or uses a second symbol table. Only \
        the first in a section is reported. After one in a section that units refer to, \
        nothing else in the file is checked, and after one in another section only that \
        section is left out. A linked file needs no relocating, so check that instead, or \
        describe the machine's relocation types with `--machine`.",
    reference: "DWARF 5 §7.3.1",
};
