use gimli::Format;
use opdwarf_dwarf::tables::indexed::IndexedTableKind;

use crate::excerpt::hex;
use crate::file_context::FileContext;
use crate::indexed_tables::headers::TableHeaders;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-header-invalid",
    severity: Severity::Error,
    summary: "A header in `.debug_str_offsets`, `.debug_addr`, `.debug_rnglists` or \
        `.debug_loclists` is invalid.",
    why: "Consumers reject the table, and those that go from header to header lose the tables \
        after it too.",
    details: "The length must fit the section, and hold the header and whole entries, or all the \
        offsets that `offset_entry_count` promises. Each of those must lead into the table's own \
        lists. The version is 5, or 6 if a unit has that. The address size is one that \
        a unit has. The padding is 0. Zeros between tables are skipped, but a section may not hold \
        only zeros. Segment selectors are legal, but gdb and LLVM reject them, so they are a warning.\n\n\
        Only the first faulty header of a section is reported. Its cause may be the length of the \
        table before it, so indexes into either are not checked. The lists from \
        the faulty header on are skipped too. After a faulty header in `.debug_rnglists`, no DWARF 5 unit's ranges are \
        compared with `.debug_aranges`. GNU's tables of addresses and \
        string offsets have no headers. In a file with units from before DWARF 5, those two \
        sections are therefore checked only where a base points, by `table-base-invalid`.",
    reference: "DWARF 5 §7.26 to §7.29",
};

pub(super) fn read_headers(file: &FileContext<'_, '_>) {
    file.analysis::<TableHeaders>();
}

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let headers = file.analysis::<TableHeaders>();
    for kind in IndexedTableKind::ALL {
        let Some(fault) = &headers.get(kind).fault else {
            continue;
        };
        let (section, name) = (file.section(kind.section()), kind.section().name());
        let header = |start: usize| {
            hex(&section[start..section.len().min(start + kind.header_size(Format::Dwarf32))])
        };
        let message = format!("a table of {name} {}", fault.predicate);
        let finding = report
            .at(kind.section(), fault.start, message)
            .graded(fault.severity)
            .about(name);
        if let Some(previous) = fault.previous {
            finding.show(
                previous,
                format!("{} (the header before)", header(previous)),
                None,
            );
        }
        finding.show(fault.start, header(fault.start), Some("the faulty header"));
    }
}
