use super::context::IndexContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-split-unit-unreachable",
    severity: Severity::Warning,
    summary: "An entry of a name index is for a foreign type unit that cannot be found from \
        it.",
    why: "LLDB finds such a unit only through the entry's compilation unit, and otherwise \
        loses the type.",
    details: "In an index of several compilation units, the entry needs `DW_IDX_compile_unit` \
        too. A split file that is missing has its own finding.",
    reference: "DWARF 5 §6.1.1.2 and §6.1.1.4.4",
};

pub fn find(context: &IndexContext<'_, '_>, found: &mut Vec<Fault>) {
    let (index, count) = (context.index, context.index.compile_units.len());
    for entry in &context.table.entries {
        let position = entry
            .type_unit
            .and_then(|position| usize::try_from(position).ok());
        let position =
            position.and_then(|position| position.checked_sub(index.local_type_units.len()));
        let Some(signature) = position.and_then(|position| index.foreign_type_units.get(position))
        else {
            continue;
        };
        if entry.compile_unit.is_none() && count > 1 {
            let what = format!(
                "is in the foreign type unit {:#x}, but does not say which of {count} split files has that",
                signature.value
            );
            found.push(entry.fault(
                &RULE,
                &context.table.names[entry.name],
                &what,
                "no compile_unit",
            ));
        }
    }
}
