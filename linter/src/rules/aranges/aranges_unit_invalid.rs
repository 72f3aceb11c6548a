use super::sets::RangeSets;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-unit-invalid",
    severity: Severity::Error,
    summary: "An address range set has an offset at which no compilation unit starts.",
    why: "Its addresses lead a consumer to no unit, or into the middle of one.",
    details: "Nothing is reported while a unit is damaged, since the offsets of later units may \
        then be wrong.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let sets = file.analysis::<RangeSets>();
    if file.sound_summaries().is_none() {
        return;
    }
    let mut without_unit = sets.list.iter().filter(|set| set.unit.is_none());
    let Some(set) = without_unit.next() else {
        return;
    };
    let mut message = format!(
        "the address range set is for .debug_info+{:#x}, where no compilation unit starts",
        set.debug_info_offset
    );
    // One finding covers them all, since a unit whose size changed moves every later unit.
    if let more @ 1.. = without_unit.count() {
        message += &format!(" (and {more} more like it)");
    }
    set.show(
        set.report(report, set.offset, message),
        Some("no such unit"),
    );
}
