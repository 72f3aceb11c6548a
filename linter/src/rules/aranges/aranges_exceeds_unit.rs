use super::address_set::AddressSet;
use super::sets::{RangeSets, stated_code};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-exceeds-unit",
    severity: Severity::Warning,
    summary: "An address range set covers code that its unit's ranges do not.",
    why: "Where that code is another unit's, gdb and `llvm-symbolizer` can look in the wrong \
        unit and find no line.",
    details: "A tuple that lies wholly outside its unit, in code that no unit claims, is only \
        a note. Data is skipped, since clang lists it, and so is padding next to the unit's \
        own code. A set that also leaves out some of its unit's code is reported by \
        `aranges-omits-code` alone.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sets, layout) = (file.analysis::<RangeSets>(), file.units.layout());
    if sets.list.is_empty() || !sets.is_sound() {
        return;
    }
    let stated = file
        .summaries()
        .iter()
        .flatten()
        .filter_map(|summary| summary.code.as_ref());
    let all_units_code = AddressSet::new(stated.flatten().cloned());
    for set in &sets.list {
        let Some(unit_code) = set.unit.and_then(|unit| stated_code(file, unit)) else {
            continue;
        };
        if !set.omitted(&unit_code, layout).is_empty() {
            continue;
        }
        let tuples = || {
            set.tuples
                .iter()
                .filter(|tuple| tuple.is_surely_code(layout))
        };
        let listed = AddressSet::new(tuples().map(|tuple| tuple.range()));
        let mut extra = listed.iter().flat_map(|span| unit_code.gaps(span));
        let found = match extra.find_map(|gap| all_units_code.first_within(&gap)) {
            Some(taken) => Some((taken, "is another unit's code", Severity::Warning)),
            None => tuples()
                .find(|tuple| unit_code.first_within(&tuple.range()).is_none())
                .map(|tuple| (tuple.range(), "is in no unit's ranges", Severity::Note)),
        };
        if let Some((range, what, severity)) = found
            && let Some(tuple) = tuples().find(|tuple| tuple.range().contains(&range.start))
        {
            let (start, end) = (layout.display(range.start), layout.display(range.end));
            let message = format!("the address range set covers {start}..{end}, which {what}");
            let finding = set.report(report, tuple.offset, message).graded(severity);
            tuple.show(layout, finding, Some("outside its unit"));
        }
    }
}
