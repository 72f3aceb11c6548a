use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-unreadable",
    severity: Severity::Error,
    summary: "An expression has a reserved opcode, or ends within an operation.",
    why: "Consumers cannot evaluate it, so the value or location is lost.",
    details: "All attributes that hold expressions are read, and their location lists. A vendor's \
        operation that dwlint does not know ends the check of its expression, since its size is \
        unknown.\n\n\
        Here and in the other rules on expressions, an attribute gets only its first fault.",
    reference: "DWARF 5 §2.5 and §7.7.1",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    expression.decoding_fault()
}
