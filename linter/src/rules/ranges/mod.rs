use crate::rule::Group;

pub mod call_site_outside_caller;
pub mod code_not_covered;
pub mod entries;
pub mod entry_pc_in_empty_range;
pub mod entry_pc_outside_ranges;
pub mod functions_overlap;
pub mod list_starts_inside_entry;
pub mod list_without_base_address;
pub mod pc_attributes_conflict;
pub mod range_outside_code;
pub mod range_outside_parent;
pub mod range_reversed;
pub mod ranges_overlap;
pub mod stated;

pub static GROUP: Group = Group {
    name: "ranges",
    summary: "Address ranges, entries and call sites",
    walk: None,
    rules: &[
        &call_site_outside_caller::RULE,
        &code_not_covered::RULE,
        &entry_pc_in_empty_range::RULE,
        &entry_pc_outside_ranges::RULE,
        &functions_overlap::RULE,
        &list_starts_inside_entry::RULE,
        &list_without_base_address::RULE,
        &pc_attributes_conflict::RULE,
        &range_outside_code::RULE,
        &range_outside_parent::RULE,
        &range_reversed::RULE,
        &ranges_overlap::RULE,
    ],
};
