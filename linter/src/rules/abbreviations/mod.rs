use crate::check::Check::{File, Unit};
use crate::check::RuleGroup;

pub mod abbreviation_implausible;
pub mod abbreviation_table_spans_versions;
pub mod abbreviation_table_unterminated;
pub mod abbreviation_unused;
pub mod attribute_repeated;
pub mod code_reserved;
pub mod form_too_new;
pub mod indirect_form_nested;
pub mod table;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "abbreviations",
    summary: "Abbreviation tables",
    walk: None,
    rules: &[
        (&abbreviation_implausible::RULE, &[Unit(abbreviation_implausible::check)]),
        (&abbreviation_table_spans_versions::RULE, &[File(abbreviation_table_spans_versions::check)]),
        (&abbreviation_table_unterminated::RULE, &[File(abbreviation_table_unterminated::check)]),
        (&abbreviation_unused::RULE, &[File(abbreviation_unused::check)]),
        (&attribute_repeated::RULE, &[Unit(attribute_repeated::check), File(attribute_repeated::check_unused)]),
        (&code_reserved::RULE, &[Unit(code_reserved::check)]),
        (&form_too_new::RULE, &[Unit(form_too_new::check)]),
        (&indirect_form_nested::RULE, &[Unit(indirect_form_nested::check)]),
    ],
};
