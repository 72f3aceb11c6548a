use crate::check::Check::Unit;
use crate::check::RuleGroup;

pub mod view_mask_mismatch;
pub mod view_masks_malformed;
pub mod view_owned_twice;
pub mod view_version_unusable;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "views",
    summary: "The view masks proposal",
    walk: None,
    rules: &[
        (&view_mask_mismatch::RULE, &[Unit(view_mask_mismatch::check)]),
        (&view_masks_malformed::RULE, &[Unit(view_masks_malformed::check)]),
        (&view_owned_twice::RULE, &[Unit(view_owned_twice::check)]),
        (&view_version_unusable::RULE, &[Unit(view_version_unusable::check)]),
    ],
};
