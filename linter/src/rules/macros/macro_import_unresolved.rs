use super::context::MacroContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-import-unresolved",
    severity: Severity::Warning,
    summary: "A `DW_MACRO_import` has the offset 0, where a compilation unit's own macros \
        start, or -1.",
    why: "gdb takes the first unit's macros for those that were meant, and shows wrong \
        definitions or none.",
    details: "GCC puts each header's macros in a COMDAT group. GNU ld and gold send an import \
        to the copy that they keep, but lld writes 0. GCC also leaves 0 in a `.dwo` file, which \
        has no relocations. A section has one finding at most.",
    reference: "DWARF 5 §6.3.4",
};

pub fn find(context: &mut MacroContext<'_, '_>) {
    for (position, unit) in context
        .section
        .units
        .iter()
        .enumerate()
        .filter(|(_, unit)| unit.damage.is_none())
    {
        for &(offset, target) in &unit.imports {
            if context.imports.is_unresolved(context.section, target) {
                let message = format!(
                    "the import has the offset {target:#x}, so it was not resolved to the macro unit that was meant"
                );
                let text = format!("DW_MACRO_import {target:#x}");
                context.add_once(
                    position,
                    Fault::new(&RULE, offset, message).showing(text, "unresolved"),
                );
            }
        }
    }
}
