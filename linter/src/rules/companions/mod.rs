use crate::check::Check::{File, Graded, Unit};
use crate::check::RuleGroup;

mod foreign_type_unit_missing;
mod package_index_malformed;
mod skeleton_has_children;
mod skeleton_without_dwo_name;
mod split_unit_mismatch;
mod supplementary_file_mismatch;
mod supplementary_link_malformed;
mod unread_companion;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "companions",
    summary: "Split DWARF, packages and supplementary files",
    walk: None,
    rules: &[
        (&foreign_type_unit_missing::RULE, &[File(foreign_type_unit_missing::check)]),
        (&package_index_malformed::RULE, &[File(package_index_malformed::check)]),
        (&skeleton_has_children::RULE, &[Graded(skeleton_has_children::check)]),
        (&skeleton_without_dwo_name::RULE, &[Unit(skeleton_without_dwo_name::check)]),
        (&split_unit_mismatch::RULE, &[File(split_unit_mismatch::check)]),
        (&supplementary_file_mismatch::RULE, &[File(supplementary_file_mismatch::check)]),
        (&supplementary_link_malformed::RULE, &[File(supplementary_link_malformed::check)]),
        (&unread_companion::RULE, &[File(unread_companion::supplementary), File(unread_companion::split)]),
    ],
};
