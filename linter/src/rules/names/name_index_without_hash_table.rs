use opdwarf_dwarf::tables::name_index::NameIndex;

use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-without-hash-table",
    severity: Severity::Note,
    summary: "A name index has names, but no hash table.",
    why: "A consumer must scan every name for a lookup, or build a table of its own.",
    details: "The standard allows this. gdb 18 writes such indexes, and reads them whole.",
    reference: "DWARF 5 §6.1.1.4.5",
};

pub fn find(index: &NameIndex<'_>) -> Option<Fault> {
    let count = index.string_offsets.len();
    (count > 0 && index.buckets.is_empty()).then(|| {
        Fault::new(
            &RULE,
            index.start,
            format!("the name index has a name_count of {count}, but no buckets"),
        )
    })
}
