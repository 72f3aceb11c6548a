use gimli::SectionId;
use opdwarf_dwarf::container::raw::Relocated;

use super::checker::FieldChecker;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-table-repeated",
    severity: Severity::Warning,
    summary: "Two relocation sections of one type apply to the same debug section.",
    why: "GNU ld applies only the first, and lld refuses the object.",
    details: "dwlint applies both. A REL and a RELA section together are skipped, since MIPS \
        objects can have them. A table that uses a second symbol table is left to \
        `unapplied-relocation`.",
    reference: "the ELF gABI, under Relocation",
};

pub fn find(checker: &mut FieldChecker<'_, '_>, id: SectionId, relocated: &Relocated) {
    for &(start, tables) in &relocated.repeated {
        let message = || {
            let [first, second] = tables.map(|index| checker.names.section(index));
            format!("{} has relocations in both {first} and {second}", id.name())
        };
        checker
            .faults
            .add(&RULE, (id, start..start), id.name(), None, &message);
    }
}
