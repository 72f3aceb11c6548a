use crate::context::Context;
use crate::finding::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unread-companion",
    severity: Severity::Warning,
    summary: "Some of a unit's DIEs are in another file, which was not read.",
    why: "What lies in that file is not checked, so a clean result does not cover it.",
    details: "dwlint does not read split DWARF (`.dwo`, `.dwp`). Check a build without \
        `-gsplit-dwarf`.",
    reference: "DWARF 5 §3.1.2",
    check: Some(check),
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if let Some(name) = &context.unit.dwo_name {
        let root = context.unit.root();
        let message = format!("this unit's DIEs are in `{name}`, which is not read");
        let attributes = &[gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name];
        report
            .die(root.offset, None, message)
            .underline(root, attributes, "the split file");
    }
}
