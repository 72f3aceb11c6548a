//! Keeps one fault from giving many findings, where no single rule can know of the others.

use crate::context::Context;
use crate::finding::Finding;
use crate::rule::Severity;
use crate::rules::{dies, units};

/// The groups that judge any DIE's values, and so find faults in bytes that are no DIE at all.
const OF_VALUES: [&str; 8] = [
    "units",
    "abbreviations",
    "dies",
    "references",
    "ranges",
    "locations",
    "strings",
    "tables",
];

/// A unit that is not one whole tree was probably read out of step from some place on. Beside the
/// break, only the first finding in its DIEs is kept: that is the cause, or the nearest to it.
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
    let is_break = |finding: &Finding| match damage {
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
    let is_doubtful = |finding: &Finding| {
        OF_VALUES.contains(&finding.rule.group().name())
            && !is_break(finding)
            && !finding.section.starts_with(".debug_line")
    };
    let in_dies = findings.iter().enumerate().filter(|(_, it)| {
        is_doubtful(it) && it.section == home && it.offset >= root && it.severity == Severity::Error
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
    findings.retain(|finding| indexes.next() == first || !is_doubtful(finding));
}
