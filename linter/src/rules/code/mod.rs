//! Rules that compare DWARF with the machine code.

mod address_inside_instruction;
mod call_site_without_call;
mod call_site_wrong_target;
mod call_sites;
mod call_value_clobbered;
mod callees;
mod cfa_wrong;
mod decoded_unit;
mod frames;
mod location_below_stack;
mod location_clobbered_by_call;
mod location_over_saved_register;
mod op_beyond_packet;
mod outlines;
mod program_code;
mod registers;
mod return_address_wrong;
mod row_inside_instruction;
mod saved_register_without_rule;
mod saved_register_wrong;
mod targets;
mod variables;

use crate::check::Check::{self, Alone, File, Unit};
use crate::check::RuleGroup;

pub static GROUP: RuleGroup = RuleGroup {
    name: "code",
    summary: "DWARF against the instructions that it describes",
    walk: None,
    rules: &[
        (
            &address_inside_instruction::RULE,
            &[Unit(address_inside_instruction::check)],
        ),
        (
            &call_site_without_call::RULE,
            &[Unit(call_site_without_call::check)],
        ),
        (
            &call_site_wrong_target::RULE,
            &[Unit(call_site_wrong_target::check)],
        ),
        (
            &call_value_clobbered::RULE,
            &[Unit(call_value_clobbered::check)],
        ),
        (&cfa_wrong::RULE, &[FOLLOW_FRAMES, File(cfa_wrong::check)]),
        (
            &location_below_stack::RULE,
            &[Unit(location_below_stack::check)],
        ),
        (
            &location_clobbered_by_call::RULE,
            &[Unit(location_clobbered_by_call::check)],
        ),
        (
            &location_over_saved_register::RULE,
            &[Unit(location_over_saved_register::check)],
        ),
        (&op_beyond_packet::RULE, &[Unit(op_beyond_packet::check)]),
        (
            &return_address_wrong::RULE,
            &[FOLLOW_FRAMES, File(return_address_wrong::check)],
        ),
        (
            &row_inside_instruction::RULE,
            &[Unit(row_inside_instruction::check)],
        ),
        (
            &saved_register_without_rule::RULE,
            &[FOLLOW_FRAMES, File(saved_register_without_rule::check)],
        ),
        (
            &saved_register_wrong::RULE,
            &[FOLLOW_FRAMES, File(saved_register_wrong::check)],
        ),
    ],
};

const FOLLOW_FRAMES: Check = Alone(frames::follow);
