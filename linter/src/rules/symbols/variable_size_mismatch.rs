use super::static_variables::VariableFaults;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "variable-size-mismatch",
    severity: Severity::Warning,
    summary: "The size of a variable's type is not that of its symbol.",
    why: "A debugger shows the next variable's bytes as part of it, or leaves some of its own out.",
    details: "A symbol may be larger where the type ends in a flexible array or a union, and in a file that \
        LLVM's address sanitizers have padded. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.21 and §4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let faults = &context.analysis::<VariableFaults>().sizes;
    report.first_variable(faults, gimli::DW_AT_type, "not the symbol's size");
}
