use crate::rule::Group;

mod foreign_type_unit_missing;
mod package_index_malformed;
mod skeleton_has_children;
mod skeleton_without_dwo_name;
mod split_unit_mismatch;
mod supplementary_file_mismatch;
mod supplementary_link_malformed;
mod unread_companion;

pub static GROUP: Group = Group {
    name: "companions",
    summary: "Split DWARF, packages and supplementary files",
    walk: None,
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
