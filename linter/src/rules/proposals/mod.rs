use crate::check::Check::Unit;
use crate::check::RuleGroup;

pub mod proposal_attribute_misplaced;
pub mod proposal_attribute_wrong_class;
pub mod proposal_line_opcode_malformed;
pub mod proposal_operation_malformed;
pub mod proposal_tag_misplaced;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "proposals",
    summary: "Proposals given with `--proposal`",
    walk: None,
    rules: &[
        (&proposal_attribute_misplaced::RULE, &[Unit(proposal_attribute_misplaced::check)]),
        (&proposal_attribute_wrong_class::RULE, &[Unit(proposal_attribute_wrong_class::check)]),
        (&proposal_line_opcode_malformed::RULE, &[Unit(proposal_line_opcode_malformed::check)]),
        (&proposal_operation_malformed::RULE, &[Unit(proposal_operation_malformed::check)]),
        (&proposal_tag_misplaced::RULE, &[Unit(proposal_tag_misplaced::check)]),
    ],
};
