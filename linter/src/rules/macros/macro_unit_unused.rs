use super::context::MacroContext;
use crate::file_context::FileContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-unit-unused",
    severity: Severity::Note,
    summary: "Part of a macro section is neither a compilation unit's macros nor imported by \
        them.",
    why: "It takes space, and no debugger reads it.",
    details: "Zeros are padding, and are skipped. So is a supplementary file, whose macros \
        are there for other files to import. A section has one finding at most.",
    reference: "DWARF 5 §6.3",
};

/// Whether every unit that could refer to the file's macros can be read.
pub fn all_users_are_known(file: &FileContext<'_, '_>) -> bool {
    let units = file.units;
    !units.is_supplementary_file() && (0..units.count()).all(|index| units.get(index).is_ok())
}

pub fn find(context: &mut MacroContext<'_, '_>) {
    for (position, unit) in context.section.units.iter().enumerate() {
        if context.imports.reached_by[position].is_none() {
            let message = format!(
                "no compilation unit leads to these {:#x} bytes of macros",
                unit.place.len()
            );
            context.add_once(position, Fault::new(&RULE, unit.place.start, message));
        }
    }
}
