use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Group, Rule};

mod budget;
mod context;
mod die_names;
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

pub static GROUP: Group = Group {
    name: "names",
    summary: "Name indexes and public names",
    walk: Some(report),
    rules: &[
        &name_index_abbreviation_invalid::RULE,
        &name_index_entry_dangling::RULE,
        &name_index_entry_mismatch::RULE,
        &name_index_hash_wrong::RULE,
        &name_index_malformed::RULE,
        &name_index_name_invalid::RULE,
        &name_index_omits_die::RULE,
        &name_index_omits_unit::RULE,
        &name_index_split_unit_unreachable::RULE,
        &name_index_unit_invalid::RULE,
        &name_index_unit_repeated::RULE,
        &name_index_without_hash_table::RULE,
        &pubnames_entry_dangling::RULE,
        &pubnames_malformed::RULE,
        &pubnames_not_external::RULE,
        &pubnames_unit_invalid::RULE,
        &pubnames_unit_repeated::RULE,
    ],
};

fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if rule.name.starts_with("pubnames-") {
        public_names_walk::report(rule, file, report);
    } else {
        index_walk::report(rule, file, report);
    }
}
