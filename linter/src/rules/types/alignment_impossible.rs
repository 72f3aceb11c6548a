use gimli::constants::*;

use super::size_bounds::is_constant;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "alignment-impossible",
    severity: Severity::Warning,
    summary: "A `DW_AT_alignment` is not a power of two.",
    why: "gdb ignores it, and then passes such arguments wrongly when it calls a function.",
    details: "An alignment is not compared with sizes and offsets, since packing and typedefs let \
        them differ. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.24",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (values, mut faults) = (context.values(), FirstFault::default());
    let columns = values.columns(|name, _| name == DW_AT_alignment);
    for column in columns.filter(|column| is_constant(column.form)) {
        values.each_number(column, |id, alignment| {
            if !alignment.is_power_of_two() {
                faults.add(id, (id, alignment));
            }
        });
    }
    if let Some(((id, alignment), rest)) = faults.into_first() {
        let die = context.tree.node(id);
        let message = format!(
            "{} has the alignment {alignment}{rest}",
            context.mention(*die)
        );
        report.attribute(die, DW_AT_alignment, message, "not a power of two");
    }
}
