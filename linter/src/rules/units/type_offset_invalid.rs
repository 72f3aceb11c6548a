use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::references::type_not_a_type::may_be_type;
use crate::targets::Target;

pub static RULE: Rule = Rule {
    name: "type-offset-invalid",
    severity: Severity::Error,
    summary: "A type unit's header does not lead to a type.",
    why: "Every reference by that unit's signature is lost.",
    details: "The header's `type_offset` must be the offset, in the unit, of the DIE of a type.",
    reference: "DWARF 5 §7.5.1.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(type_offset) = context.unit.header.type_offset else {
        return;
    };
    let there = match context.in_unit(type_offset.0 as u64) {
        Target::Nothing => "no DIE starts".to_owned(),
        Target::Die(entry) if !may_be_type(entry.tag()) => {
            format!("there is a {}", context.mention(entry))
        }
        _ => return,
    };
    report.at(
        context.unit.home,
        context.unit.header.start,
        format!(
            "the unit's type_offset is {:#x}, where {there}",
            type_offset.0
        ),
    );
}
