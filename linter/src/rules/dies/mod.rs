use crate::check::Check::Unit;
use crate::check::RuleGroup;

pub mod attribute_missing;
pub mod attribute_wrong_class;
pub mod attributes_conflict;
pub mod children_empty;
pub mod children_unterminated;
pub mod coordinates_incomplete;
pub mod declaration_flag_missing;
pub mod file_index_out_of_range;
pub mod language_inconsistent;
pub mod language_version_invalid;
pub mod linkage_name_mismatch;
pub mod name_garbled;
pub mod sibling_wrong;
pub mod tag_misplaced;
pub mod value_reserved;
pub mod variable_defined_twice;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "dies",
    summary: "The tree of DIEs, and their attributes",
    walk: None,
    rules: &[
        (&attribute_missing::RULE, &[Unit(attribute_missing::check)]),
        (&attribute_wrong_class::RULE, &[Unit(attribute_wrong_class::check)]),
        (&attributes_conflict::RULE, &[Unit(attributes_conflict::check)]),
        (&children_empty::RULE, &[Unit(children_empty::check)]),
        (&children_unterminated::RULE, &[Unit(children_unterminated::check)]),
        (&coordinates_incomplete::RULE, &[Unit(coordinates_incomplete::check)]),
        (&declaration_flag_missing::RULE, &[Unit(declaration_flag_missing::check)]),
        (&file_index_out_of_range::RULE, &[Unit(file_index_out_of_range::check)]),
        (&language_inconsistent::RULE, &[Unit(language_inconsistent::check)]),
        (&language_version_invalid::RULE, &[Unit(language_version_invalid::check)]),
        (&linkage_name_mismatch::RULE, &[Unit(linkage_name_mismatch::check)]),
        (&name_garbled::RULE, &[Unit(name_garbled::check)]),
        (&sibling_wrong::RULE, &[Unit(sibling_wrong::check)]),
        (&tag_misplaced::RULE, &[Unit(tag_misplaced::check)]),
        (&value_reserved::RULE, &[Unit(value_reserved::check)]),
        (&variable_defined_twice::RULE, &[Unit(variable_defined_twice::check)]),
    ],
};
