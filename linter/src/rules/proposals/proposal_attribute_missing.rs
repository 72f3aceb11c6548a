use gimli::DwAt;

use crate::context::Context;
use crate::proposals::attributes;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "proposal-attribute-missing",
    severity: Severity::Error,
    summary: "A DIE lacks an attribute that its tag or another of its attributes needs, by a proposal.",
    why: "A reader that follows the proposal cannot use the one without the other.",
    details: "It needs `--proposal`, and looks for each attribute in `needs`. One that the DIE inherits \
        from its abstract origin or its specification counts.",
    reference: "DWARF 5 §2.2 and §2.13.2, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let first_lacked = |die: Node<'_, 'a>, needs: &[u16]| {
        let lacked = needs
            .iter()
            .map(|&code| DwAt(code))
            .find(|&name| context.lacks(*die, name))?;
        Some(context.names.attribute(lacked))
    };
    for (&code, tag) in &context.file.vocabulary.declared().tags {
        for die in context.tree.with_tag(gimli::DwTag(code)) {
            if let Some(lacked) = first_lacked(die, &tag.needs) {
                let message = format!(
                    "{} lacks {lacked}, which the proposal `{}` requires of it",
                    context.mention(*die),
                    tag.proposal
                );
                report.node(die, message, format!("needs {lacked}"));
            }
        }
    }
    attributes::each_value(
        context,
        |declared| !declared.needs.is_empty(),
        |die, value, declared| {
            if let Some(lacked) = first_lacked(die, &declared.needs) {
                let subject = attributes::describe(context, value.name, declared);
                let message = format!(
                    "{subject} needs {lacked}, which {} lacks",
                    context.mention(*die)
                );
                report.attribute(die, value.name, message, format!("needs {lacked}"));
            }
        },
    );
}
