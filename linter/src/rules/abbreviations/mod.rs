use crate::rule::Group;

pub mod abbreviation_implausible;
pub mod abbreviation_table_spans_versions;
pub mod abbreviation_table_unterminated;
pub mod abbreviation_unused;
pub mod attribute_repeated;
pub mod code_reserved;
pub mod form_too_new;
pub mod indirect_form_nested;
pub mod table;

pub static GROUP: Group = Group {
    name: "abbreviations",
    summary: "Abbreviation tables",
    walk: None,
    rules: &[
        &abbreviation_implausible::RULE,
        &abbreviation_table_spans_versions::RULE,
        &abbreviation_table_unterminated::RULE,
        &abbreviation_unused::RULE,
        &attribute_repeated::RULE,
        &code_reserved::RULE,
        &form_too_new::RULE,
        &indirect_form_nested::RULE,
    ],
};
