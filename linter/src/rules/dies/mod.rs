use crate::rule::Group;

pub mod attribute_missing;
pub mod attribute_wrong_class;
pub mod attributes_conflict;
pub mod children_empty;
pub mod children_unterminated;
pub mod coordinates_incomplete;
pub mod declaration_flag_missing;
pub mod file_index_out_of_range;
pub mod linkage_name_mismatch;
pub mod name_garbled;
pub mod sibling_wrong;
pub mod tag_misplaced;
pub mod value_reserved;
pub mod variable_defined_twice;

pub static GROUP: Group = Group {
    name: "dies",
    summary: "The tree of DIEs, and their attributes",
    walk: None,
    rules: &[
        &attribute_missing::RULE,
        &attribute_wrong_class::RULE,
        &attributes_conflict::RULE,
        &children_empty::RULE,
        &children_unterminated::RULE,
        &coordinates_incomplete::RULE,
        &declaration_flag_missing::RULE,
        &file_index_out_of_range::RULE,
        &linkage_name_mismatch::RULE,
        &name_garbled::RULE,
        &sibling_wrong::RULE,
        &tag_misplaced::RULE,
        &value_reserved::RULE,
        &variable_defined_twice::RULE,
    ],
};
