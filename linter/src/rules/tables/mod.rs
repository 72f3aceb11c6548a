use crate::check::Check::{Early, File, Unit};
use crate::check::RuleGroup;

mod table_base_invalid;
mod table_base_missing;
mod table_encoding_mismatch;
mod table_format_mixed;
mod table_header_invalid;
mod table_header_shared;
pub mod table_index_out_of_range;
mod table_section_missing;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "tables",
    summary: "The tables behind indexed forms",
    walk: None,
    rules: &[
        (&table_base_invalid::RULE, &[Unit(table_base_invalid::check)]),
        (&table_base_missing::RULE, &[Unit(table_base_missing::check)]),
        (&table_encoding_mismatch::RULE, &[Unit(table_encoding_mismatch::check)]),
        (&table_format_mixed::RULE, &[Unit(table_format_mixed::check_unit), File(table_format_mixed::check_sets)]),
        (&table_header_invalid::RULE, &[Early(table_header_invalid::read_headers), File(table_header_invalid::check)]),
        (&table_header_shared::RULE, &[Unit(table_header_shared::check)]),
        (&table_index_out_of_range::RULE, &[Unit(table_index_out_of_range::check)]),
        (&table_section_missing::RULE, &[Unit(table_section_missing::check)]),
    ],
};
