use gimli::SectionId;
use opdwarf_dwarf::container::Architecture;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "address-size-mismatch",
    severity: Severity::Note,
    summary: "A unit's address size does not suit the file's class.",
    why: "Tables that state no size of their own, such as `.debug_frame` before version 4, are \
        read with the file's.",
    details: "It is reported once for each size. A 32-bit file may have smaller addresses, as on AVR, \
        and on MIPS larger ones.",
    reference: "DWARF 5 §7.5.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (unit, size) = (context.unit, context.unit.address_size());
    let is_64 = context.units.file.header().address_size == 8;
    if is_64 != (size == 8) && (is_64 || context.units.architecture() != Architecture::Mips) {
        let message = format!(
            "the unit has addresses of {size} bytes, in a {}-bit ELF file",
            if is_64 { 64 } else { 32 }
        );
        report.at(unit.home, unit.header.start, message).caused_by(
            SectionId::DebugInfo,
            0,
            size.into(),
        );
    }
}
