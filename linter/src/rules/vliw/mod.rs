use crate::rule::Group;

pub mod bundle_without_first_row;
pub mod entry_op_not_owned;
pub mod masked_ranges_unordered;
pub mod op_index_out_of_range;
pub mod op_mask_out_of_range;
pub mod op_mask_owns_nothing;
pub mod op_masks_malformed;
pub mod op_masks_stale;
pub mod op_masks_without_version;
pub mod owner_change_without_row;
pub mod range_splits_bundle;
pub mod shared_bundle_without_masks;
pub mod sibling_ranges_not_split;
pub mod slot_owned_twice;
pub mod vliw_attribute_misused;
pub mod vliw_version_unknown;

pub static GROUP: Group = Group {
    name: "vliw",
    summary: "Operation indexes and the op masks proposal",
    walk: None,
    rules: &[
        &bundle_without_first_row::RULE,
        &entry_op_not_owned::RULE,
        &masked_ranges_unordered::RULE,
        &op_index_out_of_range::RULE,
        &op_mask_out_of_range::RULE,
        &op_mask_owns_nothing::RULE,
        &op_masks_malformed::RULE,
        &op_masks_stale::RULE,
        &op_masks_without_version::RULE,
        &owner_change_without_row::RULE,
        &range_splits_bundle::RULE,
        &shared_bundle_without_masks::RULE,
        &sibling_ranges_not_split::RULE,
        &slot_owned_twice::RULE,
        &vliw_attribute_misused::RULE,
        &vliw_version_unknown::RULE,
    ],
};
