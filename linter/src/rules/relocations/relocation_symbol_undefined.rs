use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-symbol-undefined",
    severity: Severity::Warning,
    summary: "An offset in a debug section is relocated against a symbol that the object does \
        not define.",
    why: "readelf and llvm-dwarfdump take the symbol for 0, and show the wrong string, list or \
        table.",
    details: "An offset in `.debug_info` is skipped, since GCC refers to other objects' DIEs \
        with link-time optimization. So is an address, which may be that of another \
        object's function or variable.",
    reference: "DWARF 5 §7.3.1",
};
