use super::context::MacroContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-import-cycle",
    severity: Severity::Error,
    summary: "A macro unit imports itself, directly or through others.",
    why: "An import stands for a copy of its target, so the sequence has no end.",
    details: "The finding is at the import that closes the cycle. `macro-import-unresolved` \
        reports an import of offset 0.",
    reference: "DWARF 5 §6.3.4",
};

pub fn find(context: &mut MacroContext<'_, '_>) {
    for &(unit, offset, target) in &context.imports.cycles {
        if context.section.units[unit].damage.is_none() {
            let message = format!(
                "the import leads back to the macro unit at {target:#x}, which is still being read"
            );
            let text = format!("DW_MACRO_import {target:#x}");
            context.add(
                unit,
                Fault::new(&RULE, offset, message).showing(text, "closes a cycle"),
            );
        }
    }
}
