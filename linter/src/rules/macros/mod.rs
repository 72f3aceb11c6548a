use crate::check::Check::{GroupWalk, Unit};
use crate::check::RuleGroup;

mod context;
mod imports;
mod macro_file_invalid;
mod macro_files_unbalanced;
mod macro_import_cycle;
mod macro_import_invalid;
mod macro_import_unresolved;
mod macro_offset_invalid;
mod macro_string_invalid;
mod macro_strp_holds_index;
mod macro_text_malformed;
mod macro_unit_malformed;
mod macro_unit_unused;
mod section;
mod strings;
mod walk;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "macros",
    summary: "Macro information",
    walk: Some(walk::report),
    rules: &[
        (&macro_file_invalid::RULE, &[GroupWalk]),
        (&macro_files_unbalanced::RULE, &[GroupWalk]),
        (&macro_import_cycle::RULE, &[GroupWalk]),
        (&macro_import_invalid::RULE, &[GroupWalk]),
        (&macro_import_unresolved::RULE, &[GroupWalk]),
        (&macro_offset_invalid::RULE, &[Unit(macro_offset_invalid::check_without_section), GroupWalk]),
        (&macro_string_invalid::RULE, &[GroupWalk]),
        (&macro_strp_holds_index::RULE, &[GroupWalk]),
        (&macro_text_malformed::RULE, &[GroupWalk]),
        (&macro_unit_malformed::RULE, &[GroupWalk]),
        (&macro_unit_unused::RULE, &[GroupWalk]),
    ],
};
