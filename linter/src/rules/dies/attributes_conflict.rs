use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "attributes-conflict",
    severity: Severity::Warning,
    summary: "A DIE has two attributes of which the standard allows only one.",
    why: "Consumers differ on which of the two counts.",
    details: "The pairs are the two kinds of macro information, an upper bound and a count, a stride \
        in bytes and one in bits, a member's location and its bit offset, and a discriminant's \
        value and list. A function that is a declaration or an abstract instance has no addresses. \
        It is reported once for each abbreviation. Conflicts among the addresses themselves are \
        reported as `pc-attributes-conflict`.",
    reference: "DWARF 5 §3.1.1, §3.3.3, §3.3.8.1, §5.5, §5.7.6, §5.7.10 and §5.13",
};

const EXCLUSIVE: [(DwAt, DwAt); 5] = [
    (DW_AT_macro_info, DW_AT_macros),
    (DW_AT_count, DW_AT_upper_bound),
    (DW_AT_bit_stride, DW_AT_byte_stride),
    (DW_AT_data_bit_offset, DW_AT_data_member_location),
    (DW_AT_discr_list, DW_AT_discr_value),
];

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for die in context.tree.firsts() {
        let has_both = |&(first, second): &(DwAt, DwAt)| die.has(first) && die.has(second);
        if let Some((first, second)) = EXCLUSIVE.into_iter().find(has_both) {
            let message = format!("{} has both {first} and {second}", context.mention(*die));
            report.abbreviation(die, Some(first), message, format!("excludes {second}"));
        }
    }
    for name in [DW_AT_declaration, DW_AT_inline] {
        let suspects = context.tree.with_abbreviation(|abbreviation| {
            abbreviation.tag == DW_TAG_subprogram
                && abbreviation.has(name)
                && (abbreviation.has(DW_AT_low_pc) || abbreviation.has(DW_AT_ranges))
        });
        let mut reported = None;
        for die in suspects {
            // A false flag and `DW_INL_not_inlined` are both 0.
            if reported != Some(die.abbreviation.code)
                && die.value(name).is_some_and(|value| value.number != 0)
            {
                reported = Some(die.abbreviation.code);
                let message = format!("{} has both {name} and addresses", context.mention(*die));
                report.abbreviation(die, Some(name), message, "says that it has no code");
            }
        }
    }
}
