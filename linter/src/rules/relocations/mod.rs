use crate::rule::Group;

mod bare_sections;
mod checker;
pub mod consequences;
mod faults;
mod field_kind;
mod line_fields;
mod list_fields;
mod relocated_pair_mismatch;
mod relocation_misplaced;
mod relocation_missing;
mod relocation_overwrites_value;
mod relocation_symbol_undefined;
mod relocation_table_repeated;
mod relocation_wrong_section;
mod relocation_wrong_type;
mod table_fields;
pub mod unapplied_relocation;
mod unit_fields;
mod verdicts;
mod walk;

pub static GROUP: Group = Group {
    name: "relocations",
    summary: "Relocations in objects and kernel modules",
    walk: Some(walk::report),
    rules: &[
        &relocated_pair_mismatch::RULE,
        &relocation_misplaced::RULE,
        &relocation_missing::RULE,
        &relocation_overwrites_value::RULE,
        &relocation_symbol_undefined::RULE,
        &relocation_table_repeated::RULE,
        &relocation_wrong_section::RULE,
        &relocation_wrong_type::RULE,
        &unapplied_relocation::RULE,
    ],
};
