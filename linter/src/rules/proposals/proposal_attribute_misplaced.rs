use crate::context::Context;
use crate::proposals::uses::AttributeUse;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::vliw::vliw_attribute_misused;

pub static RULE: Rule = Rule {
    name: "proposal-attribute-misplaced",
    severity: Severity::Error,
    summary: "A proposal's attribute is on a tag that may not carry it.",
    why: "A reader that follows the proposal does not look for it there.",
    details: "It needs `--proposal`, and compares the DIE's tag with the attribute's `tags`. An \
        attribute with `requires` is skipped in a unit whose own DIE lacks that attribute.",
    reference: "DWARF 5 §2.2 and §7.1, and the proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let names = &context.names;
    for &AttributeUse {
        site,
        declaration,
        name,
        ..
    } in context.uses.iter().flat_map(|uses| &uses.attributes)
    {
        let allowed = &declaration.tags;
        if allowed.is_empty()
            || allowed.contains(&site.tag.0)
            || vliw_attribute_misused::reports(context, site.offset, name)
        {
            continue;
        }
        let message = format!(
            "{} of the proposal `{}` does not belong on {}",
            names.attribute(name),
            declaration.proposal,
            names.tag(site.tag)
        );
        let label = format!("belongs on {}", names.tags(allowed));
        report.die(site.offset, site.scope, message).underline(
            context.unit.die(site.offset),
            vec![name],
            label,
        );
    }
}
