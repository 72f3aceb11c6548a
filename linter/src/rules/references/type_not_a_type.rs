use gimli::constants::*;

use super::kinds;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "type-not-a-type",
    severity: Severity::Error,
    summary: "`DW_AT_type` refers to a DIE that is not a type.",
    why: "A debugger cannot print the value.",
    details: "A vendor's tag may be a type. Each target is reported once for a unit.",
    reference: "DWARF 5 §2.7",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    kinds::check(
        context,
        report,
        (&[DW_AT_type], |_, _| true),
        |_, target| may_be_type(target),
        |_| false,
        "not a type",
        |_, _| {},
    );
}

/// Whether the tag is that of a type (chapter 5), or is a vendor's and so could be.
pub fn may_be_type(tag: DwTag) -> bool {
    tag >= DW_TAG_lo_user
        || matches!(
            tag,
            DW_TAG_array_type
                | DW_TAG_atomic_type
                | DW_TAG_base_type
                | DW_TAG_class_type
                | DW_TAG_coarray_type
                | DW_TAG_const_type
                | DW_TAG_dynamic_type
                | DW_TAG_enumeration_type
                | DW_TAG_file_type
                | DW_TAG_generic_subrange
                | DW_TAG_immutable_type
                | DW_TAG_interface_type
                | DW_TAG_packed_type
                | DW_TAG_pointer_type
                | DW_TAG_ptr_to_member_type
                | DW_TAG_reference_type
                | DW_TAG_restrict_type
                | DW_TAG_rvalue_reference_type
                | DW_TAG_set_type
                | DW_TAG_shared_type
                | DW_TAG_string_type
                | DW_TAG_structure_type
                | DW_TAG_subrange_type
                | DW_TAG_subroutine_type
                | DW_TAG_template_alias
                | DW_TAG_template_type_parameter
                | DW_TAG_typedef
                | DW_TAG_union_type
                | DW_TAG_unspecified_type
                | DW_TAG_volatile_type
        )
}
