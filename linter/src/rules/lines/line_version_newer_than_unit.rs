use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-version-newer-than-unit",
    severity: Severity::Note,
    summary: "A line table of version 5 or 6 belongs to a unit of an earlier version.",
    why: "A consumer for which the older version was chosen cannot read the table's header.",
    details: "The two versions are independent, so this is valid. It happens where the assembler \
        is not told the compiler's version. Other pairs of versions are not reported: their \
        headers differ by one field at most, and assemblers mix them routinely.",
    reference: "DWARF 5 §6.2.4 and §7.22",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let (header, version) = (table.header, table.unit.version);
    let stated = header.encoding.version;
    let offset = header.start + usize::from(header.encoding.format.initial_length_size());
    (stated >= 5 && version < stated).then(|| LineFault {
        offset,
        message: format!("the line table has version {stated}, but its unit has version {version}"),
        text: table.bytes(offset..offset + 2),
        label: "version",
    })
}
