use crate::context::Context;
use crate::proposals::attributes;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-reference-wrong-tag",
    severity: Severity::Error,
    summary: "A proposal's attribute refers to a DIE whose tag it may not lead to.",
    why: "A reader that follows the proposal takes that DIE for something else.",
    details: "It needs `--proposal`, and compares the tag with the attribute's `targets`. A reference that \
        leads to no DIE is `reference-dangling`.",
    reference: "DWARF 5 §7.5.5, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    attributes::each_value(
        context,
        |declared| !declared.targets.is_empty(),
        |die, value, declared| {
            if let Some(target) = context.follow(*die, value).entry()
                && !declared.targets.contains(&target.tag().0)
            {
                let subject = attributes::describe(context, value.name, declared);
                let message = format!("{subject} refers to {}", context.mention(target));
                let label = format!("must lead to {}", context.names.tags(&declared.targets));
                report
                    .attribute(die, value.name, message, label)
                    .mention(target.die());
            }
        },
    );
}
