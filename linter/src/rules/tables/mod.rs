use crate::rule::Group;

mod table_base_invalid;
mod table_base_missing;
mod table_encoding_mismatch;
mod table_format_mixed;
mod table_header_invalid;
mod table_header_shared;
pub mod table_index_out_of_range;
mod table_section_missing;

pub static GROUP: Group = Group {
    name: "tables",
    summary: "The tables behind indexed forms",
    walk: None,
    rules: &[
        &table_base_invalid::RULE,
        &table_base_missing::RULE,
        &table_encoding_mismatch::RULE,
        &table_format_mixed::RULE,
        &table_header_invalid::RULE,
        &table_header_shared::RULE,
        &table_index_out_of_range::RULE,
        &table_section_missing::RULE,
    ],
};
