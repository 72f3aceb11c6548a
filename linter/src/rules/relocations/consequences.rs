//! The findings that may only follow from an address that is relocated wrongly.

use super::faults::RelocationFaults;
use crate::file_context::FileContext;
use crate::finding::Finding;
use crate::rule::{Group, Rule};

/// The groups all of whose rules compare addresses.
const GROUPS: [&str; 7] = [
    "aranges", "code", "ranges", "symbols", "tracers", "views", "vliw",
];

/// The rules of other groups that compare addresses.
const RULES: [&str; 13] = [
    "cfi-location-out-of-range",
    "fde-function-mismatch",
    "fde-outside-code",
    "fde-overlap",
    "frame-base-without-cfi",
    "function-lines-mismatch",
    "function-without-line-row",
    "line-row-outside-code",
    "line-rows-outside-unit",
    "line-sequences-overlap",
    "location-outside-function",
    "location-views-mismatch",
    "op-pointer-backwards",
];

pub fn rests_on_addresses(rule: &Rule) -> bool {
    RULES.contains(&rule.name) || GROUPS.contains(&rule.group().name)
}

/// Whether the user is told that an address is relocated wrongly. A rule that is off hides nothing.
pub fn has_cause(file: &FileContext<'_, '_>, findings: &[Finding]) -> bool {
    let is_shown = |finding: &Finding| {
        file.options
            .severity(finding.rule, finding.severity)
            .is_some()
    };
    let groups = Group::all()
        .iter()
        .filter(|group| group.name == "relocations");
    groups.flat_map(|group| group.rules()).any(|&rule| {
        let mut own = findings
            .iter()
            .filter(|finding| std::ptr::eq(finding.rule, rule));
        own.any(is_shown) && file.analysis::<RelocationFaults>().has_wrong_address(rule)
    })
}

#[test]
fn the_names_exist() {
    for name in RULES {
        assert!(Rule::named(name).is_some(), "{name}");
    }
    for name in GROUPS {
        let groups = Group::all();
        assert!(groups.iter().any(|group| group.name == name), "{name}");
    }
}
