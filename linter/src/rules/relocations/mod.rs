use crate::check::Check::GroupWalk;
use crate::check::RuleGroup;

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

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "relocations",
    summary: "Relocations in objects and kernel modules",
    walk: Some(walk::report),
    rules: &[
        (&relocated_pair_mismatch::RULE, &[GroupWalk]),
        (&relocation_misplaced::RULE, &[GroupWalk]),
        (&relocation_missing::RULE, &[GroupWalk]),
        (&relocation_overwrites_value::RULE, &[GroupWalk]),
        (&relocation_symbol_undefined::RULE, &[GroupWalk]),
        (&relocation_table_repeated::RULE, &[GroupWalk]),
        (&relocation_wrong_section::RULE, &[GroupWalk]),
        (&relocation_wrong_type::RULE, &[GroupWalk]),
        (&unapplied_relocation::RULE, &[]),
    ],
};
