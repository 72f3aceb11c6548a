use gimli::SectionId;

use crate::file_context::FileContext;
use crate::overlapping_ranges::OverlappingRanges;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "code-not-covered",
    severity: Severity::Note,
    summary: "Functions of the symbol table lie in no unit's ranges.",
    why: "They have no lines and no variables, usually because one object was built without `-g`.",
    details: "There is one finding for a file, with a count. Start-up code and assembly are the usual \
        harmless causes. A file in which a unit has rows and states no ranges is skipped.",
    reference: "DWARF 5 §3.1.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if file.units.is_split() {
        return;
    }
    let Some(summaries) = file.sound_summaries() else {
        return;
    };
    let ranges = || {
        summaries
            .iter()
            .flat_map(|unit| unit.code.iter().flatten().cloned())
    };
    if summaries.iter().all(|unit| unit.code.is_none())
        || summaries
            .iter()
            .any(|unit| unit.code.is_none() && unit.has_rows)
    {
        return;
    }
    // A symbol may begin with padding that its unit leaves out.
    let covered = OverlappingRanges::new(ranges());
    let functions = file
        .units
        .symbols()
        .within(0..=u64::MAX)
        .iter()
        .filter(|symbol| symbol.size > 0 && symbol.section.is_code);
    let mut uncovered: Vec<_> = functions
        .filter(|symbol| !covered.overlaps(symbol.range()))
        .collect();
    uncovered.dedup_by_key(|symbol| symbol.address);
    if let Some(largest) = uncovered.iter().max_by_key(|symbol| symbol.size) {
        let bytes: u128 = uncovered.iter().map(|symbol| u128::from(symbol.size)).sum();
        let message = format!(
            "no unit covers {} of the functions ({bytes} bytes), of which the largest is `{}`",
            uncovered.len(),
            largest.name
        );
        report.at(SectionId::DebugInfo, 0, message);
    }
}
