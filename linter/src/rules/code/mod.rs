//! Rules that compare DWARF with the machine code.

mod cfa_wrong;
mod frames;
mod return_address_wrong;
mod saved_register_without_rule;
mod saved_register_wrong;

use crate::check::Check::{self, Alone, File};
use crate::check::RuleGroup;

pub static GROUP: RuleGroup = RuleGroup {
    name: "code",
    summary: "DWARF against the instructions that it describes",
    walk: None,
    rules: &[
        (&cfa_wrong::RULE, &[FOLLOW_FRAMES, File(cfa_wrong::check)]),
        (
            &return_address_wrong::RULE,
            &[FOLLOW_FRAMES, File(return_address_wrong::check)],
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
