use crate::rule::Group;

mod address_set;
mod aranges_empty_range;
mod aranges_ends_early;
mod aranges_exceeds_unit;
mod aranges_malformed;
mod aranges_omits_code;
mod aranges_omits_unit;
mod aranges_overlap;
mod aranges_unit_invalid;
mod aranges_unit_repeated;
mod sets;

pub static GROUP: Group = Group {
    name: "aranges",
    summary: "The address lookup table",
    walk: None,
    rules: &[
        &aranges_empty_range::RULE,
        &aranges_ends_early::RULE,
        &aranges_exceeds_unit::RULE,
        &aranges_malformed::RULE,
        &aranges_omits_code::RULE,
        &aranges_omits_unit::RULE,
        &aranges_overlap::RULE,
        &aranges_unit_invalid::RULE,
        &aranges_unit_repeated::RULE,
    ],
};
