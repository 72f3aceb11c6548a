use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-version-newer-than-unit",
    severity: Severity::Note,
    summary: "A unit from before DWARF 5 has a line table of version 5.",
    why: "A consumer for which the older version was chosen cannot read the table's header.",
    details: "The two versions are independent, so this is valid. It happens where the assembler \
        is not told the compiler's version. Other pairs of versions are not reported: their \
        headers differ by one field at most, and assemblers mix them routinely.",
    reference: "DWARF 5 §6.2.4 and §7.22",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let (header, version) = (table.header, table.unit.version);
    let offset = header.start + usize::from(header.encoding.format.initial_length_size());
    (header.encoding.version == 5 && version < 5).then(|| LineFault {
        offset,
        message: format!("the line table has version 5, but its unit has version {version}"),
        text: table.bytes(offset..offset + 2),
        label: "version",
    })
}
