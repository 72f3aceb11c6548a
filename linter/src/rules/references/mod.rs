use crate::rule::Group;

pub mod call_origin_not_a_function;
pub mod import_not_a_unit;
pub mod kinds;
pub mod origin_wrong_tag;
pub mod reference_dangling;
pub mod reference_loop;
pub mod reference_wrong_tag;
pub mod specification_comes_later;
pub mod type_not_a_type;
pub mod type_signature_unresolved;

pub static GROUP: Group = Group {
    name: "references",
    summary: "References between DIEs",
    walk: None,
    rules: &[
        &call_origin_not_a_function::RULE,
        &import_not_a_unit::RULE,
        &origin_wrong_tag::RULE,
        &reference_dangling::RULE,
        &reference_loop::RULE,
        &reference_wrong_tag::RULE,
        &specification_comes_later::RULE,
        &type_not_a_type::RULE,
        &type_signature_unresolved::RULE,
    ],
};
