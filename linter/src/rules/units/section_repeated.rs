use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "section-repeated",
    severity: Severity::Warning,
    summary: "A linked file has two debug sections of one name.",
    why: "libdw reads only the first, so what refers into the other is lost or misread.",
    details: "A `.zdebug` section counts as the `.debug` section of the same name. dwlint joins repeated \
        sections in order. An \
        object may repeat a section, as COMDAT groups do, since the linker joins them.",
    reference: "DWARF 5 §7.3",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    for (id, count) in file.units.repeated_sections() {
        report
            .at(
                id,
                0,
                format!("the file has {count} sections named {}", id.name()),
            )
            .about(id.name());
    }
}
