use crate::check::Check::{File, Unit};
use crate::check::RuleGroup;

mod faulty_uses;
mod string_index_out_of_range;
mod string_offset_out_of_bounds;
mod string_section_missing;
mod string_unterminated;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "strings",
    summary: "Strings",
    walk: None,
    rules: &[
        (&string_index_out_of_range::RULE, &[Unit(string_index_out_of_range::check)]),
        (&string_offset_out_of_bounds::RULE, &[Unit(string_offset_out_of_bounds::check), File(string_offset_out_of_bounds::check_tables)]),
        (&string_section_missing::RULE, &[Unit(string_section_missing::check)]),
        (&string_unterminated::RULE, &[Unit(string_unterminated::check)]),
    ],
};
