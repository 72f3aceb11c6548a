use gimli::{DW_AT_addr_base, SectionId::DebugAddr};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};

use crate::context::Context;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-header-shared",
    severity: Severity::Note,
    summary: "A unit's `DW_AT_addr_base` points at a later entry of an address table, not at its \
        first.",
    why: "Nothing says where one unit's addresses end, so a wrong index can give another unit's.",
    details: "The standard asks for the first entry after a header, but Go writes one header for \
        the whole section, and LLVM and gdb accept that. The unit's indexes are checked against \
        the end of the table. There is one finding for each file.",
    reference: "DWARF 5 §3.1.1 and §7.27",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (unit, kind) = (context.unit, IndexedTableKind::Addresses);
    if unit.version() >= 5
        && !unit.is_split()
        && let UnitTable::Valid(IndexedTable { base, .. }) =
            context.analysis::<UnitTables>().get(kind)
        && IndexedTable::with_base(kind, unit.section(DebugAddr), base).is_none()
        && let Some(root) = context.tree.root()
    {
        let message =
            format!("DW_AT_addr_base is {base:#x}, past the first entry of a table of .debug_addr");
        report
            .attribute(root, DW_AT_addr_base, message, "no header ends here")
            .caused_by(DebugAddr, 0, 0);
    }
}
