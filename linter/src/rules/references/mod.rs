use crate::check::Check::Unit;
use crate::check::RuleGroup;

mod call_origin_empty;
pub mod call_origin_not_a_function;
pub mod import_not_a_unit;
pub mod kinds;
pub mod origin_wrong_tag;
mod parameter_of_another_function;
pub mod reference_dangling;
pub mod reference_loop;
pub mod reference_wrong_tag;
pub mod specification_comes_later;
pub mod type_not_a_type;
pub mod type_signature_unresolved;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "references",
    summary: "References between DIEs",
    walk: None,
    rules: &[
        (&call_origin_empty::RULE, &[Unit(call_origin_empty::check)]),
        (&call_origin_not_a_function::RULE, &[Unit(call_origin_not_a_function::check)]),
        (&import_not_a_unit::RULE, &[Unit(import_not_a_unit::check)]),
        (&origin_wrong_tag::RULE, &[Unit(origin_wrong_tag::check)]),
        (&parameter_of_another_function::RULE, &[Unit(parameter_of_another_function::check)]),
        (&reference_dangling::RULE, &[Unit(reference_dangling::check)]),
        (&reference_loop::RULE, &[Unit(reference_loop::check)]),
        (&reference_wrong_tag::RULE, &[Unit(reference_wrong_tag::check)]),
        (&specification_comes_later::RULE, &[Unit(specification_comes_later::check)]),
        (&type_not_a_type::RULE, &[Unit(type_not_a_type::check)]),
        (&type_signature_unresolved::RULE, &[Unit(type_signature_unresolved::check)]),
    ],
};
