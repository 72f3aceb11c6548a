use super::sets::RangeSets;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, Faults};

pub static RULE: Rule = Rule {
    name: "aranges-malformed",
    severity: Severity::Error,
    summary: "A set in `.debug_aranges` does not decode.",
    why: "libdw 0.188 then finds no unit for its addresses, and gdb drops the whole table at a \
        bad header.",
    details: "The length must fit the section, the version must be 2, the address size must be \
        the unit's, and whole tuples must follow the padded header, the last of them zeros. \
        Segment selectors are legal, but gdb and LLVM reject them, so they are a warning and their \
        set is not checked. The standard gives the header's padding no value, so any is \
        accepted. The section may not hold only zeros.",
    reference: "DWARF 5 §6.1.2 and §7.21",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let mut faults = Faults::default();
    for set in &file.analysis::<RangeSets>().malformed {
        let message = format!("the address range set cannot be read: {}", set.cause);
        let fault = Fault::new(&RULE, set.offset, message).graded(set.severity);
        faults.add(
            gimli::SectionId::DebugAranges,
            set.offset,
            fault.of_unit(set.unit),
        );
    }
    faults.report(&RULE, file, report);
}
