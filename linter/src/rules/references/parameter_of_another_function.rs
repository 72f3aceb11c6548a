use gimli::UnitOffset;
use gimli::constants::*;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::follow::is_local_reference;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "parameter-of-another-function",
    severity: Severity::Warning,
    summary: "A concrete instance has a parameter or a variable whose origin belongs to another function.",
    why: "One of the two origins is wrong, so a debugger shows the wrong function or the wrong parameter.",
    details: "Origins in other units are not compared. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §3.3.8.2 and §3.3.8.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (values, tree) = (context.values(), &context.tree);
    let origins_of = |tags: [DwTag; 2]| {
        let columns = values.columns(|name, _| name == DW_AT_abstract_origin);
        columns.filter(move |column| tags.contains(&column.tag) && is_local_reference(column.form))
    };
    // For each function's DIE, the offset of its origin. Its many copies share that origin.
    let mut origins = vec![0_u32; tree.len()];
    for column in origins_of([DW_TAG_subprogram, DW_TAG_inlined_subroutine]) {
        values.each_number(column, |id, origin| origins[id as usize] = origin as u32);
    }
    let (mut faults, mut known_sound) = (FirstFault::default(), [(0, 0); 512]);
    for column in origins_of([DW_TAG_formal_parameter, DW_TAG_variable]) {
        values.each_number(column, |id, own| {
            let function = tree
                .parent_id(id)
                .map_or(0, |parent| origins[parent as usize]);
            let slot = &mut known_sound[own as usize % 512];
            if function == 0 || *slot == (function, own) {
                return;
            }
            match foreign_owner(context, function, own) {
                Some(owner) if !context.is_discarded(tree.node(id)) => faults.add(id, (id, owner)),
                _ => *slot = (function, own),
            }
        });
    }
    if let Some(((id, owner), rest)) = faults.into_first() {
        let (die, owner) = (tree.node(id), tree.node(owner));
        let function = die
            .scope()
            .map_or_else(String::new, |scope| context.describe(scope));
        let message = format!(
            "{function} has {}, which belongs to {}{rest}",
            context.mention(*die),
            context.mention(*owner)
        );
        report
            .attribute(
                die,
                DW_AT_abstract_origin,
                message,
                "a child of the DIE below",
            )
            .mention(owner.die());
    }
}

/// The subprogram that owns the parameter at one offset, if it is not the function at the other.
fn foreign_owner(context: &Context<'_, '_>, function: u32, parameter: u64) -> Option<u32> {
    let at = |offset: u64| context.tree.at(UnitOffset(offset as usize));
    let parameter = at(parameter)
        .filter(|die| matches!(die.tag(), DW_TAG_formal_parameter | DW_TAG_variable))?;
    let owner = parameter
        .parent()
        .filter(|owner| owner.offset.0 != function as usize)?;
    let function = at(function.into())?;
    // Each may lead on to the one abstract instance or declaration.
    let root = |die| {
        context
            .with_origins(die)
            .last()
            .map(|root| root.die().key())
    };
    let are_subprograms = owner.tag() == DW_TAG_subprogram && function.tag() == DW_TAG_subprogram;
    (are_subprograms && root(*owner) != root(*function)).then_some(owner.id)
}
