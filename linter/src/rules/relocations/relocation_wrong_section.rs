use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-wrong-section",
    severity: Severity::Error,
    summary: "An offset is relocated against another section than the one that it points into, \
        or an address against one that is not loaded.",
    why: "The value may look right in the object, and is wrong after the link.",
    details: "A variable may lie in a section that is not loaded, as glibc's link warnings do, \
        but not in a debug section.\n\nA wrong address hides the findings that depend on \
        addresses, as `relocation-missing` explains.",
    reference: "DWARF 5 §7.3.1",
};
