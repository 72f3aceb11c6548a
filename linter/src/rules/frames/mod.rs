use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "frames",
    summary: "Call frame information",
    rules: &[],
};
