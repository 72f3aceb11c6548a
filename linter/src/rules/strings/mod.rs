use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "strings",
    summary: "Strings",
    rules: &[],
};
