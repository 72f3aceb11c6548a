use crate::context::Context;
use crate::proposals::uses::TagUse;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-tag-misplaced",
    severity: Severity::Error,
    summary: "A DIE with a proposal's tag has a parent that may not own it.",
    why: "A reader that follows the proposal skips the DIE there, with all of its children.",
    details: "It needs `--proposal`, and compares the tag of the DIE's direct parent with its own \
        tag's `parents`. A tag that lists parents cannot be a unit's own DIE.",
    reference: "DWARF 5 §2.3 and §7.1, and the proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let names = &context.names;
    for &TagUse {
        site,
        declaration,
        parent,
    } in context.uses.iter().flat_map(|uses| &uses.tags)
    {
        let allowed = &declaration.placement.tags;
        let place = match parent {
            _ if allowed.is_empty() => continue,
            Some(parent) if allowed.contains(&parent.0) => continue,
            Some(parent) => format!("under {}", names.tag(parent)),
            None => "at the top of a unit".to_owned(),
        };
        let message = format!(
            "{} of the proposal `{}` does not belong {place}",
            names.tag(site.tag),
            declaration.proposal
        );
        let label = format!("belongs under {}", names.tags(allowed));
        report.die(site.offset, site.scope, message).underline(
            context.unit.die(site.offset),
            &[],
            label,
        );
    }
}
