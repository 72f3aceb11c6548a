use super::sets::RangeSets;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-ends-early",
    severity: Severity::Warning,
    summary: "A tuple of zeros, which ends an address range set, comes before the end that its \
        length gives.",
    why: "libdw 0.188 stops there and loses the addresses that follow, and LLVM's tools print \
        a warning for each.",
    details: "This breaks the standard, but a linker does it when it drops a function that is \
        empty, or whose length is relocated too, as on RISC-V. gdb, LLVM and libdw 0.194 read on, \
        and so does dwlint. Where no range follows that it could hide, it is a note.",
    reference: "DWARF 5 §6.1.2 and §7.21",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let layout = file.units.layout();
    for set in &file.analysis::<RangeSets>().list {
        let Some(position) = set.tuples.iter().position(|tuple| tuple.is_terminator()) else {
            continue;
        };
        let (early, later) = (&set.tuples[position], &set.tuples[position + 1..]);
        let mut hidden = later
            .iter()
            .filter(|tuple| !tuple.is_discarded && tuple.length > 0);
        let first = hidden.next();
        let message = format!(
            "tuple {} of {} in the address range set is a terminator, and hides {} of its ranges",
            position + 1,
            set.tuples.len() + 1,
            first.map_or(0, |_| 1 + hidden.count()),
        );
        let finding = set.report(report, early.offset, message);
        early.show(layout, finding, Some("ends the set"));
        match first {
            Some(first) => first.show(layout, finding, None),
            None => _ = finding.graded(Severity::Note),
        }
    }
}
