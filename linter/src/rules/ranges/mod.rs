use crate::check::Check::{File, Unit};
use crate::check::RuleGroup;

pub mod call_site_outside_caller;
pub mod code_not_covered;
mod dropped_range_covers_code;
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

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "ranges",
    summary: "Address ranges, entries and call sites",
    walk: None,
    rules: &[
        (&call_site_outside_caller::RULE, &[Unit(call_site_outside_caller::check)]),
        (&code_not_covered::RULE, &[File(code_not_covered::check)]),
        (&dropped_range_covers_code::RULE, &[Unit(dropped_range_covers_code::check)]),
        (&entry_pc_in_empty_range::RULE, &[Unit(entry_pc_in_empty_range::check)]),
        (&entry_pc_outside_ranges::RULE, &[Unit(entry_pc_outside_ranges::check)]),
        (&functions_overlap::RULE, &[Unit(functions_overlap::check)]),
        (&list_starts_inside_entry::RULE, &[Unit(list_starts_inside_entry::check)]),
        (&list_without_base_address::RULE, &[Unit(list_without_base_address::check)]),
        (&pc_attributes_conflict::RULE, &[Unit(pc_attributes_conflict::check)]),
        (&range_outside_code::RULE, &[Unit(range_outside_code::check)]),
        (&range_outside_parent::RULE, &[Unit(range_outside_parent::check)]),
        (&range_reversed::RULE, &[Unit(range_reversed::check)]),
        (&ranges_overlap::RULE, &[Unit(ranges_overlap::check)]),
    ],
};
