use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "abbreviations",
    summary: "Abbreviation tables",
    rules: &[],
};
