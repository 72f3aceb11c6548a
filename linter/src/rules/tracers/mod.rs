use crate::rule::Group;

pub mod inlined_into_itself;
pub mod param_in_lexical_block;
pub mod param_missing_location;

pub static GROUP: Group = Group {
    name: "tracers",
    summary: "What misleads a tracer",
    rules: &[
        &inlined_into_itself::RULE,
        &param_in_lexical_block::RULE,
        &param_missing_location::RULE,
    ],
};
