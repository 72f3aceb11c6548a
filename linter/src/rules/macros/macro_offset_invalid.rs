use opdwarf_dwarf::meaning::Units;

use super::audit::{Audit, offsets};
use super::table::Table;
use crate::context::Context;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::{Fault, Faults};

pub static RULE: Rule = Rule {
    name: "macro-offset-invalid",
    severity: Severity::Error,
    summary: "A unit's `DW_AT_macros`, `DW_AT_GNU_macros` or `DW_AT_macro_info` leads to the \
        start of no macro unit.",
    why: "A debugger loses the unit's macros, or reads part of another unit's.",
    details: "The section is read from its start, one macro unit after another, as `readelf` \
        does. An offset past a damaged unit is not judged.",
    reference: "DWARF 5 §3.1.1 and §6.3",
    checks: &[Check::Unit(check_without_section), Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

/// The walk starts only where there is a section.
fn check_without_section(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let unit = context.unit;
    for (name, id, offset) in offsets(unit).filter(|it| unit.section(it.1).is_empty()) {
        let message = format!(
            "the unit's macros are at {}+{offset:#x}, but there is no such section",
            id.name()
        );
        let finding = report.die(unit.root().offset, None, message);
        finding
            .underline(unit.root(), vec![name], "leads nowhere")
            .caused_by(id, 0, 0);
    }
}

/// `roots` has each compilation unit with its offset.
pub fn find(units: &Units<'_>, table: &Table<'_>, roots: &[(usize, u64)], faults: &mut Faults) {
    for &(index, offset) in roots {
        if let Some(place) = table.describe_miss(offset)
            && let Ok(unit) = units.get(index)
        {
            let target = format!("{}+{offset:#x}", table.id.name());
            let fault = Fault::new(
                &RULE,
                unit.root().section_offset(),
                format!("the unit's macros are at {target}, {place}"),
            );
            faults.add(
                unit.home,
                0,
                fault.of_unit(Some(index)).showing(
                    format!("unit with macros at {target}"),
                    "starts no macro unit",
                ),
            );
        }
    }
}
