use crate::check::Check::Unit;
use crate::check::RuleGroup;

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

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "locations",
    summary: "Location lists and expressions",
    walk: None,
    rules: &[
        (&constant_wider_than_address::RULE, &[Unit(expressions::report)]),
        (&expression_branch_invalid::RULE, &[Unit(expressions::report)]),
        (&expression_continues_past_end::RULE, &[Unit(expressions::report)]),
        (&expression_operand_invalid::RULE, &[Unit(expressions::report)]),
        (&expression_stack_underflow::RULE, &[Unit(expressions::report)]),
        (&expression_type_mismatch::RULE, &[Unit(expressions::report)]),
        (&expression_unreadable::RULE, &[Unit(expressions::report)]),
        (&frame_base_missing::RULE, &[Unit(expressions::report)]),
        (&location_list_unreadable::RULE, &[Unit(location_list_unreadable::check)]),
        (&location_outside_function::RULE, &[Unit(location_outside_function::check)]),
        (&location_views_mismatch::RULE, &[Unit(location_views_mismatch::check)]),
        (&pieces_exceed_type::RULE, &[Unit(expressions::report)]),
        (&register_unknown::RULE, &[Unit(expressions::report)]),
        (&tls_offset_after_operator::RULE, &[Unit(expressions::report)]),
    ],
};
