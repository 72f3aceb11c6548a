use crate::check::Check::Unit;
use crate::check::RuleGroup;

mod alignment_impossible;
mod constant_exceeds_type;
mod layouts;
mod member_outside_type;
mod members_overlap;
mod size_bounds;
mod type_size_mismatch;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "types",
    summary: "The sizes and layouts of types",
    walk: None,
    rules: &[
        (&alignment_impossible::RULE, &[Unit(alignment_impossible::check)]),
        (&constant_exceeds_type::RULE, &[Unit(constant_exceeds_type::check)]),
        (&member_outside_type::RULE, &[Unit(member_outside_type::check)]),
        (&members_overlap::RULE, &[Unit(members_overlap::check)]),
        (&type_size_mismatch::RULE, &[Unit(type_size_mismatch::check)]),
    ],
};
