use super::static_variables::VariableFaults;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "variable-address-mismatch",
    severity: Severity::Warning,
    summary: "A variable's address or thread-local offset is not that of its symbol, or lies in no section.",
    why: "A debugger shows other bytes as the variable's value.",
    details: "It covers locations that are one address, or one offset in thread-local storage. A static \
        variable is reported only where its address lies in another variable, since its name need not be \
        unique. What a linker leaves for a dropped variable is skipped. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.5.1.1, §2.5.1.3 and §4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let faults = &context.analysis::<VariableFaults>().addresses;
    report.first_variable(faults, gimli::DW_AT_location, "not where the variable is");
}
