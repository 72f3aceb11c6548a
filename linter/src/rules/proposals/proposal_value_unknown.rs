use std::collections::HashSet;

use opdwarf_vocabulary::{Set, Vocabulary};

use crate::context::Context;
use crate::proposals::attributes;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::dies::value_reserved;

pub static RULE: Rule = Rule {
    name: "proposal-value-unknown",
    severity: Severity::Error,
    summary: "A proposal's attribute has a constant that is not in its enumeration.",
    why: "A reader that follows the proposal has no meaning for it.",
    details: "It needs `--proposal`. A value is valid if it has a name, or lies in the enumeration's range \
        for vendors. Each value of each attribute is reported once for a unit.",
    reference: "DWARF 5 §7.1, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (vocabulary, mut seen) = (context.file.vocabulary, HashSet::new());
    attributes::each_value(
        context,
        |declared| declared.enumeration.is_some(),
        |die, value, declared| {
            if let (Some(set), Some(number)) = (declared.enumeration, value.integer())
                && !u64::try_from(number)
                    .is_ok_and(|number| is_valid(vocabulary, set, number, context.unit.version()))
                && seen.insert((value.name, number))
            {
                let subject = attributes::describe(context, value.name, declared);
                let prefix = vocabulary.names(set).prefix;
                let message = format!("{subject} is {number}, which is no {prefix}* value");
                report.attribute(die, value.name, message, "unknown");
            }
        },
    );
}

fn is_valid(vocabulary: &Vocabulary, set: Set, number: u64, version: u16) -> bool {
    let has_name =
        u16::try_from(number).is_ok_and(|code| vocabulary.names(set).name(code).is_some());
    has_name
        || match set {
            Set::Enumeration(index) => {
                let for_vendors = &vocabulary.declared().vendor_values[index];
                for_vendors
                    .as_ref()
                    .is_some_and(|values| values.contains(&number))
            }
            Set::Values(attribute) => {
                value_reserved::is_allowed(gimli::DwAt(attribute), number, version) != Some(false)
            }
            _ => false,
        }
}
