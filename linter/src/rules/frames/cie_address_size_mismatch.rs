use opdwarf_dwarf::tables::frames::{Cie, FrameSection};

use super::faults::Fault;
use crate::file_context::{FileAnalysis, FileContext};
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-address-size-mismatch",
    severity: Severity::Warning,
    summary: "A CIE in `.debug_frame` states an address size that none of the file's units has.",
    why: "Consumers that take the size from the unit misread every FDE of the CIE.",
    details: "Only a CIE of version 4 states the size. A file without units is skipped.",
    reference: "DWARF 5 §6.4.1",
    checks: &[Check::File(super::tables::report)],
};

/// The distinct address sizes of the file's units, in order.
struct AddressSizes(Vec<u8>);

impl FileAnalysis for AddressSizes {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let headers = (0..file.units.count()).filter_map(|index| file.units.header(index).ok());
        let mut sizes: Vec<u8> = headers.map(|header| header.encoding.address_size).collect();
        sizes.sort_unstable();
        sizes.dedup();
        Self(sizes)
    }
}

pub fn judge(
    file: &FileContext<'_, '_>,
    section: &FrameSection<'_>,
    cie: &Cie<'_>,
) -> Option<Fault> {
    if section.is_eh_frame() || cie.address_size == section.address_size {
        return None;
    }
    let (size, sizes) = (cie.address_size, &file.analysis::<AddressSizes>().0);
    let unit_size = sizes.first()?;
    let predicate = format!("has the address size {size}, and the units have {unit_size}");
    (!sizes.contains(&size)).then(|| Fault::new(&RULE, predicate))
}
