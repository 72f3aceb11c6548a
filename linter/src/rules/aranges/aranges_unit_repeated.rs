use super::sets::RangeSets;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-unit-repeated",
    severity: Severity::Warning,
    summary: "Two address range sets are for the same unit.",
    why: "gdb then ignores all of `.debug_aranges`.",
    details: "The usual cause is a `debug_info_offset` without a relocation, which makes every \
        set name the first unit.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let sets = file.analysis::<RangeSets>();
    for positions in &sets.by_unit {
        if let [first, second, ..] = positions[..] {
            let (first, second) = (&sets.list[first], &sets.list[second]);
            let message = format!(
                "{} address range sets are for the unit at .debug_info+{:#x}",
                positions.len(),
                first.debug_info_offset
            );
            let finding = second.report(report, second.offset, message);
            first.show(finding, None);
            second.show(finding, Some("the same unit"));
        }
    }
}
