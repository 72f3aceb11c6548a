use gimli::SectionId;
use opdwarf_dwarf::tables::gdb_index;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "gdb-index-stale",
    severity: Severity::Warning,
    summary: "`.gdb_index` lists a unit that `.debug_info` does not have.",
    why: "gdb trusts the index, and then reads DIEs from the wrong place or gives up on the file.",
    details: "The offset and the length of each listed unit are compared. The usual cause is a tool that \
        rewrote the DWARF and kept the index. The index's names and addresses are not checked.",
    reference: "gdb's manual, \".gdb_index section format\"",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let units = file.units;
    let Ok(Some(section)) = units.file.relocated_section(".gdb_index") else {
        return;
    };
    if section.is_empty() || units.is_split() || file.sound_summaries().is_none() {
        return;
    }
    let Ok(listed) = gdb_index::compile_units(&section) else {
        report.at(
            SectionId::DebugInfo,
            0,
            "the list of units in .gdb_index is cut short".to_owned(),
        );
        return;
    };
    let length_at = |offset: u64| {
        let index = units.index_at(offset.try_into().ok()?)?;
        let header = units.header(index).ok()?;
        (header.start as u64 == offset).then(|| (header.end - header.start) as u64)
    };
    if let Some(stale) = listed
        .iter()
        .find(|unit| length_at(unit.offset.value) != Some(unit.length.value))
    {
        let truth = match length_at(stale.offset.value) {
            Some(length) => format!("the unit there has {length:#x}"),
            None => "none starts there".to_owned(),
        };
        let message = format!(
            ".gdb_index lists a unit of {:#x} bytes at {:#x}, and {truth}",
            stale.length.value, stale.offset.value
        );
        report.at(SectionId::DebugInfo, 0, message);
    }
}
