use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "macros",
    summary: "Macro information",
    rules: &[],
};
