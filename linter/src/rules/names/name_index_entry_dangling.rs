use gimli::UnitOffset;

use super::context::{IndexContext, IndexedUnit};
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-entry-dangling",
    severity: Severity::Error,
    summary: "An entry of a name index names a unit, a DIE or a parent that does not exist.",
    why: "A debugger that looks the name up reads something else as a DIE, or loses the \
        name.",
    details: "`DW_IDX_parent` is an offset in the entry pool. The standard also calls it an \
        index in the name table, so a constant may be either. It may lead to an entry that no name \
        has. An entry for a skeleton unit or a foreign type unit is checked against the split \
        file, if that is found.",
    reference: "DWARF 5 §6.1.1.2 and §6.1.1.4.8",
};

pub fn find_in_index(context: &IndexContext<'_, '_>, found: &mut Vec<Fault>) {
    let (index, table) = (context.index, context.table);
    let compile_units = index.compile_units.len() as u64;
    let type_units = (index.local_type_units.len() + index.foreign_type_units.len()) as u64;
    let pool_start = index.entry_pool.offset();
    let mut is_inside_entry = vec![false; index.entry_pool.rest().len()];
    for entry in &table.entries {
        is_inside_entry[entry.place.start + 1 - pool_start..entry.place.end - pool_start]
            .fill(true);
    }
    let may_start_entry = |offset: u64| {
        usize::try_from(offset).is_ok_and(|at| is_inside_entry.get(at) == Some(&false))
    };
    for entry in &table.entries {
        let is_name = |parent: u64| entry.parent_is_constant && parent <= table.names.len() as u64;
        let what = if let Some(unit) = entry.compile_unit.filter(|&unit| unit >= compile_units) {
            format!("names compilation unit {unit}, but the index lists {compile_units}")
        } else if let Some(unit) = entry.type_unit.filter(|&unit| unit >= type_units) {
            format!("names type unit {unit}, but the index lists {type_units}")
        } else if let Some(parent) = entry
            .parent
            .filter(|&parent| !may_start_entry(parent) && !is_name(parent))
        {
            format!("has its parent at {parent:#x} in the pool, where no entry starts")
        } else {
            continue;
        };
        found.push(entry.fault(&RULE, &table.names[entry.name], &what, "leads nowhere"));
    }
}

pub fn find_in_unit(
    context: &IndexContext<'_, '_>,
    indexed: &IndexedUnit<'_, '_>,
    found: &mut Vec<Fault>,
) {
    for entry in &indexed.entries {
        let has_die = |offset: u64| {
            usize::try_from(offset).is_ok_and(|at| indexed.tree.at(UnitOffset(at)).is_some())
        };
        if let Some(offset) = indexed.die_offset(entry).filter(|&offset| !has_die(offset)) {
            let what = format!("leads to offset {offset:#x} of its unit, where no DIE starts");
            let fault = entry.fault(
                &RULE,
                &context.table.names[entry.name],
                &what,
                "no such DIE",
            );
            found.push(fault.of_unit(Some(indexed.listed)));
        }
    }
}
