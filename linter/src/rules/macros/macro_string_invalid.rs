use opdwarf_dwarf::tables::macros::MacroDirective;

use super::context::MacroContext;
use super::strings::MacroStrings;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-string-invalid",
    severity: Severity::Error,
    summary: "A define or undef entry has an offset or index that leads to no string.",
    why: "A debugger loses that macro, or the rest of the unit's.",
    details: "An index is looked up for the first compilation unit that leads to the entry. A \
        string in a supplementary file is not checked if that file is named but missing.",
    reference: "DWARF 5 §6.3.2.1",
};

pub fn find<'a>(context: &mut MacroContext<'_, 'a>, unit: usize, strings: &MacroStrings<'a>) {
    let (section, owner) = (context.section, context.owner(unit));
    for entry in section.entries(&section.units[unit]) {
        let offset = entry.offset;
        if let MacroDirective::Define(text) | MacroDirective::Undef(text) = entry.directive
            && let Some(Err(what)) = strings.get(text, owner)
        {
            context.add(
                unit,
                Fault::new(&RULE, offset, format!("the macro's text {what}")),
            );
        }
    }
}
