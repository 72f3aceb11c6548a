use crate::rule::Group;

pub mod op_pointer_backwards;

pub static GROUP: Group = Group {
    name: "lines",
    summary: "Line tables",
    rules: &[&op_pointer_backwards::RULE],
};
