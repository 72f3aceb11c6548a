use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "names",
    summary: "Name indexes and public names",
    rules: &[],
};
