use opdwarf_dwarf::tables::macros::MacroDirective;

use super::context::MacroContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-files-unbalanced",
    severity: Severity::Error,
    summary: "The `start_file` and `end_file` entries of a compilation unit's macros do not \
        pair up.",
    why: "A debugger puts the macros that follow in the wrong file, or stops reading them.",
    details: "A unit that imports `start_file` or `end_file` entries is skipped.",
    reference: "DWARF 5 §6.3.3.1",
};

pub fn find(context: &mut MacroContext<'_, '_>, unit: usize) {
    let section = context.section;
    if context.imports.named_by[unit].is_none() || context.imports.imports_files[unit] {
        return;
    }
    let mut open = Vec::new();
    for entry in section.entries(&section.units[unit]) {
        let offset = entry.offset;
        match entry.directive {
            MacroDirective::StartFile(file) => open.push((offset, entry.line, file)),
            MacroDirective::EndFile if open.pop().is_none() => {
                let fault = Fault::new(&RULE, offset, "the entry ends a file, but none is open");
                return context.add(unit, fault.showing("end_file".into(), "ends nothing"));
            }
            _ => {}
        }
    }
    if let Some((offset, line, file)) = open.last() {
        let message = format!(
            "file {file} is started and never ended; the unit ends at a depth of {}",
            open.len()
        );
        let text = format!("start_file line {line}, file {file}");
        context.add(
            unit,
            Fault::new(&RULE, *offset, message).showing(text, "never ended"),
        );
    }
}
