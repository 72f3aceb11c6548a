use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "locations",
    summary: "Location lists and expressions",
    rules: &[],
};
