use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "dies",
    summary: "The tree of DIEs, and their attributes",
    rules: &[],
};
