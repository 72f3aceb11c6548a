use std::cell::LazyCell;
use std::collections::HashSet;

use gimli::constants::*;

use crate::context::Context;
use crate::coverage::Coverage;
use crate::overlapping_ranges::OverlappingRanges;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::units::unit_root_not_a_unit::is_unit;

pub static RULE: Rule = Rule {
    name: "tag-misplaced",
    severity: Severity::Error,
    summary: "A DIE lies where its tag has no meaning.",
    why: "Consumers look for it only in its proper place, so it is lost.",
    details: "Only places that the standard fixes are checked. A unit's DIE has no parent. A call site \
        or an inlined copy lies somewhere in a subprogram, an entry point, or a module that has \
        initialization code. An enumerator is owned by an enumeration, a call site parameter by a \
        call site, a variant by a variant part, a namelist item by a namelist, and a generic \
        subrange by an array. An inheritance, a friend, an access declaration and a variant part \
        are owned by a class or structure, and a variant part may also be owned by a variant.\n\n\
        A vendor's tag may own anything. So may a partial unit, whose children belong wherever it \
        is imported. There is one finding for each tag in a unit.",
    reference: "DWARF 5 §3.1, §3.2, §3.3.8.2, §3.4, §4.3, §5.5, §5.7 and §5.9",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if !context.tree.is_whole() {
        return;
    }
    let (coverage, mut reported) = (context.analysis::<Coverage>(), HashSet::new());
    let other_code = LazyCell::new(|| other_code_owners(context));
    let is_checked = |tag: DwTag| is_call(tag) || owners(tag).is_some();
    for die in context
        .tree
        .first_siblings(|abbreviation| is_checked(abbreviation.tag))
    {
        let Some(parent) = die.parent().filter(|parent| parent.tag() < DW_TAG_lo_user) else {
            continue;
        };
        let is_misplaced = match owners(die.tag()) {
            Some([]) => true,
            Some(owners) => !owners.contains(&parent.tag()) && parent.tag() != DW_TAG_partial_unit,
            // Of several calls that lie in one another, only the outermost is reported.
            None => {
                !is_call(parent.tag())
                    && coverage.subprogram(die).is_none()
                    && !other_code.overlaps(die.offset.0 as u64..die.offset.0 as u64 + 1)
            }
        };
        if is_misplaced && reported.insert(die.tag()) {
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

/// Whether the tag describes a call, which must lie in some code.
fn is_call(tag: DwTag) -> bool {
    matches!(
        tag,
        DW_TAG_call_site | DW_TAG_GNU_call_site | DW_TAG_inlined_subroutine
    )
}

/// The offsets that are spanned by DIEs that can own code and are no subprograms.
fn other_code_owners(context: &Context<'_, '_>) -> OverlappingRanges {
    let owners = context
        .tree
        .with_abbreviation(|abbreviation| match abbreviation.tag {
            DW_TAG_entry_point | DW_TAG_partial_unit => true,
            // §3.2.1
            DW_TAG_module => abbreviation.has(DW_AT_low_pc) || abbreviation.has(DW_AT_ranges),
            tag => tag >= DW_TAG_lo_user && !is_call(tag) && owners(tag).is_none(),
        });
    OverlappingRanges::new(owners.map(|die| die.offset.0 as u64..die.after().0 as u64))
}

/// The tags that may own this one. None if the standard does not fix its place.
fn owners(tag: DwTag) -> Option<&'static [DwTag]> {
    const CLASSES_AND_VARIANT: &[DwTag] = &[
        DW_TAG_structure_type,
        DW_TAG_class_type,
        DW_TAG_interface_type,
        DW_TAG_union_type,
        DW_TAG_variant,
    ];
    Some(match tag {
        DW_TAG_enumerator => &[DW_TAG_enumeration_type],
        DW_TAG_call_site_parameter | DW_TAG_GNU_call_site_parameter => &[DW_TAG_call_site],
        DW_TAG_variant => &[DW_TAG_variant_part],
        DW_TAG_variant_part => CLASSES_AND_VARIANT,
        DW_TAG_inheritance | DW_TAG_friend | DW_TAG_access_declaration => &CLASSES_AND_VARIANT[..4],
        DW_TAG_namelist_item => &[DW_TAG_namelist],
        DW_TAG_generic_subrange => &[DW_TAG_array_type, DW_TAG_coarray_type],
        _ if is_unit(tag) => &[],
        _ => return None,
    })
}
