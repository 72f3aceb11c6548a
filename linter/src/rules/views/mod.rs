use crate::rule::Group;

pub mod view_mask_mismatch;
pub mod view_masks_malformed;
pub mod view_owned_twice;
pub mod view_version_unusable;

pub static GROUP: Group = Group {
    name: "views",
    summary: "The view masks proposal",
    walk: None,
    rules: &[
        &view_mask_mismatch::RULE,
        &view_masks_malformed::RULE,
        &view_owned_twice::RULE,
        &view_version_unusable::RULE,
    ],
};
