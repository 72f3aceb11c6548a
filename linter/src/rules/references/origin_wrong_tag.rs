use gimli::constants::*;

use super::kinds;
use super::type_not_a_type::may_be_type;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "origin-wrong-tag",
    severity: Severity::Error,
    summary: "`DW_AT_abstract_origin` or `DW_AT_specification` refers to a DIE of another kind.",
    why: "The DIE takes its name and type from something that it is not.",
    details: "An inlined copy's origin is a subprogram. Variables, parameters, constants, imports and members \
        may stand for each other, and so may classes, structures and unions. \
        A type's origin may be a constant, as in Zig, where types are values.\n\n\
        For a lexical block this is a warning, since GCC gives one a function or an inlined copy \
        as its origin (GCC bug 87362). gdb then looks among that DIE's children for the block's \
        variables. If the block owns parameters, `param-in-lexical-block` reports it instead.",
    reference: "DWARF 5 §2.13.2 and §3.3.8.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let wanted = |tag: DwTag, name: DwAt| {
        tag < DW_TAG_lo_user
            && tag != DW_TAG_call_site
            && matches!(name, DW_AT_abstract_origin | DW_AT_specification)
    };
    let owns_parameters = |die: Node<'_, '_>| {
        die.tag() == DW_TAG_lexical_block
            && die
                .children()
                .any(|child| child.tag() == DW_TAG_formal_parameter)
    };
    let is_right = |tag: DwTag, target: DwTag| {
        kind(tag) == kind(target) || (target == DW_TAG_constant && may_be_type(tag))
    };
    kinds::check(
        context,
        report,
        (&[DW_AT_abstract_origin, DW_AT_specification], wanted),
        is_right,
        owns_parameters,
        "another kind of DIE",
        |finding, tag| {
            if tag == DW_TAG_lexical_block {
                finding.graded(Severity::Warning);
            }
        },
    );
}

/// One tag for each set of tags that may be each other's origin or specification.
fn kind(tag: DwTag) -> DwTag {
    match tag {
        DW_TAG_inlined_subroutine | DW_TAG_entry_point => DW_TAG_subprogram,
        DW_TAG_formal_parameter | DW_TAG_constant | DW_TAG_member | DW_TAG_imported_declaration => {
            DW_TAG_variable
        }
        DW_TAG_class_type | DW_TAG_union_type => DW_TAG_structure_type,
        DW_TAG_partial_unit => DW_TAG_compile_unit,
        _ => tag,
    }
}
