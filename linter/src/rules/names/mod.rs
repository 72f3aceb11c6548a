use crate::check::Check::{File, GroupWalk};
use crate::check::RuleGroup;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::Rule;

mod apple_table_entry_wrong;
mod apple_table_hash_wrong;
mod apple_table_malformed;
mod apple_walk;
mod budget;
mod context;
mod die_names;
mod gdb_index_stale;
mod index_walk;
mod name_index_abbreviation_invalid;
mod name_index_entry_dangling;
mod name_index_entry_mismatch;
mod name_index_hash_wrong;
mod name_index_malformed;
mod name_index_name_invalid;
mod name_index_omits_die;
mod name_index_omits_unit;
mod name_index_split_unit_unreachable;
mod name_index_unit_invalid;
mod name_index_unit_repeated;
mod name_index_without_hash_table;
mod name_table;
mod public_names;
mod public_names_walk;
mod pubnames_entry_dangling;
mod pubnames_malformed;
mod pubnames_not_external;
mod pubnames_unit_invalid;
mod pubnames_unit_repeated;
mod split_units;
mod unit_lists;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "names",
    summary: "Name indexes and public names",
    walk: Some(report),
    rules: &[
        (&apple_table_entry_wrong::RULE, &[GroupWalk]),
        (&apple_table_hash_wrong::RULE, &[GroupWalk]),
        (&apple_table_malformed::RULE, &[GroupWalk]),
        (&gdb_index_stale::RULE, &[File(gdb_index_stale::check)]),
        (&name_index_abbreviation_invalid::RULE, &[GroupWalk]),
        (&name_index_entry_dangling::RULE, &[GroupWalk]),
        (&name_index_entry_mismatch::RULE, &[GroupWalk]),
        (&name_index_hash_wrong::RULE, &[GroupWalk]),
        (&name_index_malformed::RULE, &[GroupWalk]),
        (&name_index_name_invalid::RULE, &[GroupWalk]),
        (&name_index_omits_die::RULE, &[GroupWalk]),
        (&name_index_omits_unit::RULE, &[GroupWalk]),
        (&name_index_split_unit_unreachable::RULE, &[GroupWalk]),
        (&name_index_unit_invalid::RULE, &[GroupWalk]),
        (&name_index_unit_repeated::RULE, &[GroupWalk]),
        (&name_index_without_hash_table::RULE, &[GroupWalk]),
        (&pubnames_entry_dangling::RULE, &[GroupWalk]),
        (&pubnames_malformed::RULE, &[GroupWalk]),
        (&pubnames_not_external::RULE, &[GroupWalk]),
        (&pubnames_unit_invalid::RULE, &[GroupWalk]),
        (&pubnames_unit_repeated::RULE, &[GroupWalk]),
    ],
};

fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if rule.name.starts_with("pubnames-") {
        public_names_walk::report(rule, file, report);
    } else if rule.name.starts_with("apple-table-") {
        apple_walk::report(rule, file, report);
    } else {
        index_walk::report(rule, file, report);
    }
}
