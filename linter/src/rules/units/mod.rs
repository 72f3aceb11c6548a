use crate::rule::Group;

pub mod unreadable_dwarf;

pub static GROUP: Group = Group {
    name: "units",
    summary: "Sections and unit headers",
    rules: &[&unreadable_dwarf::RULE],
};
