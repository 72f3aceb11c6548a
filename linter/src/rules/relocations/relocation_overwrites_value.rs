use gimli::SectionId;
use opdwarf_dwarf::container::raw::Relocated;

use super::checker::FieldChecker;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "relocation-overwrites-value",
    severity: Severity::Note,
    summary: "A field holds a value that its relocation, which has an addend of its own, \
        discards.",
    why: "The producer may have meant that value to be added.",
    details: "Each section gives one finding, with a count. A field that holds the addend or the \
        result is skipped, and so are SuperH and Xtensa, whose linkers do add the \
        field.",
    reference: "the ELF gABI, under Relocation",
};

pub fn find(checker: &mut FieldChecker<'_, '_>, id: SectionId, relocated: &Relocated) {
    for &(offset, value) in &relocated.overwritten {
        let message = || format!("a field holds {value:#x}, which its relocation discards");
        checker
            .faults
            .add(&RULE, (id, offset..offset + 4), id.name(), None, &message);
    }
}
