use gimli::constants::*;

use super::kinds;
use super::type_not_a_type::may_be_type;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "reference-wrong-tag",
    severity: Severity::Error,
    summary: "An attribute that must refer to one kind of DIE refers to another.",
    why: "Consumers drop the attribute, or read the wrong DIE as a discriminant, a class or `this`.",
    details: "`DW_AT_discr` refers to a member, `DW_AT_object_pointer` to a parameter, \
        `DW_AT_extension` to a namespace, `DW_AT_common_reference` to a common block and \
        `DW_AT_small` to a constant. The `DW_AT_containing_type` of a pointer to a member refers to \
        a type, a friend to a type or a function, and a namelist item to a data object. \
        A vendor's tag may stand for any of them. Types, origins, imported units and call \
        origins have their own rules.",
    reference: "DWARF 5 §3.2.2, §3.3.4, §4.3, §5.1.1.3, §5.7.5, §5.7.8, §5.7.10 and §5.14",
};

/// Tells whether a reference may lead to a DIE with this tag.
type TargetTest = fn(DwTag) -> bool;

/// The attribute that is checked on a DIE with this tag, and a test of its target's tag.
fn expectation(tag: DwTag) -> Option<(DwAt, TargetTest)> {
    Some(match tag {
        DW_TAG_variant_part => (DW_AT_discr, |target| target == DW_TAG_member),
        DW_TAG_subprogram => (DW_AT_object_pointer, |target| {
            target == DW_TAG_formal_parameter
        }),
        DW_TAG_namespace => (DW_AT_extension, |target| target == DW_TAG_namespace),
        DW_TAG_common_inclusion => (DW_AT_common_reference, |target| {
            target == DW_TAG_common_block
        }),
        DW_TAG_base_type => (DW_AT_small, |target| target == DW_TAG_constant),
        DW_TAG_ptr_to_member_type => (DW_AT_containing_type, may_be_type),
        DW_TAG_friend => (DW_AT_friend, |target| {
            target == DW_TAG_subprogram || may_be_type(target)
        }),
        DW_TAG_namelist_item => (DW_AT_namelist_item, |target| !may_be_type(target)),
        _ => return None,
    })
}

/// The attributes that `expectation` has.
const NAMES: [DwAt; 8] = [
    DW_AT_friend,
    DW_AT_namelist_item,
    DW_AT_discr,
    DW_AT_object_pointer,
    DW_AT_extension,
    DW_AT_common_reference,
    DW_AT_small,
    DW_AT_containing_type,
];

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    kinds::check(
        context,
        report,
        (&NAMES, |tag, name| {
            expectation(tag).is_some_and(|(checked, _)| name == checked)
        }),
        |tag, target| expectation(tag).is_some_and(|(_, is_right)| is_right(target)),
        |_| false,
        "another kind of DIE",
        |_, _| {},
    );
}
