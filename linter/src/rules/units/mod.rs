use crate::rule::Group;

pub mod address_size_mismatch;
pub mod dwarf64_in_version_2;
pub mod section_repeated;
pub mod type_offset_invalid;
pub mod unit_has_second_root;
pub mod unit_root_not_a_unit;
pub mod unit_type_mismatch;
pub mod unreadable_dwarf;

pub static GROUP: Group = Group {
    name: "units",
    summary: "Sections and unit headers",
    walk: None,
    rules: &[
        &address_size_mismatch::RULE,
        &dwarf64_in_version_2::RULE,
        &section_repeated::RULE,
        &type_offset_invalid::RULE,
        &unit_has_second_root::RULE,
        &unit_root_not_a_unit::RULE,
        &unit_type_mismatch::RULE,
        &unreadable_dwarf::RULE,
    ],
};
