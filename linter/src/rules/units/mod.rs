use crate::check::Check::{File, Unit};
use crate::check::RuleGroup;

pub mod address_size_mismatch;
pub mod dwarf64_in_version_2;
pub mod section_repeated;
pub mod type_offset_invalid;
pub mod unit_has_second_root;
pub mod unit_root_not_a_unit;
pub mod unit_type_mismatch;
pub mod unreadable_dwarf;
pub mod version_is_draft;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "units",
    summary: "Sections and unit headers",
    walk: None,
    rules: &[
        (&address_size_mismatch::RULE, &[Unit(address_size_mismatch::check)]),
        (&dwarf64_in_version_2::RULE, &[Unit(dwarf64_in_version_2::check)]),
        (&section_repeated::RULE, &[File(section_repeated::check)]),
        (&type_offset_invalid::RULE, &[Unit(type_offset_invalid::check)]),
        (&unit_has_second_root::RULE, &[Unit(unit_has_second_root::check)]),
        (&unit_root_not_a_unit::RULE, &[Unit(unit_root_not_a_unit::check)]),
        (&unit_type_mismatch::RULE, &[Unit(unit_type_mismatch::check)]),
        (&unreadable_dwarf::RULE, &[Unit(unreadable_dwarf::check), File(unreadable_dwarf::check_unopened)]),
        (&version_is_draft::RULE, &[File(version_is_draft::check)]),
    ],
};
