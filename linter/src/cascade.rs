//! Drops the follow-on findings of a unit whose DIE tree is broken. No single rule can do this, since
//! it does not see the other rules' findings.

use crate::context::Context;
use crate::finding::Finding;
use crate::rule::Severity;
use crate::rules::{dies, units};

/// The groups of rules that check attribute values, and so report faults in bytes that were only
/// misread as DIEs.
const VALUE_GROUPS: [&str; 10] = [
    "types",
    "symbols",
    "units",
    "abbreviations",
    "dies",
    "references",
    "ranges",
    "locations",
    "strings",
    "tables",
];

/// If the unit is not one whole tree, decoding probably lost the DIE boundaries somewhere. This keeps
/// the finding about the broken tree and the first error in the DIEs, which is the cause or lies
/// nearest to it, and drops the other findings about values.
pub fn prune(context: &Context<'_, '_>, findings: &mut Vec<Finding>) {
    if context.tree.is_whole() {
        return;
    }
    let unit = context.unit;
    let place = |offset: usize| context.units.place(Some(unit.index), unit.home, offset);
    let (home, root) = (
        place(0).section,
        place(unit.root().section_offset()).offset as u64,
    );
    let damage = context
        .tree
        .damage
        .as_ref()
        .map(|damage| place(damage.offset).offset as u64);
    let reports_broken_tree = |finding: &Finding| match damage {
        Some(offset) => {
            std::ptr::eq(finding.rule, &units::unreadable_dwarf::RULE)
                && (finding.section != home || finding.offset == offset)
        }
        None => [
            &units::unit_has_second_root::RULE,
            &dies::children_unterminated::RULE,
        ]
        .into_iter()
        .any(|rule| std::ptr::eq(finding.rule, rule)),
    };
    let may_be_misread = |finding: &Finding| {
        VALUE_GROUPS.contains(&finding.rule.group().name())
            && !reports_broken_tree(finding)
            && !finding.section.starts_with(".debug_line")
    };
    let in_dies = findings.iter().enumerate().filter(|(_, finding)| {
        may_be_misread(finding)
            && finding.section == home
            && finding.offset >= root
            && finding.severity == Severity::Error
    });
    let first = in_dies
        .min_by_key(|(_, finding)| {
            (
                finding.offset,
                !std::ptr::eq(finding.rule, &dies::attribute_wrong_class::RULE),
            )
        })
        .map(|(index, _)| index);
    let mut indexes = 0..;
    findings.retain(|finding| indexes.next() == first || !may_be_misread(finding));
}
