use crate::file_context::FileContext;
use crate::proposals::sections::DeclaredSections;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-section-malformed",
    severity: Severity::Error,
    summary: "A proposal's section has a table that does not decode, or an entry that leads nowhere.",
    why: "A reader that follows the proposal loses the entry, or the rest of the table.",
    details: "It needs `--proposal`. Each table must lie within the section, have the values that its \
        header's fields fix, and be filled exactly by entries of the declared kinds. A `ref_addr` must lead \
        to the start of a DIE, and a `strp` to a string. An `expression` must decode. Each table has at most one finding.",
    reference: "DWARF 5 §7.2.2 and §7.4, and the proposal",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    // Split files share the section with the program, which reports it.
    if !std::ptr::eq(file.units, file.program) {
        return;
    }
    let contents = file.analysis::<DeclaredSections>();
    for (declared, contents) in file.vocabulary.declared().sections.iter().zip(&contents.0) {
        for fault in &contents.faults {
            report
                .in_section(declared.name, fault.offset, fault.message.clone())
                .show(fault.offset, fault.bytes.clone(), Some("from here"));
        }
    }
}
