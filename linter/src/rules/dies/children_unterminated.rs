use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "children-unterminated",
    severity: Severity::Error,
    summary: "A DIE's children do not end in a null entry.",
    why: "A consumer that looks for it reads on into the next unit's header.",
    details: "One finding covers all the DIEs that are open at the unit's end. The missing null entry \
        may belong to any earlier DIE, or the unit's length may be too small.",
    reference: "DWARF 5 §2.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if let Some(die) = context.tree.unclosed() {
        report.node(
            die,
            format!(
                "the unit ends among the children of {}",
                context.mention(*die)
            ),
            "never closed",
        );
    }
}
