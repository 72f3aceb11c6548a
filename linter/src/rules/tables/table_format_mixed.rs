use gimli::Format;
use gimli::SectionId::{self, DebugAranges, DebugLine, DebugMacro, DebugStrOffsets};
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::contributions;
use opdwarf_dwarf::tables::macros::MacroHeader;
use opdwarf_dwarf::tables::public_names::{self, PublicNameSet};

use crate::context::Context;
use crate::contributions::unit_at;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-format-mixed",
    severity: Severity::Warning,
    summary: "A unit has the 32-bit format and one of its tables the 64-bit format, or the reverse.",
    why: "The standard forbids it, and a consumer that takes the size of an offset from the unit \
        misreads the table.",
    details: "The tables are the line table, the macro unit, the set of address ranges and the \
        sets of public names. Each states its own format, so this is no error. Each section gives \
        one finding at most.\n\n\
        Two cases are only notes, since common tools write them. `gcc -gdwarf64` gets a 32-bit \
        line table from GNU as. llvm-dwp gives a 32-bit split unit 64-bit string offsets where \
        a package has more than 4 GiB of strings. `table-encoding-mismatch` covers the other \
        tables that forms index.",
    reference: "DWARF 5 §7.4",
};

fn message(section: SectionId, table: Format, unit: Format) -> String {
    let [table, unit] = [table, unit].map(|format| format.word_size() * 8);
    let name = section.name();
    format!(
        "the table in {name} has the {table}-bit format, but its unit has the {unit}-bit format"
    )
}

/// Checks the tables that the unit leads to.
pub(super) fn check_unit(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (unit, unit_format) = (context.unit, context.unit.encoding().format);
    let mut compare = |section: SectionId, offset: usize, format: Format, severity: Severity| {
        if format != unit_format {
            report
                .at(section, offset, message(section, format, unit_format))
                .graded(severity)
                .caused_by(section, 0, severity as u64)
                .about(section.name())
                .mention(unit.root());
        }
    };
    compare(
        DebugStrOffsets,
        0,
        unit.string_offsets_format(),
        Severity::Note,
    );
    // A split compilation unit has its skeleton's line table, which is checked with the skeleton.
    if unit.skeleton().is_none()
        && let Ok(Some(header)) = unit.line_header()
    {
        let severity = match header.encoding.format {
            Format::Dwarf32 => Severity::Note,
            Format::Dwarf64 => Severity::Warning,
        };
        compare(DebugLine, header.start, header.encoding.format, severity);
    }
    let macros = unit.section(DebugMacro);
    if !macros.is_empty()
        && let Some(root) = context.tree.root()
        && let Some(value) = root
            .value(gimli::DW_AT_macros)
            .or_else(|| root.value(gimli::DW_AT_GNU_macros))
        && let Some(offset) = value.section_offset(unit.encoding())
        && let Some(format) = MacroHeader::format_at(Cursor::at(macros, offset))
    {
        compare(DebugMacro, offset, format, Severity::Warning);
    }
}

/// Checks the tables that lead to their units.
pub(super) fn check_sets(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    for section in std::iter::once(DebugAranges).chain(public_names::SECTIONS) {
        let first_mixed = contributions(file.section(section))
            .flatten()
            .find_map(|set| {
                let unit_offset = match section {
                    DebugAranges => AddressRangeSet::read(set).ok()?.debug_info_offset,
                    _ => PublicNameSet::read(section, set).ok()?.debug_info_offset,
                };
                let unit = unit_at(file.units, unit_offset.value)?;
                let unit_format = file.units.header(unit).ok()?.encoding.format;
                (set.format != unit_format).then_some((set, unit, unit_format))
            });
        if let Some((set, unit, unit_format)) = first_mixed {
            let message = message(section, set.format, unit_format);
            report
                .of_unit(Some(unit), section, set.start, message)
                .about(section.name());
        }
    }
}
