use crate::rule::Group;

mod faulty_uses;
mod string_index_out_of_range;
mod string_offset_out_of_bounds;
mod string_section_missing;
mod string_unterminated;

pub static GROUP: Group = Group {
    name: "strings",
    summary: "Strings",
    walk: None,
    rules: &[
        &string_index_out_of_range::RULE,
        &string_offset_out_of_bounds::RULE,
        &string_section_missing::RULE,
        &string_unterminated::RULE,
    ],
};
