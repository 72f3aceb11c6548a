use crate::rule::Group;

pub mod unread_companion;

pub static GROUP: Group = Group {
    name: "companions",
    summary: "Split DWARF, packages and supplementary files",
    rules: &[&unread_companion::RULE],
};
