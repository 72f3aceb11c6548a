use crate::context::Context;
use crate::report::Report;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unread-companion",
    severity: Severity::Warning,
    summary: "Some of a unit's DIEs are in another file, which was not read.",
    why: "What lies in that file is not checked, so a clean result does not cover it.",
    details: "dwlint reads neither split DWARF (`.dwo`, `.dwp`) nor the supplementary file that dwz \
        makes. Check a build without `-gsplit-dwarf`, or the file from before dwz ran.",
    reference: "DWARF 5 §3.1.2 and §7.3.6",
    checks: &[Check::Unit(check)],
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let root = context.unit.root();
    // Once for the file, at its first unit.
    if let Some(name) = context.units.supplementary_name()
        && context.units.index_at(root.section_offset()) == Some(0)
    {
        let message = format!("shared DIEs and names are in `{name}`, which is not read");
        report.die(root.offset, None, message);
    }
    if let Some(name) = &context.unit.dwo_name {
        let message = format!("this unit's DIEs are in `{name}`, which is not read");
        let attributes = &[gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name];
        report
            .die(root.offset, None, message)
            .underline(root, attributes, "the split file");
    }
}
