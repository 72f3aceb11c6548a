//! One file for each rule, named for the fault.

use crate::rule::Rule;

pub mod bundle_without_first_row;
pub mod entry_op_not_owned;
pub mod inlined_into_itself;
pub mod masked_ranges_unordered;
pub mod op_index_out_of_range;
pub mod op_mask_out_of_range;
pub mod op_mask_owns_nothing;
pub mod op_masks_malformed;
pub mod op_masks_stale;
pub mod op_masks_without_version;
pub mod op_pointer_backwards;
pub mod owner_change_without_row;
pub mod param_in_lexical_block;
pub mod param_missing_location;
pub mod proposal_attribute_misplaced;
pub mod proposal_attribute_wrong_class;
pub mod proposal_line_opcode_malformed;
pub mod proposal_operation_malformed;
pub mod proposal_tag_misplaced;
pub mod range_splits_bundle;
pub mod shared_bundle_without_masks;
pub mod sibling_ranges_not_split;
pub mod slot_owned_twice;
pub mod unapplied_relocation;
pub mod unread_companion;
pub mod unreadable_dwarf;
pub mod view_mask_mismatch;
pub mod view_masks_malformed;
pub mod view_owned_twice;
pub mod view_version_unusable;
pub mod vliw_attribute_misused;
pub mod vliw_version_unknown;

pub static ALL: &[&Rule] = &[
    &bundle_without_first_row::RULE,
    &entry_op_not_owned::RULE,
    &inlined_into_itself::RULE,
    &masked_ranges_unordered::RULE,
    &op_index_out_of_range::RULE,
    &op_mask_out_of_range::RULE,
    &op_mask_owns_nothing::RULE,
    &op_masks_malformed::RULE,
    &op_masks_stale::RULE,
    &op_masks_without_version::RULE,
    &op_pointer_backwards::RULE,
    &owner_change_without_row::RULE,
    &param_in_lexical_block::RULE,
    &param_missing_location::RULE,
    &proposal_attribute_misplaced::RULE,
    &proposal_attribute_wrong_class::RULE,
    &proposal_line_opcode_malformed::RULE,
    &proposal_operation_malformed::RULE,
    &proposal_tag_misplaced::RULE,
    &range_splits_bundle::RULE,
    &shared_bundle_without_masks::RULE,
    &sibling_ranges_not_split::RULE,
    &slot_owned_twice::RULE,
    &unapplied_relocation::RULE,
    &unread_companion::RULE,
    &unreadable_dwarf::RULE,
    &view_mask_mismatch::RULE,
    &view_masks_malformed::RULE,
    &view_owned_twice::RULE,
    &view_version_unusable::RULE,
    &vliw_attribute_misused::RULE,
    &vliw_version_unknown::RULE,
];
