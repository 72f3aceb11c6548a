use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "attribute-missing",
    severity: Severity::Warning,
    summary: "A DIE lacks an attribute without which its tag says nothing.",
    why: "Consumers drop the DIE, or cannot show the values that depend on it.",
    details: "A base type needs its encoding and a size, and an enumerator its value. An inheritance \
        needs its type, a pointer to a member its class and its type, and an inlined \
        subroutine its origin or a name. An import, a friend, a namelist item \
        and a common inclusion each need the reference to their subject. A declaration is skipped, \
        and so is a DIE that takes attributes from another. It is reported once for each \
        abbreviation.",
    reference: "DWARF 5 §3.2, §3.3.4, §4.3, §5.1, §5.7, §5.9 and §5.14",
};

/// The attributes that leave the rest of a description to another DIE.
const DEFERRING: [DwAt; 4] = [
    DW_AT_abstract_origin,
    DW_AT_specification,
    DW_AT_signature,
    DW_AT_declaration,
];

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for die in context.tree.firsts() {
        let has_any = |names: &[DwAt]| names.iter().any(|&name| die.has(name));
        if let Some(names) = required(die.tag()).iter().find(|names| !has_any(names))
            && !has_any(&DEFERRING)
        {
            let message = format!("{} has no {}", context.mention(*die), names[0]);
            report.abbreviation(die, None, message, format!("needs {}", names[0]));
        }
    }
}

/// What a DIE with this tag must have. Any attribute of an inner list satisfies that list.
fn required(tag: DwTag) -> &'static [&'static [DwAt]] {
    match tag {
        DW_TAG_base_type => &[&[DW_AT_encoding], &[DW_AT_byte_size, DW_AT_bit_size]],
        DW_TAG_enumerator => &[&[DW_AT_const_value]],
        DW_TAG_inheritance => &[&[DW_AT_type]],
        DW_TAG_ptr_to_member_type => &[&[DW_AT_containing_type], &[DW_AT_type]],
        DW_TAG_inlined_subroutine => &[&[DW_AT_abstract_origin, DW_AT_name]],
        DW_TAG_imported_declaration | DW_TAG_imported_module | DW_TAG_imported_unit => {
            &[&[DW_AT_import]]
        }
        DW_TAG_friend => &[&[DW_AT_friend]],
        DW_TAG_namelist_item => &[&[DW_AT_namelist_item]],
        DW_TAG_common_inclusion => &[&[DW_AT_common_reference]],
        _ => &[],
    }
}
