use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_dwarf::tables::expression::OperationIter;

use super::context::{IndexContext, IndexedUnit};
use super::die_names::DieNames;
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, lossy};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "name-index-omits-die",
    severity: Severity::Warning,
    summary: "A name index has no entry for a DIE that the standard says it must have.",
    why: "LLDB trusts the index, and does not find that name.",
    details: "These are the definitions of types and namespaces, of functions, inlined copies \
        and labels that have an address, and of variables at a fixed or thread-local one. A \
        function needs its linkage name too. Where the one-definition rule may apply, as for a \
        type or an external name, an entry for any DIE of that name is enough. Dropped code is \
        skipped, and so is an index that has another fault, or whose augmentation string is \
        not LLVM's. So are the base types that LLVM makes up for `DW_OP_convert`, such as \
        `DW_ATE_signed_32`.",
    reference: "DWARF 5 §6.1.1.1 and §6.1.1.3",
};

/// The names of an index whose augmentation string announces no rules other than those of §6.1.1.1.
pub struct IndexedNames<'a>(HashSet<&'a [u8]>);

impl<'a> IndexedNames<'a> {
    pub fn new(context: &IndexContext<'_, 'a>) -> Option<Self> {
        let names = || {
            context
                .table
                .names
                .iter()
                .filter_map(|name| name.text)
                .collect()
        };
        context.index.has_standard_names().then(|| Self(names()))
    }

    pub fn find(
        &self,
        context: &IndexContext<'_, 'a>,
        indexed: &IndexedUnit<'_, 'a>,
        found: &mut Vec<Fault>,
    ) {
        let with_entry: HashSet<u64> = indexed
            .entries
            .iter()
            .filter_map(|entry| indexed.die_offset(entry))
            .collect();
        let dies = indexed.tree.all().filter(|&die| needs_entry(die));
        for die in dies.take_while(|_| !context.budget.is_spent()) {
            let names = DieNames::new(die.entry, indexed.units, context.budget);
            let Some(name) = names
                .name
                .filter(|name| !name.is_empty() && !names.has_encoded_name())
            else {
                continue;
            };
            if die.tag() == DW_TAG_base_type && name.starts_with(b"DW_ATE_") {
                continue;
            }
            let is_function = matches!(
                die.tag(),
                gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine
            );
            let is_unique = (is_function || die.tag() == DW_TAG_variable)
                && !names.is_external
                && !names.is_incomplete;
            let missing = if !self.0.contains(name)
                || (is_unique && !with_entry.contains(&(die.offset.0 as u64)))
            {
                Some(name)
            } else {
                names
                    .linkage_name
                    .filter(|name| is_function && !self.0.contains(name))
            };
            if let Some(name) = missing {
                let (tag, at) = (die.tag(), die.die().section_offset());
                let message = format!(
                    "the name index has no entry for `{}`, the {tag} at {at:#x}",
                    lossy(name)
                );
                found.push(
                    Fault::new(&RULE, context.index.start, message)
                        .about(name)
                        .of_unit(Some(indexed.listed)),
                );
            }
        }
    }
}

fn needs_entry(die: Node<'_, '_>) -> bool {
    let is_wanted = match die.tag() {
        DW_TAG_subprogram | DW_TAG_inlined_subroutine | DW_TAG_label => {
            let low_pc = die
                .value(DW_AT_low_pc)
                .and_then(|value| die.unit.address(value));
            [DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges, DW_AT_entry_pc]
                .iter()
                .any(|&name| die.has(name))
                && !low_pc.is_some_and(|address| die.unit.is_discarded(address))
        }
        DW_TAG_variable => is_static(die),
        DW_TAG_namespace
        | DW_TAG_base_type
        | DW_TAG_unspecified_type
        | DW_TAG_typedef
        | DW_TAG_structure_type
        | DW_TAG_class_type
        | DW_TAG_union_type
        | DW_TAG_interface_type
        | DW_TAG_enumeration_type
        | DW_TAG_array_type
        | DW_TAG_string_type
        | DW_TAG_set_type
        | DW_TAG_subrange_type
        | DW_TAG_file_type
        | DW_TAG_pointer_type
        | DW_TAG_reference_type
        | DW_TAG_ptr_to_member_type
        | DW_TAG_subroutine_type => true,
        _ => false,
    };
    is_wanted && !die.is_flagged(DW_AT_declaration)
}

/// Whether a variable lives at a fixed or thread-local address. One that only holds such an
/// address, or whose location varies, is local, and no producer lists it.
fn is_static(die: Node<'_, '_>) -> bool {
    let Some(value) = die
        .value(DW_AT_location)
        .filter(|value| value.expression().is_some())
    else {
        return false;
    };
    let place = value.offset..value.offset + value.bytes.len();
    let mut opcodes =
        OperationIter::new(die.unit.section(die.unit.home), place, die.unit.encoding())
            .map(|operation| operation.ok().map(|operation| operation.standard_opcode()));
    let Some(Some(first)) = opcodes.next() else {
        return false;
    };
    let is_address = matches!(first, DW_OP_addr | DW_OP_addrx);
    match (opcodes.next(), opcodes.next()) {
        (None, _) => is_address,
        (Some(Some(DW_OP_form_tls_address)), None) => {
            is_address || matches!(first, DW_OP_const4u | DW_OP_const8u | DW_OP_constx)
        }
        _ => false,
    }
}
