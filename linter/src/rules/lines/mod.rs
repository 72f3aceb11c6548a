use crate::rule::Group;

pub mod faults;
pub mod function_without_line_row;
pub mod line_address_size_mismatch;
pub mod line_default_is_stmt_odd;
pub mod line_directory_ignored;
pub mod line_directory_out_of_range;
pub mod line_entry_format_invalid;
pub mod line_file_out_of_range;
pub mod line_header_length_mismatch;
pub mod line_number_negative;
pub mod line_opcode_length_mismatch;
pub mod line_opcode_unknown;
pub mod line_operand_count_wrong;
pub mod line_path_out_of_bounds;
pub mod line_primary_file_mismatch;
pub mod line_row_outside_code;
pub mod line_sequence_unterminated;
pub mod line_table_unused;
pub mod line_version_newer_than_unit;
pub mod op_pointer_backwards;
pub mod starts;
pub mod stmt_list_invalid;
pub mod stmt_sequence_invalid;
mod table;

pub static GROUP: Group = Group {
    name: "lines",
    summary: "Line tables",
    walk: None,
    rules: &[
        &function_without_line_row::RULE,
        &line_address_size_mismatch::RULE,
        &line_default_is_stmt_odd::RULE,
        &line_directory_ignored::RULE,
        &line_directory_out_of_range::RULE,
        &line_entry_format_invalid::RULE,
        &line_file_out_of_range::RULE,
        &line_header_length_mismatch::RULE,
        &line_number_negative::RULE,
        &line_opcode_length_mismatch::RULE,
        &line_opcode_unknown::RULE,
        &line_operand_count_wrong::RULE,
        &line_path_out_of_bounds::RULE,
        &line_primary_file_mismatch::RULE,
        &line_row_outside_code::RULE,
        &line_sequence_unterminated::RULE,
        &line_table_unused::RULE,
        &line_version_newer_than_unit::RULE,
        &op_pointer_backwards::RULE,
        &stmt_list_invalid::RULE,
        &stmt_sequence_invalid::RULE,
    ],
};
