use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "version-is-draft",
    severity: Severity::Note,
    summary: "A unit has version 6, which is still a draft.",
    why: "gdb, binutils and LLVM's own dumper refuse such a unit, and the format may still change.",
    details: "`clang -gdwarf-6` writes it. There is one finding for a file.",
    reference: "DWARF 6 draft §7.5.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    // The finding for a program covers its split files.
    if !std::ptr::eq(file.units, file.program) {
        return;
    }
    let mut drafts = (0..file.units.count()).filter(|&index| {
        (file.units.header(index)).is_ok_and(|header| header.encoding.version == 6)
    });
    if let Some(first) = drafts.next() {
        let message = match drafts.count() {
            0 => "the unit has version 6, which is a draft".to_owned(),
            more => format!("this unit and {more} more have version 6, which is a draft"),
        };
        let (section, start) = file.units.start(first);
        report.of_unit(Some(first), section, start, message);
    }
}
