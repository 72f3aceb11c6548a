use crate::context::Context;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-base-missing",
    severity: Severity::Error,
    summary: "A unit has indexed forms, but no attribute that gives the base of their table.",
    why: "Consumers cannot find the strings, addresses or lists, or take them from another unit's \
        table.",
    details: "The forms `strx`, `addrx`, `rnglistx` and `loclistx` count from \
        `DW_AT_str_offsets_base`, `DW_AT_addr_base`, `DW_AT_rnglists_base` and \
        `DW_AT_loclists_base`. A split unit takes the base of its addresses from its skeleton, and \
        needs none of the others. There is one finding for each unit and table, and units \
        whose own DIEs share an abbreviation share it.",
    reference: "DWARF 5 §3.1.1 and §3.1.3",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for (kind, table) in context.analysis::<UnitTables>().all() {
        if let UnitTable::BaseMissing(uses) = table
            && let Some((_, first)) = uses.first()
        {
            let owner = if context.unit.is_split() {
                "skeleton"
            } else {
                "unit"
            };
            let predicate = format!(
                "is an index in {}, but the {owner} has no {}{}",
                kind.section().name(),
                kind.base_attributes()[0],
                uses.in_all("values")
            );
            let finding = first.report(context, report, &predicate, "an index with no base");
            if !context.unit.is_split()
                && let Some(root) = context.tree.root()
            {
                let detail = root.abbreviation.code << 2 | kind as u64;
                finding.caused_by_abbreviations(context.units, context.unit.index, detail);
            }
        }
    }
}
