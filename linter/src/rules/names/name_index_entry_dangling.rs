use gimli::UnitOffset;

use super::audit::{Audit, Indexed, Walk};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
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
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find_in_index(walk: &Walk<'_, '_>, found: &mut Vec<Fault>) {
    let (index, pool) = (walk.index, walk.pool);
    let compile_units = index.compile_units.count() as u64;
    let type_units = (index.local_type_units.count() + index.foreign_type_units.count()) as u64;
    let pool_start = index.pool.offset_from(index.section);
    let mut is_inside_entry = vec![false; index.pool.len()];
    for entry in &pool.entries {
        is_inside_entry[entry.offset + 1 - pool_start..entry.end - pool_start].fill(true);
    }
    let may_start_entry = |offset: u64| {
        usize::try_from(offset).is_ok_and(|at| is_inside_entry.get(at) == Some(&false))
    };
    for entry in &pool.entries {
        let is_name = |parent: u64| entry.parent_is_constant && parent <= pool.names.len() as u64;
        let what = if let Some(unit) = entry.compile_unit.filter(|&unit| unit >= compile_units) {
            format!("names compilation unit {unit}, but the index lists {compile_units}")
        } else if let Some(unit) = entry.type_unit.filter(|&unit| unit >= type_units) {
            format!("names type unit {unit}, but the index lists {type_units}")
        } else if let Some(parent) = entry
            .parent
            .filter(|&it| !may_start_entry(it) && !is_name(it))
        {
            format!("has its parent at {parent:#x} in the pool, where no entry starts")
        } else {
            continue;
        };
        found.push(entry.fault(&RULE, &pool.names[entry.name], &what, "leads nowhere"));
    }
}

pub fn find_in_unit(walk: &Walk<'_, '_>, indexed: &Indexed<'_, '_>, found: &mut Vec<Fault>) {
    for entry in &indexed.entries {
        let has_die = |offset: u64| {
            usize::try_from(offset).is_ok_and(|at| indexed.tree.at(UnitOffset(at)).is_some())
        };
        if let Some(offset) = indexed.die_offset(entry).filter(|&offset| !has_die(offset)) {
            let what = format!("leads to offset {offset:#x} of its unit, where no DIE starts");
            let fault = entry.fault(&RULE, &walk.pool.names[entry.name], &what, "no such DIE");
            found.push(fault.of_unit(Some(indexed.listed)));
        }
    }
}
