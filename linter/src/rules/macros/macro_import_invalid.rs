use super::audit::{Audit, Walk};
use super::entries::{Entry, starts_with_header};
use crate::contributions::names_supplementary;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-import-invalid",
    severity: Severity::Error,
    summary: "A `DW_MACRO_import` or `DW_MACRO_import_sup` leads to the start of no macro \
        unit.",
    why: "A debugger loses the macros that were meant, or reads nonsense as macros.",
    details: "An import from the supplementary file must lead to a header there. It is not \
        judged if that file is named but missing.",
    reference: "DWARF 5 §6.3.4",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(walk: &mut Walk<'_, '_>) {
    let (table, units) = (walk.table, walk.units);
    let in_supplementary = |target: u64| {
        if !names_supplementary(units) {
            return Some("in a supplementary file, but the file names none".to_owned());
        }
        let section = units.supplementary()?.section(table.id);
        let start = usize::try_from(target).map_or(section.len(), |at| at.min(section.len()));
        (!starts_with_header(section.range_from(start..)))
            .then(|| "where the supplementary file has no macro unit".to_owned())
    };
    for (place, unit) in table.units.iter().enumerate() {
        for (offset, entry) in table.entries(unit) {
            let (opcode, target, miss) = match entry {
                Entry::Import(target) if !walk.imports.is_unresolved(table, target) => {
                    (gimli::DW_MACRO_import, target, table.describe_miss(target))
                }
                Entry::ImportSupplementary(target) => {
                    (gimli::DW_MACRO_import_sup, target, in_supplementary(target))
                }
                _ => continue,
            };
            if let Some(miss) = miss {
                let fault = Fault::new(
                    &RULE,
                    offset,
                    format!("the import leads to {target:#x}, {miss}"),
                );
                walk.add(
                    place,
                    fault.showing(format!("{opcode} {target:#x}"), "starts no macro unit"),
                );
            }
        }
    }
}
