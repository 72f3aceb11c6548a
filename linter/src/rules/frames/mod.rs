use crate::rule::Group;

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
mod cie_pointer_invalid;
mod cie_version_unknown;
mod expressions;
mod faults;
mod fde_outside_code;
mod fde_overlap;
mod frame_base_without_cfi;
mod instructions;
pub mod tables;

pub static GROUP: Group = Group {
    name: "frames",
    summary: "Call frame information",
    walk: None,
    rules: &[
        &cfa_offset_without_register::RULE,
        &cfi_entry_malformed::RULE,
        &cfi_entry_unaligned::RULE,
        &cfi_expression_invalid::RULE,
        &cfi_instruction_malformed::RULE,
        &cfi_location_out_of_range::RULE,
        &cfi_register_unknown::RULE,
        &cfi_state_not_remembered::RULE,
        &cie_address_size_mismatch::RULE,
        &cie_augmentation_unknown::RULE,
        &cie_pointer_invalid::RULE,
        &cie_version_unknown::RULE,
        &fde_outside_code::RULE,
        &fde_overlap::RULE,
        &frame_base_without_cfi::RULE,
    ],
};
