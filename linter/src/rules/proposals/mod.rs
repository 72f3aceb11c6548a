use crate::check::Check::{File, Unit};
use crate::check::RuleGroup;

pub mod proposal_attribute_misplaced;
pub mod proposal_attribute_missing;
pub mod proposal_attribute_wrong_class;
pub mod proposal_attributes_conflict;
pub mod proposal_header_invalid;
pub mod proposal_line_content_invalid;
pub mod proposal_line_opcode_malformed;
pub mod proposal_offset_invalid;
pub mod proposal_operand_invalid;
pub mod proposal_operation_malformed;
pub mod proposal_reference_wrong_tag;
pub mod proposal_section_malformed;
pub mod proposal_tag_misplaced;
pub mod proposal_value_unknown;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "proposals",
    summary: "Proposals given with `--proposal`",
    walk: None,
    rules: &[
        (&proposal_attribute_misplaced::RULE, &[Unit(proposal_attribute_misplaced::check)]),
        (&proposal_attribute_missing::RULE, &[Unit(proposal_attribute_missing::check)]),
        (&proposal_attribute_wrong_class::RULE, &[Unit(proposal_attribute_wrong_class::check)]),
        (&proposal_attributes_conflict::RULE, &[Unit(proposal_attributes_conflict::check)]),
        (&proposal_header_invalid::RULE, &[Unit(proposal_header_invalid::check)]),
        (&proposal_line_content_invalid::RULE, &[Unit(proposal_line_content_invalid::check)]),
        (&proposal_line_opcode_malformed::RULE, &[Unit(proposal_line_opcode_malformed::check)]),
        (&proposal_offset_invalid::RULE, &[Unit(proposal_offset_invalid::check)]),
        (&proposal_operand_invalid::RULE, &[Unit(proposal_operand_invalid::check)]),
        (&proposal_operation_malformed::RULE, &[Unit(proposal_operation_malformed::check)]),
        (&proposal_reference_wrong_tag::RULE, &[Unit(proposal_reference_wrong_tag::check)]),
        (&proposal_section_malformed::RULE, &[File(proposal_section_malformed::check)]),
        (&proposal_tag_misplaced::RULE, &[Unit(proposal_tag_misplaced::check)]),
        (&proposal_value_unknown::RULE, &[Unit(proposal_value_unknown::check)]),
    ],
};
