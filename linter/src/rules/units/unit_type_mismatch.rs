use gimli::constants::*;

use super::unit_root_not_a_unit::is_unit;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::proposals::proposal_tag_misplaced::root_tags;

pub static RULE: Rule = Rule {
    name: "unit-type-mismatch",
    severity: Severity::Error,
    summary: "A unit's header and its first DIE disagree on what kind of unit it is.",
    why: "Some consumers go by the header and others by the tag, so they read different things.",
    details: "Before DWARF 5 the header has no type. `.debug_types` then holds type units, and \
        `.debug_info` the others, partial units included.",
    reference: "DWARF 5 §3.1 and §7.5.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(root) = context.tree.root().filter(|_| root_tags(context).is_none()) else {
        return;
    };

    let (unit, kind) = (context.unit, context.unit.header.unit_type);
    let expected = match kind {
        DW_UT_compile if unit.version() < 5 && root.tag() == DW_TAG_partial_unit => return,
        DW_UT_partial => DW_TAG_partial_unit,
        DW_UT_type | DW_UT_split_type => DW_TAG_type_unit,
        DW_UT_skeleton => DW_TAG_skeleton_unit,
        _ => DW_TAG_compile_unit,
    };
    if root.tag() != expected && is_unit(root.tag()) {
        let stated = match unit.version() {
            ..5 => format!(
                "a DWARF {} unit in {}",
                unit.version(),
                context.unit.home.name()
            ),
            _ => format!("a unit of type {kind}"),
        };
        report.node(
            root,
            format!("{stated} starts with {}", root.tag()),
            format!("should be {expected}"),
        );
    }
}
