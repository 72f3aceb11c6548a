use super::audit::{Audit, Walk};
use super::entries::Entry;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-files-unbalanced",
    severity: Severity::Error,
    summary: "The `start_file` and `end_file` entries of a compilation unit's macros do not \
        pair up.",
    why: "A debugger puts the macros that follow in the wrong file, or stops reading them.",
    details: "A unit that imports `start_file` or `end_file` entries is passed over.",
    reference: "DWARF 5 §6.3.3.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(walk: &mut Walk<'_, '_>, unit: usize) {
    let table = walk.table;
    if walk.imports.named_by[unit].is_none() || walk.imports.imports_files[unit] {
        return;
    }
    let mut open = Vec::new();
    for (offset, entry) in table.entries(&table.units[unit]) {
        match entry {
            Entry::StartFile { line, file } => open.push((offset, line, file)),
            Entry::EndFile if open.pop().is_none() => {
                let fault = Fault::new(&RULE, offset, "the entry ends a file, but none is open");
                return walk.add(unit, fault.showing("end_file".into(), "ends nothing"));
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
        walk.add(
            unit,
            Fault::new(&RULE, *offset, message).showing(text, "never ended"),
        );
    }
}
