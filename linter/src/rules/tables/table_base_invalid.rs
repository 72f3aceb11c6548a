use opdwarf_dwarf::tables::indexed::IndexedTable;

use crate::context::Context;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-base-invalid",
    severity: Severity::Error,
    summary: "A unit's base attribute does not point just past the header of a table.",
    why: "Each index of the unit then gives another entry, or none.",
    details: "The attributes are `DW_AT_str_offsets_base`, `DW_AT_addr_base`, \
        `DW_AT_rnglists_base` and `DW_AT_loclists_base`. The unit's indexes into that table are \
        not checked. GNU's tables from before DWARF 5 have no header, so their base need only lie \
        in the section. A `DW_AT_addr_base` at a later entry of a valid table is \
        `table-header-shared` instead.",
    reference: "DWARF 5 §3.1.1, and §7.26 to §7.29",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for (kind, table) in context.analysis::<UnitTables>().all() {
        let UnitTable::BaseInvalid(stated) = table else {
            continue;
        };
        let (section, name) = (context.unit.section(kind.section()), kind.section().name());
        let (base, size) = (stated.number, section.len());
        let is_of_header = kind.header_attribute() == Some(stated.name);
        let why = if base > size as u64 {
            format!("past the end of {name} at {size:#x}")
        } else if is_of_header {
            format!("where no valid header of {name} starts")
        } else if let Some(found) = IndexedTable::starting_at(kind, section, base as usize) {
            format!(
                "where a header of {name} starts; it ends at {:#x}",
                found.base
            )
        } else {
            format!("where no valid header of {name} ends")
        };
        let predicate = format!("is {base:#x}, {why}");
        let label = if is_of_header {
            "not a table's header"
        } else {
            "not a table's first entry"
        };
        stated
            .report(context, report, &predicate, label)
            .caused_by(kind.section(), 0, base);
    }
}
