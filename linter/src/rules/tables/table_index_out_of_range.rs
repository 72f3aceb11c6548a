use opdwarf_dwarf::tables::indexed::IndexedTableKind;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::indexed_tables::attribute_use::AttributeUse;
use crate::indexed_tables::unit_tables::entry_count;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-index-out-of-range",
    severity: Severity::Error,
    summary: "An attribute's index is past the end of the unit's table of addresses or lists.",
    why: "Consumers lose the address or the list, or take it from bytes that belong to something \
        else.",
    details: "It covers the forms `addrx`, `rnglistx` and `loclistx`, and GNU's `addr_index`. The \
        bound is the unit's own contribution, not the section. GNU's tables have no length, so \
        there it is the section's end. There is one finding for each unit and table. \
        `string-index-out-of-range` covers `strx`.",
    reference: "DWARF 5 §7.5.5, and §7.27 to §7.29",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let counts = IndexedTableKind::ALL.map(|kind| entry_count(context, kind.section()));
    let mut indexes = [FirstFault::default(); 4];
    context.values().each_suspect(
        |_, form| {
            IndexedTableKind::indexed_by(form)
                .is_some_and(|kind| kind != IndexedTableKind::StringOffsets)
        },
        |column| {
            let count = IndexedTableKind::indexed_by(column.form).map(|kind| counts[kind as usize]);
            count.is_none_or(|count| {
                count.is_some_and(|count| context.values().max(column) >= count)
            })
        },
        |die, value| {
            if let Some(kind) = IndexedTableKind::indexed_by(value.form)
                && counts[kind as usize].is_some_and(|count| value.number >= count)
            {
                indexes[kind as usize].add(value.offset, AttributeUse::new(die, &value));
            }
        },
    );
    for kind in IndexedTableKind::ALL {
        report_indexes(context, report, kind, &indexes[kind as usize]);
    }
}

/// Reports the attributes whose indexes are past the end of the unit's table, if there are any.
pub fn report_indexes(
    context: &Context<'_, '_>,
    report: &mut Report<'_, '_>,
    kind: IndexedTableKind,
    indexes: &FirstFault<AttributeUse>,
) {
    if let Some((_, first)) = indexes.first()
        && let Some(count) = entry_count(context, kind.section())
    {
        let predicate = format!(
            "has the index {}, but the unit's table in {} has {count} {}{}",
            first.number,
            kind.section().name(),
            if count == 1 { "entry" } else { "entries" },
            indexes.in_all("values")
        );
        first.report(context, report, &predicate, "past the last entry");
    }
}
