use crate::rule::Group;

pub mod unapplied_relocation;

pub static GROUP: Group = Group {
    name: "relocations",
    summary: "Relocations in objects and kernel modules",
    rules: &[&unapplied_relocation::RULE],
};
