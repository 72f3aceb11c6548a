use crate::rule::Group;

pub mod proposal_attribute_misplaced;
pub mod proposal_attribute_wrong_class;
pub mod proposal_line_opcode_malformed;
pub mod proposal_operation_malformed;
pub mod proposal_tag_misplaced;

pub static GROUP: Group = Group {
    name: "proposals",
    summary: "Proposals given with `--proposal`",
    walk: None,
    rules: &[
        &proposal_attribute_misplaced::RULE,
        &proposal_attribute_wrong_class::RULE,
        &proposal_line_opcode_malformed::RULE,
        &proposal_operation_malformed::RULE,
        &proposal_tag_misplaced::RULE,
    ],
};
