use crate::check::Check::{File, Graded, Unit};
use crate::check::RuleGroup;

pub mod faults;
mod function_lines_mismatch;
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
mod line_rows_outside_unit;
pub mod line_sequence_unterminated;
mod line_sequences_overlap;
pub mod line_table_unused;
pub mod line_version_newer_than_unit;
pub mod op_pointer_backwards;
pub mod starts;
pub mod stmt_list_invalid;
pub mod stmt_sequence_invalid;
mod table;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "lines",
    summary: "Line tables",
    walk: None,
    rules: &[
        (&function_lines_mismatch::RULE, &[Unit(function_lines_mismatch::check)]),
        (&function_without_line_row::RULE, &[Graded(function_without_line_row::check)]),
        (&line_address_size_mismatch::RULE, &[Unit(faults::report)]),
        (&line_default_is_stmt_odd::RULE, &[Unit(faults::report)]),
        (&line_directory_ignored::RULE, &[Unit(line_directory_ignored::check)]),
        (&line_directory_out_of_range::RULE, &[Unit(faults::report)]),
        (&line_entry_format_invalid::RULE, &[Unit(faults::report)]),
        (&line_file_out_of_range::RULE, &[Unit(faults::report)]),
        (&line_header_length_mismatch::RULE, &[Unit(faults::report)]),
        (&line_number_negative::RULE, &[Unit(faults::report)]),
        (&line_opcode_length_mismatch::RULE, &[Unit(faults::report)]),
        (&line_opcode_unknown::RULE, &[Unit(faults::report)]),
        (&line_operand_count_wrong::RULE, &[Unit(faults::report)]),
        (&line_path_out_of_bounds::RULE, &[Unit(faults::report)]),
        (&line_primary_file_mismatch::RULE, &[Unit(line_primary_file_mismatch::check)]),
        (&line_row_outside_code::RULE, &[Unit(line_row_outside_code::check)]),
        (&line_rows_outside_unit::RULE, &[Unit(line_rows_outside_unit::check)]),
        (&line_sequence_unterminated::RULE, &[Unit(faults::report)]),
        (&line_sequences_overlap::RULE, &[Unit(line_sequences_overlap::check)]),
        (&line_table_unused::RULE, &[File(line_table_unused::check)]),
        (&line_version_newer_than_unit::RULE, &[Unit(faults::report)]),
        (&op_pointer_backwards::RULE, &[Unit(op_pointer_backwards::check)]),
        (&stmt_list_invalid::RULE, &[Unit(stmt_list_invalid::check)]),
        (&stmt_sequence_invalid::RULE, &[Unit(stmt_sequence_invalid::check)]),
    ],
};
