use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::lists::{List, ListFlaw, Lists};
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::units::unreadable_dwarf::absent;

pub static RULE: Rule = Rule {
    name: "location-list-unreadable",
    severity: Severity::Error,
    summary: "A location list does not decode.",
    why: "The variable cannot be read anywhere.",
    details: "It starts or ends outside its section, has an entry of unknown kind, or has an address \
        index past the unit's table. There is one finding for a unit, with a count.\n\n\
        The frame base of a function with no variables is never read, so there it is a note. NASM \
        writes one that leads nowhere.",
    reference: "DWARF 5 §2.6.2, §7.7.3 and §7.29",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, mut unreadable) = (context.analysis::<Lists>(), FirstFault::default());
    for list in lists.lists.iter().filter(|list| {
        list.flaw.is_some()
            && list.has_locations()
            && !context.is_discarded(context.tree.node(list.die))
    }) {
        if let Some(ListFlaw::Unreadable(offset, cause)) = &list.flaw {
            unreadable.add(
                (is_unused(context, list), list.start),
                (list, *offset, cause),
            );
        }
    }
    let Some(((list, offset, cause), rest)) = unreadable.into_first() else {
        return;
    };
    let (die, size) = (
        context.tree.node(list.die),
        context.unit.section(list.section).len(),
    );
    let message = format!(
        "the location list of {} cannot be read: {cause}{rest}",
        context.mention(*die)
    );
    let finding = match size {
        0 => report.at(list.section, 0, absent(list.section)),
        _ if offset >= size => {
            report.attribute(die, list.attribute, message, "outside the section")
        }
        _ => list.report(context, report, offset, message),
    };
    if is_unused(context, list) {
        finding
            .graded(Severity::Note)
            .caused_by(list.section, list.start, 1);
    }
}

/// Whether the list is the frame base of a function without children, which no consumer reads.
fn is_unused(context: &Context<'_, '_>, list: &List) -> bool {
    list.attribute == gimli::DW_AT_frame_base
        && context.tree.node(list.die).children().next().is_none()
}
