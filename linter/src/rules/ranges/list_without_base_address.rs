use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::lists::{ListFlaw, Lists};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "list-without-base-address",
    severity: Severity::Error,
    summary: "A range or location list has an offset pair, and no base address for it.",
    why: "The base is undefined. Most consumers take 0, which is right only if the offsets are \
        really addresses.",
    details: "The base comes from an earlier entry of the list, or from the unit's `DW_AT_low_pc`. \
        There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.6.2, §2.17.3 and §3.1.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, mut baseless) = (context.analysis::<Lists>(), FirstFault::default());
    for list in &lists.lists {
        if let Some(ListFlaw::NoBaseAddress(offset)) = list.flaw {
            baseless.add(list.die, (list, offset));
        }
    }
    if let Some(((list, offset), rest)) = baseless.into_first() {
        let die = context.mention(*context.tree.node(list.die));
        list.report(context, report, offset, format!("the {} of {die} has offsets, and neither it nor the unit gives a base address{rest}", list.noun()));
    }
}
