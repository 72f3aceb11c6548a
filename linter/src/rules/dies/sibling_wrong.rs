use gimli::constants::*;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::follow::is_local_reference;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::columns::Column;

pub static RULE: Rule = Rule {
    name: "sibling-wrong",
    severity: Severity::Error,
    summary: "`DW_AT_sibling` does not refer to the next sibling.",
    why: "gdb and libdw jump there to skip the children, and so miss DIEs or read garbage.",
    details: "On a last child it may refer to the null entry. There is one finding for a unit, with a \
        count, since one misplaced DIE spoils the attribute in all its ancestors.",
    reference: "DWARF 5 §2.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (start, mut wrong) = (context.unit.header.start as u64, FirstFault::default());
    let is_wrong = |id: u32, stated: u64| context.tree.node(id).after().0 as u64 != stated;
    let is_suspect = |column: &Column| {
        !is_local_reference(column.form) || context.values().any_number(column, is_wrong)
    };
    context.values().each_suspect(
        |name, _| name == DW_AT_sibling,
        is_suspect,
        |die, value| {
            let stated = match value.form {
                DW_FORM_ref_addr => value.number,
                form if is_local_reference(form) => value.number.wrapping_add(start),
                _ => return,
            };
            let real = start + die.after().0 as u64;
            if stated != real {
                // Of the DIEs that end at one offset, the innermost is nearest to the cause, so it sorts first.
                wrong.add((real, u32::MAX - die.id), (die, stated, real));
            }
        },
    );
    if context.tree.is_whole()
        && let Some(((die, stated, real), rest)) = wrong.into_first()
    {
        let message = format!(
            "DW_AT_sibling of {} is {stated:#x}, and its next sibling is at {real:#x}{rest}",
            context.mention(*die)
        );
        report.attribute(die, DW_AT_sibling, message, format!("should be {real:#x}"));
    }
}
