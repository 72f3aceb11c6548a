use opdwarf_dwarf::container::Layout;

use super::tables::{Frames, LiveFde};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "fde-outside-code",
    severity: Severity::Warning,
    summary: "An FDE starts or ends outside the file's code sections.",
    why: "gdb and libdw find FDEs by address, so the function that it was meant for may have no \
        rules, or another's.",
    details: "Each section gives one finding, with a count. Code that the linker dropped is \
        skipped, and so are FDEs in overlays, where code sections share their addresses, and \
        a file with no code sections. On Arm and MIPS, the bit of an address that selects the \
        instruction set is ignored.",
    reference: "DWARF 5 §6.4.1",
};

fn is_code(layout: &Layout, address: u64) -> bool {
    layout.is_overlaid(address)
        || layout
            .code_at(address)
            .is_some_and(|section| address < section.end())
}

/// Whether this rule reports the FDE.
pub fn is_outside(layout: &Layout, fde: &LiveFde) -> bool {
    let (first, last) = (fde.code.start, fde.code.end - 1);
    // Dropped code lies at 0 even where there is real code, and may be longer than that.
    first != 0
        && layout.code_sections().next().is_some()
        && !layout.is_overlaid(first)
        && !(is_code(layout, first) && is_code(layout, last) && layout.are_comparable(first, last))
}

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (frames, layout) = (file.analysis::<Frames>(), file.units.layout());
    for fdes in frames.fdes.chunk_by(|a, b| a.section == b.section) {
        let mut outside = fdes.iter().filter(|fde| is_outside(layout, fde));
        let Some(fde) = outside.next() else { continue };
        let mut predicate = match layout.code_at(fde.code.start) {
            Some(section) if is_code(layout, fde.code.start) => format!(
                "ends {:#x} bytes past the end of {}",
                fde.code.end - section.end(),
                section.name
            ),
            _ => "starts in no code section".to_owned(),
        };
        match outside.count() {
            0 => {}
            others => predicate += &format!(" ({} such FDEs in all)", others + 1),
        }
        let subject = fde.subject();
        subject.report(file, report, &predicate).show(
            fde.offset,
            subject.text(file),
            Some("not all code"),
        );
    }
}
