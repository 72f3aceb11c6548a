use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_dwarf::tables::abbreviations::Abbreviation;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "declaration-flag-missing",
    severity: Severity::Note,
    summary: "An external function has no code, and is marked neither as a declaration nor as inlined.",
    why: "It reads as a definition, so pahole and other tools that list a file's functions take it \
        for one.",
    details: "GCC 10 and 11 wrote declarations in this way (GCC bug 97060). Compilers also leave such a DIE for \
        a function that they optimised away. A function that is another DIE's origin is skipped. So is \
        a unit with no code, such as link-time optimisation makes.",
    reference: "DWARF 5 §2.13.1 and §3.3.8.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let code_or_origin = [
        DW_AT_low_pc,
        DW_AT_ranges,
        DW_AT_entry_pc,
        DW_AT_abstract_origin,
        DW_AT_specification,
    ];
    if !context.tree.is_whole()
        || context.tree.root().is_none_or(|root| {
            !root.has(DW_AT_low_pc) && !root.has(DW_AT_ranges) && !root.unit.is_split()
        })
    {
        return;
    }
    let mut origins = HashSet::new();
    context.values().each_suspect(
        |name, _| matches!(name, DW_AT_abstract_origin | DW_AT_specification),
        |column| matches!(column.tag, DW_TAG_subprogram | DW_TAG_inlined_subroutine),
        |die, value| {
            origins.extend(
                context
                    .follow(*die, value)
                    .entry()
                    .and_then(|origin| context.node(origin))
                    .map(|origin| origin.id),
            );
        },
    );
    let has_no_code_or_origin = |abbreviation: &Abbreviation| {
        abbreviation.tag == DW_TAG_subprogram
            && abbreviation
                .attributes
                .iter()
                .all(|spec| !code_or_origin.contains(&spec.name))
    };
    for die in context
        .tree
        .with_abbreviation(has_no_code_or_origin)
        .filter(|die| {
            !die.is_flagged(DW_AT_declaration)
                && die.is_flagged(DW_AT_external)
                && die.unsigned(DW_AT_inline).is_none_or(|code| code == 0)
                && !origins.contains(&die.id)
        })
    {
        report.node(
            die,
            format!(
                "{} has no code, and no DW_AT_declaration",
                context.mention(*die)
            ),
            "reads as a definition",
        );
    }
}
