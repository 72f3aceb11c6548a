use std::collections::HashSet;

use gimli::constants::*;

use crate::context::Context;
use crate::coverage::Coverage;
use crate::report::Report;
use crate::rule::{Check, Rule, Severity};
use crate::rules::units::unit_root_not_a_unit::is_unit;

pub static RULE: Rule = Rule {
    name: "tag-misplaced",
    severity: Severity::Error,
    summary: "A DIE lies where its tag has no meaning.",
    why: "Consumers look for it only in its proper place, so it is lost.",
    details: "Only places that the standard fixes are checked. A unit's DIE has no parent. A call site \
        or an inlined copy lies somewhere in a subprogram. An enumerator is owned by an \
        enumeration, a call site parameter by a call site, a variant by a variant part, and an \
        inheritance by a class or structure. A vendor's tag may own anything. There is one \
        finding for each tag in a unit.",
    reference: "DWARF 5 §3.1, §3.3.8.2, §3.4, §5.7 and §5.9",
    checks: &[Check::Unit(check)],
};

fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (coverage, mut seen) = (context.analysis::<Coverage>(), HashSet::new());
    let needs_function = |tag: DwTag| {
        matches!(
            tag,
            DW_TAG_call_site | DW_TAG_GNU_call_site | DW_TAG_inlined_subroutine
        )
    };
    let is_checked = |tag: DwTag| needs_function(tag) || owners(tag).is_some();
    for die in context
        .tree
        .with_abbreviation(|abbreviation| is_checked(abbreviation.tag))
        .filter(|_| context.tree.is_whole())
    {
        let Some(parent) = die.parent().filter(|parent| parent.tag() < DW_TAG_lo_user) else {
            continue;
        };
        let is_misplaced = match owners(die.tag()) {
            Some(owners) => !owners.contains(&parent.tag()),
            // Only the outermost.
            None => {
                !needs_function(parent.tag())
                    && parent.tag() != DW_TAG_entry_point
                    && coverage.subprogram(die).is_none()
            }
        };
        if is_misplaced && seen.insert(die.tag()) {
            let place = match owners(die.tag()) {
                Some(_) => format!("is a child of {}", context.mention(*parent)),
                None => "lies in no subprogram".to_owned(),
            };
            let message = format!("{} {place}", context.mention(*die));
            report
                .die(die.offset, die.scope(), message)
                .mention(parent.die())
                .underline(die.die(), &[], "does not belong in the DIE above");
        }
    }
}

fn owners(tag: DwTag) -> Option<&'static [DwTag]> {
    Some(match tag {
        DW_TAG_enumerator => &[DW_TAG_enumeration_type],
        DW_TAG_call_site_parameter | DW_TAG_GNU_call_site_parameter => &[DW_TAG_call_site],
        DW_TAG_variant => &[DW_TAG_variant_part],
        DW_TAG_inheritance => &[
            DW_TAG_structure_type,
            DW_TAG_class_type,
            DW_TAG_interface_type,
            DW_TAG_union_type,
        ],
        _ if is_unit(tag) => &[],
        _ => return None,
    })
}
