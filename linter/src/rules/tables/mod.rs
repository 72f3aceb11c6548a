use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "tables",
    summary: "The tables behind indexed forms",
    rules: &[],
};
