use gimli::constants::*;

use super::layouts::LayoutFaults;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "member-outside-type",
    severity: Severity::Warning,
    summary: "A member ends past the size of its structure, class or union.",
    why: "A debugger shows the bytes of the next object as that member, or refuses to print it.",
    details: "The member's offset, its type, an array's bound or the outer size is wrong. A member \
        whose size is not a constant must still start inside. C, C++, Rust, Go, Fortran and Ada are \
        checked. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §5.7.1 and §5.7.6",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let faults = context.analysis::<LayoutFaults>();
    if let Some((_, (outer, size, member))) = faults.outside.first() {
        let outer = context.tree.node(*outer);
        let message = format!(
            "{} has {size} bytes, and holds {}{}",
            context.mention(*outer),
            member.text(context),
            faults.outside.in_all("types")
        );
        report
            .attribute(
                outer,
                DW_AT_byte_size,
                message,
                "too small for the member below",
            )
            .mention(context.tree.node(member.die).die());
    }
}
