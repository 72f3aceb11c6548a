use crate::rule::Group;

pub mod pools;
pub mod string_index_out_of_range;
pub mod string_offset_out_of_bounds;
pub mod string_section_missing;
pub mod string_unterminated;
mod uses;

pub static GROUP: Group = Group {
    name: "strings",
    summary: "Strings",
    rules: &[
        &string_index_out_of_range::RULE,
        &string_offset_out_of_bounds::RULE,
        &string_section_missing::RULE,
        &string_unterminated::RULE,
    ],
};
