use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks};

use crate::context::Context;
use crate::proposals::uses::{AttributeUse, UsingDie};
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::vliw::vliw_attribute_misused;

pub static RULE: Rule = Rule {
    name: "proposal-attribute-wrong-class",
    severity: Severity::Error,
    summary: "A proposal's attribute has a form of a class that it may not have.",
    why: "A reader that follows the proposal ignores the value, or misreads it.",
    details: "It needs `--proposal`, and compares the form with the attribute's `classes`. \
        `DW_FORM_indirect` counts as the form that it leads to. Before DWARF 4, a block can hold \
        an expression, and `DW_FORM_data4` or `DW_FORM_data8` an offset. An attribute with \
        `requires` is skipped in a unit whose own DIE lacks that attribute.",
    reference: "DWARF 5 §7.5.5, and the proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let Some(uses) = &context.uses else {
        return;
    };
    for &AttributeUse {
        site,
        declaration,
        name,
        form,
    } in &uses.attributes
    {
        let allowed = uses.vocabulary.classes(name.0).unwrap_or_default();
        if allowed.meets(
            uses.vocabulary
                .classes_of_form(form, context.unit.version()),
        ) || vliw_attribute_misused::reports(context, site.offset, name)
            || (name == DW_AT_VLIW_op_masks && has_malformed_masks(context, site))
        {
            continue;
        }
        let classes = allowed.words().join(" or ");
        let message = format!(
            "{} of the proposal `{}` has {}, which is not of class {classes}",
            context.names.attribute(name),
            declaration.proposal,
            context.names.form(form),
        );
        let label = format!("must be of class {classes}");
        report.die(site.offset, site.scope, message).underline(
            context.unit.die(site.offset),
            vec![name],
            label,
        );
    }
}

/// Whether `op-masks-malformed` already reports this DIE's masks.
fn has_malformed_masks(context: &Context<'_, '_>, site: UsingDie) -> bool {
    site.scope.is_some_and(|id| {
        let scope = &context.scopes.list[id];
        scope.offset == site.offset
            && !scope.discarded
            && matches!(scope.masks(), Masks::Malformed(_))
    })
}
