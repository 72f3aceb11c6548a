use opdwarf_vocabulary::Set;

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
        tag's `parents`. A tag that lists parents cannot be a unit's own DIE. In a unit whose type a \
        proposal declares, that DIE's tag is compared with the type's `tags`.",
    reference: "DWARF 5 §2.3 and §7.1, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    check_root(context, report);
    let names = &context.names;
    for &TagUse {
        site,
        declaration,
        parent,
    } in context.uses.iter().flat_map(|uses| &uses.tags)
    {
        let allowed = &declaration.parents;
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

/// The tags that the unit's own DIE may have, if a proposal declares the unit's type and lists them.
pub fn root_tags<'c>(context: &'c Context<'_, '_>) -> Option<&'c [u16]> {
    let (unit_type, _) = context.unit.header.declared_type?;
    let tags = context
        .file
        .vocabulary
        .declared()
        .unit_tags
        .get(&unit_type.0)?;
    (!tags.is_empty()).then_some(tags)
}

fn check_root<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) -> Option<()> {
    let (allowed, root) = (root_tags(context)?, context.tree.root()?);
    let (vocabulary, code) = (
        context.file.vocabulary,
        context.unit.header.declared_type?.0.0.into(),
    );
    if !allowed.contains(&root.tag().0) {
        let message = format!(
            "a unit of type {} of the proposal `{}` starts with {}",
            vocabulary.names(Set::UnitType).full_name(code),
            vocabulary
                .declared()
                .proposal_of_code(Set::UnitType, code)?,
            context.names.tag(root.tag())
        );
        report.node(
            root,
            message,
            format!("should be {}", context.names.tags(allowed)),
        );
    }
    Some(())
}
