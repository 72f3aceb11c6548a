use crate::check::Check::{Early, Unit};
use crate::check::RuleGroup;

mod function_address_lost;
mod function_pointer_stale;
pub mod function_symbol_mismatch;
mod names;
mod static_variables;
mod variable_address_mismatch;
mod variable_size_mismatch;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "symbols",
    summary: "Functions and variables against the symbol table",
    walk: None,
    rules: &[
        (&function_address_lost::RULE, &[Unit(function_address_lost::check)]),
        (&function_pointer_stale::RULE, &[Unit(function_pointer_stale::check)]),
        (&function_symbol_mismatch::RULE, &[Early(function_symbol_mismatch::read_symbols), Unit(function_symbol_mismatch::check)]),
        (&variable_address_mismatch::RULE, &[Unit(variable_address_mismatch::check)]),
        (&variable_size_mismatch::RULE, &[Unit(variable_size_mismatch::check)]),
    ],
};
