use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "references",
    summary: "References between DIEs",
    rules: &[],
};
