use gimli::constants::*;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "name-garbled",
    severity: Severity::Note,
    summary: "A name is `(null)`, or holds a control character.",
    why: "The producer has probably printed a null or stale pointer, and nobody can look the \
        entity up by name.",
    details: "It covers `DW_AT_name` and the linkage names. There is one finding for a unit, with a \
        count.",
    reference: "DWARF 5 §2.15",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut garbled = FirstFault::default();
    context.values().each_value(
        |name, _| {
            matches!(
                name,
                DW_AT_name | DW_AT_linkage_name | DW_AT_MIPS_linkage_name
            )
        },
        |die, value| {
            let is_garbled =
                |text: &[u8]| text == b"(null)" || text.iter().any(u8::is_ascii_control);
            if die.string(value.name).is_some_and(is_garbled) {
                garbled.add(die.id, (die, value.name));
            }
        },
    );
    if let Some(((die, name), rest)) = garbled.into_first() {
        report.attribute(
            die,
            name,
            format!(
                "{name} of {} is not a name from a program{rest}",
                context.mention(*die)
            ),
            "garbled",
        );
    }
}
