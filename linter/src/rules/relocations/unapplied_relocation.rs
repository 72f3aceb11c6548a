use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unapplied-relocation",
    severity: Severity::Warning,
    summary: "A relocation in a debug section cannot be applied.",
    why: "Any offset or address may then be wrong, so dwlint checks nothing else in the \
        file.",
    details: "Its type is one that dwlint does not know, or it names no symbol, or it lies \
        outside its section. Only the first is reported. A linked file needs no \
        relocating, so check that instead.",
    reference: "DWARF 5 §7.3.1",
    checks: &[],
};
