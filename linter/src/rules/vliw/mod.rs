use crate::check::Check::Unit;
use crate::check::RuleGroup;

pub mod bundle_without_first_row;
pub mod entry_op_not_owned;
pub mod masked_ranges_unordered;
pub mod op_index_out_of_range;
pub mod op_mask_out_of_range;
pub mod op_mask_owns_nothing;
pub mod op_masks_malformed;
pub mod op_masks_stale;
pub mod op_masks_swapped;
pub mod op_masks_without_version;
pub mod owner_change_without_row;
pub mod range_splits_bundle;
pub mod shared_bundle_without_masks;
pub mod sibling_ranges_not_split;
pub mod slot_owned_twice;
pub mod vliw_attribute_misused;
pub mod vliw_version_unknown;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "vliw",
    summary: "Operation indexes and the op masks proposal",
    walk: None,
    rules: &[
        (&bundle_without_first_row::RULE, &[Unit(bundle_without_first_row::check)]),
        (&entry_op_not_owned::RULE, &[Unit(entry_op_not_owned::check)]),
        (&masked_ranges_unordered::RULE, &[Unit(masked_ranges_unordered::check)]),
        (&op_index_out_of_range::RULE, &[Unit(op_index_out_of_range::check)]),
        (&op_mask_out_of_range::RULE, &[Unit(op_mask_out_of_range::check)]),
        (&op_mask_owns_nothing::RULE, &[Unit(op_mask_owns_nothing::check)]),
        (&op_masks_malformed::RULE, &[Unit(op_masks_malformed::check)]),
        (&op_masks_stale::RULE, &[Unit(op_masks_stale::check)]),
        (&op_masks_swapped::RULE, &[Unit(op_masks_swapped::check)]),
        (&op_masks_without_version::RULE, &[Unit(op_masks_without_version::check)]),
        (&owner_change_without_row::RULE, &[Unit(owner_change_without_row::check)]),
        (&range_splits_bundle::RULE, &[Unit(range_splits_bundle::check)]),
        (&shared_bundle_without_masks::RULE, &[Unit(shared_bundle_without_masks::check)]),
        (&sibling_ranges_not_split::RULE, &[Unit(sibling_ranges_not_split::check)]),
        (&slot_owned_twice::RULE, &[Unit(slot_owned_twice::check)]),
        (&vliw_attribute_misused::RULE, &[Unit(vliw_attribute_misused::check)]),
        (&vliw_version_unknown::RULE, &[Unit(vliw_version_unknown::check)]),
    ],
};
