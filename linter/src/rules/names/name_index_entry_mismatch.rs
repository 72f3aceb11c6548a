use gimli::{DW_TAG_inlined_subroutine, DW_TAG_subprogram, UnitOffset};

use super::context::{IndexContext, IndexedUnit};
use super::die_names::DieNames;
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, lossy};

pub static RULE: Rule = Rule {
    name: "name-index-entry-mismatch",
    severity: Severity::Error,
    summary: "An entry of a name index leads to a DIE with another tag or name.",
    why: "A debugger that looks the name up gets the wrong thing, or rejects it.",
    details: "The name may be the DIE's name or linkage name, its own or its origin's or \
        specification's, with or without template arguments. An Objective-C method may have any. \
        Names are not compared in an index whose augmentation string is not LLVM's, since it may \
        have rules of its own, as gdb's has.\n\n\
        In a build with line tables only, LLVM indexes linkage names that it leaves off the DIEs. \
        So it is a note, once for each file, where a function or inlined copy has no linkage name \
        and the indexed name could be one: it is mangled, or the DIE has no name, or is not \
        external and has no line.",
    reference: "DWARF 5 §6.1.1.1 and §6.1.1.4.7",
};

pub fn find(
    context: &IndexContext<'_, '_>,
    indexed: &IndexedUnit<'_, '_>,
    names_are_sound: bool,
    found: &mut Vec<Fault>,
    notes_for_file: &mut Vec<Fault>,
) {
    let compares_names = names_are_sound && context.index.has_standard_names();
    for entry in indexed
        .entries
        .iter()
        .take_while(|_| !context.budget.is_spent())
    {
        let offset = indexed
            .die_offset(entry)
            .and_then(|offset| usize::try_from(offset).ok());
        let Some(die) = offset.and_then(|offset| indexed.tree.at(UnitOffset(offset))) else {
            continue;
        };
        let (name, at) = (&context.table.names[entry.name], die.die().section_offset());
        let what = if die.tag() != entry.tag {
            format!(
                "has the tag {}, but its DIE at {at:#x} is a {}",
                entry.tag,
                die.tag()
            )
        } else if compares_names {
            let names = DieNames::new(die.entry, indexed.units, context.budget);
            match names.name.or(names.linkage_name) {
                _ if names.may_be_indexed_as(name.bytes()) => continue,
                _ if [DW_TAG_subprogram, DW_TAG_inlined_subroutine].contains(&die.tag())
                    && names.may_omit_linkage_name(name.bytes()) =>
                {
                    let what = format!("leads to a DIE with no linkage name, at {at:#x}");
                    let fault = entry.fault(&RULE, name, &what, "not in the DIE");
                    notes_for_file.push(fault.graded(Severity::Note).of_unit(Some(indexed.listed)));
                    continue;
                }
                Some(other) => format!("leads to the DIE of `{}`, at {at:#x}", lossy(other)),
                None => format!("leads to a DIE with no name, at {at:#x}"),
            }
        } else {
            continue;
        };
        found.push(
            entry
                .fault(&RULE, name, &what, "another DIE")
                .of_unit(Some(indexed.listed)),
        );
    }
}
