use crate::check::Check::{Early, File, Unit};
use crate::check::RuleGroup;

mod cfa_offset_without_register;
mod cfi_entry_malformed;
mod cfi_entry_unaligned;
mod cfi_expression_invalid;
mod cfi_instruction_malformed;
mod cfi_location_out_of_range;
mod cfi_register_unknown;
mod cfi_state_not_remembered;
mod cie_address_size_mismatch;
mod cie_augmentation_unknown;
mod cie_instruction_misplaced;
mod cie_pointer_invalid;
mod cie_version_unknown;
mod eh_frame_hdr_mismatch;
mod expressions;
mod faults;
mod fde_function_mismatch;
mod fde_outside_code;
mod fde_overlap;
mod frame_base_without_cfi;
mod instructions;
pub mod tables;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "frames",
    summary: "Call frame information",
    walk: None,
    rules: &[
        (&cfa_offset_without_register::RULE, &[File(cfa_offset_without_register::check)]),
        (&cfi_entry_malformed::RULE, &[File(cfi_entry_malformed::check)]),
        (&cfi_entry_unaligned::RULE, &[File(cfi_entry_unaligned::check)]),
        (&cfi_expression_invalid::RULE, &[File(cfi_expression_invalid::check)]),
        (&cfi_instruction_malformed::RULE, &[File(cfi_instruction_malformed::check)]),
        (&cfi_location_out_of_range::RULE, &[File(cfi_location_out_of_range::check)]),
        (&cfi_register_unknown::RULE, &[File(cfi_register_unknown::check)]),
        (&cfi_state_not_remembered::RULE, &[File(cfi_state_not_remembered::check)]),
        (&cie_address_size_mismatch::RULE, &[File(cie_address_size_mismatch::check)]),
        (&cie_augmentation_unknown::RULE, &[File(cie_augmentation_unknown::check)]),
        (&cie_instruction_misplaced::RULE, &[File(cie_instruction_misplaced::check)]),
        (&cie_pointer_invalid::RULE, &[File(cie_pointer_invalid::check)]),
        (&cie_version_unknown::RULE, &[File(cie_version_unknown::check)]),
        (&eh_frame_hdr_mismatch::RULE, &[File(eh_frame_hdr_mismatch::check)]),
        (&fde_function_mismatch::RULE, &[Early(fde_function_mismatch::read_frames), Unit(fde_function_mismatch::check)]),
        (&fde_outside_code::RULE, &[File(fde_outside_code::check)]),
        (&fde_overlap::RULE, &[File(fde_overlap::check)]),
        (&frame_base_without_cfi::RULE, &[Unit(frame_base_without_cfi::collect), File(frame_base_without_cfi::check)]),
    ],
};
