use crate::rule::Group;

mod abbreviations;
mod audit;
mod budget;
mod described;
mod index;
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
pub mod pool;
mod public_names;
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
