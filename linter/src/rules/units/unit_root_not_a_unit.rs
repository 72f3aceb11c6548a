use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::proposals::proposal_tag_misplaced::root_tags;

pub static RULE: Rule = Rule {
    name: "unit-root-not-a-unit",
    severity: Severity::Error,
    summary: "A unit's first DIE does not have a unit's tag.",
    why: "Consumers take the unit's name, ranges and line table from that DIE, and gdb refuses the \
        unit.",
    details: "The tag must be `DW_TAG_compile_unit`, `DW_TAG_partial_unit`, `DW_TAG_type_unit` or \
        `DW_TAG_skeleton_unit`.",
    reference: "DWARF 5 §3.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(root) = context.tree.root().filter(|_| root_tags(context).is_none()) else {
        return;
    };

    if !is_unit(root.tag()) {
        report.node(
            root,
            format!("the unit's first DIE is a {}", context.mention(*root)),
            "not a unit's tag",
        );
    }
}

/// Whether the tag is one that only a unit's first DIE has (§3.1).
pub fn is_unit(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_compile_unit | DW_TAG_partial_unit | DW_TAG_type_unit | DW_TAG_skeleton_unit
    )
}
