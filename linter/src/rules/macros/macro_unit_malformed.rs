use gimli::DW_MACRO_lo_user;
use opdwarf_dwarf::tables::macros::{MacroDirective, MacroEntry};

use super::context::MacroContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-unit-malformed",
    severity: Severity::Error,
    summary: "A macro unit does not decode, or runs into the next one.",
    why: "A debugger loses the macros from there on, or takes another unit's for this one's.",
    details: "In `.debug_macro` the version must be 5, GNU's 4, or 6 for a unit of that version. Each opcode must be the \
        standard's, or be in the vendors' range and be described in the unit's table, by the forms \
        allowed there. A unit, and a list in `.debug_macinfo`, must end with a 0. \
        dwlint goes on at the next unit that \
        something refers to.",
    reference: "DWARF 5 §6.3.1 and §7.23, and DWARF 4 §6.3",
};

pub fn find(context: &mut MacroContext<'_, '_>) {
    for (position, unit) in context.section.units.iter().enumerate() {
        // Bytes that have no header and that nothing leads to are only unused.
        let is_a_unit = context.imports.reached_by[position].is_some()
            || unit
                .header
                .as_ref()
                .is_some_and(|header| header.format.is_some());
        if let Some((offset, cause)) = &unit.damage
            && is_a_unit
        {
            let message = format!(
                "the macro unit at {:#x} cannot be read: {cause}",
                context.base + unit.place.start
            );
            context.add(position, Fault::new(&RULE, *offset, message));
        } else if unit
            .header
            .as_ref()
            .is_some_and(|header| header.version == 6)
            && let Some(owner) = context.owner(position).filter(|owner| owner.version() < 6)
        {
            let message = format!(
                "the macro unit at {:#x} has version 6, but its compilation unit has version {}",
                context.base + unit.place.start,
                owner.version()
            );
            context.add(position, Fault::new(&RULE, unit.place.start, message));
        } else if let Some(entry) = context.section.entries(unit).find(has_reserved_opcode) {
            let message = format!(
                "opcode {:#x} is reserved for the standard; vendors' opcodes start at {:#x}",
                entry.opcode.0, DW_MACRO_lo_user.0
            );
            context.add(position, Fault::new(&RULE, entry.offset, message));
        }
    }
}

/// DWARF 5 §6.3.1 lets a header describe only the standard's opcodes and those in the vendors' range.
fn has_reserved_opcode(entry: &MacroEntry<'_>) -> bool {
    matches!(entry.directive, MacroDirective::Vendor) && entry.opcode < DW_MACRO_lo_user
}
