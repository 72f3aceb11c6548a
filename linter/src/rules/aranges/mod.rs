use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "aranges",
    summary: "The address lookup table",
    rules: &[],
};
