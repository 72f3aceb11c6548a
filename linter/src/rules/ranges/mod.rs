use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "ranges",
    summary: "Address ranges, entries and call sites",
    rules: &[],
};
