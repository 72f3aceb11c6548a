use super::sets::RangeSets;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-empty-range",
    severity: Severity::Note,
    summary: "A tuple of an address range set has an address and the length 0.",
    why: "It takes space and covers nothing.",
    details: "The standard asks for a length that is not zero, but GCC writes one for a \
        function or section with no instructions, and consumers skip it. Dropped code is not \
        reported.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let layout = file.units.layout();
    for set in &file.analysis::<RangeSets>().list {
        let mut empty = set
            .tuples
            .iter()
            .filter(|tuple| tuple.length == 0 && tuple.address != 0 && !tuple.is_discarded);
        if let Some(tuple) = empty.next() {
            let mut message = format!(
                "the address range at {} is empty",
                layout.display(tuple.address)
            );
            if let more @ 1.. = empty.count() {
                message += &format!(" (and {more} more like it)");
            }
            tuple.show(
                layout,
                set.report(report, tuple.offset, message),
                Some("covers nothing"),
            );
        }
    }
}
