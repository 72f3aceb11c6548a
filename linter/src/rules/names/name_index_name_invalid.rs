use std::collections::HashMap;

use super::name_table::IndexedName;
use crate::file_context::FileContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-name-invalid",
    severity: Severity::Error,
    summary: "A name in a name index has no string, has no entries, or is there twice.",
    why: "A lookup finds nothing by that row, since it ends at the first row that has the \
        name.",
    details: "The string must start and end in `.debug_str`.",
    reference: "DWARF 5 §6.1.1.2 and §6.1.1.4.6",
};

/// Repeats are reported only if `hashes_are_right`, since a wrong string offset causes both faults.
pub fn find(
    file: &FileContext<'_, '_>,
    names: &[IndexedName<'_>],
    hashes_are_right: bool,
    found: &mut Vec<Fault>,
) {
    let mut numbers = HashMap::with_capacity(names.len());
    for (name, number) in names.iter().zip(1usize..) {
        let string_offset = &name.string_offset;
        let fault = |what: String, label: &'static str| {
            Fault::new(
                &RULE,
                string_offset.place.start,
                format!("name {number} of the name index{what}"),
            )
            .showing(
                format!("name {number}: .debug_str+{:#x}", string_offset.value),
                label,
            )
        };
        let Some(text) = name.text else {
            let size = file.section(gimli::SectionId::DebugStr).len();
            let what = format!(
                " is at {:#x}, where the {size:#x} bytes of .debug_str hold no string",
                string_offset.value
            );
            found.push(fault(what, "no string"));
            continue;
        };
        let first = *numbers.entry(text).or_insert(number);
        if name.has_no_entries {
            found.push(
                fault(
                    format!(", `{}`, has no entries", name.shown()),
                    "no entries",
                )
                .about(text),
            );
        } else if first != number && hashes_are_right {
            found.push(
                fault(
                    format!(", `{}`, repeats name {first}", name.shown()),
                    "a repeat",
                )
                .about(text),
            );
        }
    }
}
