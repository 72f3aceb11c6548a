use crate::context::Context;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-encoding-mismatch",
    severity: Severity::Error,
    summary: "A unit's table of string offsets, addresses or lists has another format or address \
        size than the unit.",
    why: "A consumer that takes the size of an entry from the unit reads other bytes than one that \
        takes it from the table.",
    details: "One unit may not mix the 32-bit and 64-bit formats. Only tables that a unit reaches \
        through a base are compared with it, and its indexes into such a table are not checked. \
        `table-format-mixed` covers the other tables, and the 64-bit string offsets of a split unit.",
    reference: "DWARF 5 §7.4, and §7.26 to §7.29",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let unit = context.unit;
    for (kind, table) in context.analysis::<UnitTables>().all() {
        let UnitTable::Mismatch(table) = table else {
            continue;
        };
        let [in_table, in_unit] = match table.address_size {
            Some(size) if table.format == unit.encoding().format => {
                [size, unit.address_size()].map(|size| format!("the address size {size}"))
            }
            _ => [table.format, unit.encoding().format]
                .map(|format| format!("the {}-bit format", format.word_size() * 8)),
        };
        let message = format!(
            "the table in {} has {in_table}, but its unit has {in_unit}",
            kind.section().name()
        );
        let header = &context.unit.section(kind.section())[table.start..table.base];
        report
            .at(kind.section(), table.start, message)
            .underline(
                context.unit.root(),
                kind.base_attributes(),
                "leads to the table",
            )
            .show(table.start, crate::excerpt::hex(header), Some("its header"));
    }
}
