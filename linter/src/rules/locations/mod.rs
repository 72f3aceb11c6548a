use crate::rule::Group;

pub mod constant_wider_than_address;
pub mod expression;
pub mod expression_branch_invalid;
pub mod expression_continues_past_end;
pub mod expression_operand_invalid;
pub mod expression_stack_underflow;
pub mod expression_type_mismatch;
pub mod expression_unreadable;
pub mod expressions;
pub mod frame_base_missing;
pub mod location_list_unreadable;
pub mod location_outside_function;
pub mod location_views_mismatch;
pub mod pieces_exceed_type;
pub mod register_unknown;
pub mod tls_offset_after_operator;

pub static GROUP: Group = Group {
    name: "locations",
    summary: "Location lists and expressions",
    walk: None,
    rules: &[
        &constant_wider_than_address::RULE,
        &expression_branch_invalid::RULE,
        &expression_continues_past_end::RULE,
        &expression_operand_invalid::RULE,
        &expression_stack_underflow::RULE,
        &expression_type_mismatch::RULE,
        &expression_unreadable::RULE,
        &frame_base_missing::RULE,
        &location_list_unreadable::RULE,
        &location_outside_function::RULE,
        &location_views_mismatch::RULE,
        &pieces_exceed_type::RULE,
        &register_unknown::RULE,
        &tls_offset_after_operator::RULE,
    ],
};
