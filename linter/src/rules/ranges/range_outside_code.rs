use gimli::constants::*;

use super::stated;
use crate::context::Context;
use crate::coverage::is_outside_code;
use crate::first_fault::FirstFault;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "range-outside-code",
    severity: Severity::Warning,
    summary: "An address range lies outside the file's executable sections.",
    why: "gdb and symbolizers attribute data, or another mapping's addresses, to that function.",
    details: "Both ends must lie in executable sections. What a linker leaves for dropped code is skipped, and so is a file with no executable section. A stale debug file, or a tool \
        that moved code and not its DWARF, spoils every range, so there is one finding for a \
        unit, with a count.",
    reference: "DWARF 5 §2.17",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, layout) = (context.analysis::<Lists>(), context.unit.layout());
    // In an object, ends in two sections are a fault of the relocations.
    let spans_two_sections = |begin: u64, end: u64| {
        !layout.are_comparable(begin, end)
            && layout.code_at(begin).and(layout.code_at(end)).is_some()
    };
    let is_outside = |begin: u64, end: u64| {
        begin < end && is_outside_code(context, &(begin..end)) && !spans_two_sections(begin, end)
    };
    let mut outside = FirstFault::default();
    for range in stated::faulty(context, &lists, |list| !list.has_locations(), is_outside) {
        // Where address 0 is code, a unit keeps the ranges of its dropped functions there.
        if (range.die.id, range.begin) != (0, 0) {
            outside.add(range.die.id, range);
        }
    }
    if let Some((range, rest)) = outside.into_first() {
        let place = match layout
            .code_at(range.begin)
            .filter(|section| range.begin < section.end())
        {
            Some(section) => format!("runs past the end of {}", section.name),
            None => "starts in no executable section".to_owned(),
        };
        range.report(
            context,
            report,
            format!("{} {place}{rest}", range.text(context)),
            DW_AT_low_pc,
        );
    }
}
