use opdwarf_dwarf::tables::indexed::IndexedTableKind;

use super::faulty_uses::FaultyUses;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::tables::table_index_out_of_range::report_indexes;

pub static RULE: Rule = Rule {
    name: "string-index-out-of-range",
    severity: Severity::Error,
    summary: "A string's index is past the end of the unit's table in `.debug_str_offsets`.",
    why: "Consumers lose the name, or take it from another unit's table.",
    details: "The bound is the unit's own contribution, not the section. GNU's tables have no \
        length, so there it is the section's end. There is one finding for each unit. A table or \
        base that is missing or invalid is reported by the group `tables`.",
    reference: "DWARF 5 §7.5.5 and §7.26",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let indexes = &context.analysis::<FaultyUses>().indexes;
    report_indexes(context, report, IndexedTableKind::StringOffsets, indexes);
}
