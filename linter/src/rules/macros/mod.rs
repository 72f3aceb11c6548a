use crate::rule::Group;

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

pub static GROUP: Group = Group {
    name: "macros",
    summary: "Macro information",
    walk: Some(walk::report),
    rules: &[
        &macro_file_invalid::RULE,
        &macro_files_unbalanced::RULE,
        &macro_import_cycle::RULE,
        &macro_import_invalid::RULE,
        &macro_import_unresolved::RULE,
        &macro_offset_invalid::RULE,
        &macro_string_invalid::RULE,
        &macro_strp_holds_index::RULE,
        &macro_text_malformed::RULE,
        &macro_unit_malformed::RULE,
        &macro_unit_unused::RULE,
    ],
};
