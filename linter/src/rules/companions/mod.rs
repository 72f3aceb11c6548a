use crate::rule::Group;

pub mod foreign_type_unit_missing;
pub mod package_index_malformed;
pub mod skeleton_has_children;
pub mod skeleton_without_dwo_name;
pub mod split_unit_mismatch;
pub mod supplementary_file_mismatch;
pub mod supplementary_link_malformed;
pub mod unread_companion;

pub static GROUP: Group = Group {
    name: "companions",
    summary: "Split DWARF, packages and supplementary files",
    rules: &[
        &foreign_type_unit_missing::RULE,
        &package_index_malformed::RULE,
        &skeleton_has_children::RULE,
        &skeleton_without_dwo_name::RULE,
        &split_unit_mismatch::RULE,
        &supplementary_file_mismatch::RULE,
        &supplementary_link_malformed::RULE,
        &unread_companion::RULE,
    ],
};
