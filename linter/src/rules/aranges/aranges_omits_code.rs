use super::sets::{RangeSets, stated_code};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-omits-code",
    severity: Severity::Warning,
    summary: "A unit's ranges cover code that its address range set does not.",
    why: "gdb, `llvm-symbolizer` and libdw 0.188 trust the set, and find no line at those \
        addresses.",
    details: "Dropped code is skipped, and so is what lies in no code section. Tuples \
        after an early terminator count, since `aranges-ends-early` reports that.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sets, layout) = (file.analysis::<RangeSets>(), file.units.layout());
    if !sets.is_sound() {
        return;
    }
    for set in &sets.list {
        let Some(code) = set.unit.and_then(|unit| stated_code(file, unit)) else {
            continue;
        };
        let gaps = set.omitted(&code, layout);
        if let Some(first) = gaps.first() {
            let message = format!(
                "the address range set leaves out {:#x} bytes of its unit's code, first {}..{}",
                gaps.iter().map(|gap| gap.end - gap.start).sum::<u64>(),
                layout.display(first.start),
                layout.display(first.end)
            );
            let finding = set.report(report, set.offset, message);
            set.show(finding, Some("covers too little"));
            let before = set
                .tuples
                .iter()
                .filter(|tuple| tuple.length > 0 && tuple.range().end == first.start);
            before
                .take(1)
                .for_each(|tuple| tuple.show(layout, finding, None));
        }
    }
}
