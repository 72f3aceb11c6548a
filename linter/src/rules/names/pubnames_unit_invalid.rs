use opdwarf_dwarf::meaning::Units;

use super::public_names::PublicSet;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "pubnames-unit-invalid",
    severity: Severity::Error,
    summary: "A set of public names has an offset at which no unit starts, or a length that is \
        not its unit's.",
    why: "The set was made for another unit, or for this one before it was rewritten, so its \
        offsets lead astray.",
    details: "Its names are not checked. The length in the set of a skeleton unit is not \
        compared.",
    reference: "DWARF 4 §6.1.1 and §7.19",
};

pub fn find(units: &Units<'_>, set: &PublicSet<'_>, unit: Option<usize>) -> Option<Fault> {
    let Some(unit) = unit else {
        let what = format!(
            "is for .debug_info+{:#x}, where no unit starts",
            set.header.debug_info_offset.value
        );
        return Some(set.fault(&RULE, &what, "no such unit"));
    };
    let (stated, size) = (
        set.header.debug_info_length,
        units
            .header(unit)
            .ok()
            .map(|header| header.end - header.start)?,
    );
    (stated != size as u64 && !units.get(unit).ok()?.is_skeleton()).then(|| {
        let what = format!("gives its unit {stated:#x} bytes, but the unit has {size:#x}");
        set.fault(&RULE, &what, "another length")
    })
}
