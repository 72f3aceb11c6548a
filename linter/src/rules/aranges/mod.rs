use crate::check::Check::File;
use crate::check::RuleGroup;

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

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "aranges",
    summary: "The address lookup table",
    walk: None,
    rules: &[
        (&aranges_empty_range::RULE, &[File(aranges_empty_range::check)]),
        (&aranges_ends_early::RULE, &[File(aranges_ends_early::check)]),
        (&aranges_exceeds_unit::RULE, &[File(aranges_exceeds_unit::check)]),
        (&aranges_malformed::RULE, &[File(aranges_malformed::check)]),
        (&aranges_omits_code::RULE, &[File(aranges_omits_code::check)]),
        (&aranges_omits_unit::RULE, &[File(aranges_omits_unit::check)]),
        (&aranges_overlap::RULE, &[File(aranges_overlap::check)]),
        (&aranges_unit_invalid::RULE, &[File(aranges_unit_invalid::check)]),
        (&aranges_unit_repeated::RULE, &[File(aranges_unit_repeated::check)]),
    ],
};
