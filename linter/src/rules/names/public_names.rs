//! A set of public names as the rules get it, and how a finding shows its parts (DWARF 4 §6.1.1).

use opdwarf_dwarf::tables::public_names::{PublicName, PublicNameSet};

use crate::rule::Rule;
use crate::table_faults::{Fault, lossy};

/// A set's header, and its names up to the first terminator.
pub struct PublicSet<'a> {
    pub header: PublicNameSet<'a>,
    pub names: Vec<PublicName<'a>>,
}

impl PublicSet<'_> {
    /// A fault in the header. `what` is the predicate of "the set of public names".
    pub fn fault(&self, rule: &'static Rule, what: &str, label: &'static str) -> Fault {
        let header = &self.header;
        let (offset, length) = (header.debug_info_offset.value, header.debug_info_length);
        let text = format!("set with debug_info_offset {offset:#x}, debug_info_length {length:#x}");
        Fault::new(
            rule,
            header.start,
            format!("the set of public names {what}"),
        )
        .showing(text, label)
    }
}

/// A fault in one name. `what` is the predicate of "the public name NAME".
pub fn name_fault(
    name: &PublicName<'_>,
    rule: &'static Rule,
    what: &str,
    label: &'static str,
) -> Fault {
    let shown = lossy(name.name);
    Fault::new(
        rule,
        name.offset,
        format!("the public name `{shown}` {what}"),
    )
    .about(name.name)
    .showing(format!("{:#x} \"{shown}\"", name.die_offset), label)
}
