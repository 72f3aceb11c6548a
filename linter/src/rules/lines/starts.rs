//! Where the tables of `.debug_line` lie, found from their lengths alone.

use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::contributions::Contribution;
use opdwarf_dwarf::tables::unit_header::VERSIONS;

use crate::context::Context;
use crate::file_context::{FileAnalysis, FileContext};

/// The start and end of each table in `.debug_line`.
pub struct LineTableBounds {
    /// The bytes of each table, in order and up to any damage.
    pub tables: Vec<Range<usize>>,
    /// The offset from which no table's start is known.
    damage: usize,
}

impl FileAnalysis for LineTableBounds {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let section = file.section(SectionId::DebugLine);
        let (mut tables, mut start) = (Vec::new(), 0);
        while start < section.len() {
            if let Some(end) = table_end(section, start) {
                tables.push(start..end);
                start = end;
            } else if section[start] == 0 {
                // A linker's padding.
                start += 1;
            } else {
                break;
            }
        }
        let damage = if start < section.len() {
            // The zeros that were taken for padding may be part of the damaged length.
            tables.last().map_or(0, |last| last.end)
        } else {
            section.len()
        };
        Self { tables, damage }
    }
}

/// Where the table at `start` ends, if its length and its version are those of a line table.
fn table_end(section: Slice<'_>, start: usize) -> Option<usize> {
    let mut table = Contribution::read(section, start).ok()?;
    VERSIONS
        .contains(&table.body.read_u16().ok()?)
        .then(|| table.end())
}

/// The offset of the unit's own line table.
/// None for a split compilation unit, whose table is its skeleton's (DWARF 5 §3.1.3).
pub fn stmt_list(context: &Context<'_, '_>) -> Option<usize> {
    let unit = context.unit;
    if unit.is_split() && !unit.header.is_type_unit() {
        None
    } else {
        unit.stmt_list
    }
}

/// Where an offset lies, in words, if it is known to be no table's start.
pub fn misplaced(context: &Context<'_, '_>, offset: usize) -> Option<String> {
    let section = context.unit.section(SectionId::DebugLine);
    if section.is_empty() {
        // For a unit that is not split, `unreadable-dwarf` reports the missing section.
        return (context.unit.is_split()).then(|| "but .debug_line is missing or empty".to_owned());
    } else if offset >= section.len() {
        return Some(format!("but .debug_line ends at {:#x}", section.len()));
    } else if section.len() != context.file.section(SectionId::DebugLine).len() {
        // A part of a package, whose tables are not listed.
        return None;
    }
    let starts = context.file.analysis::<LineTableBounds>();
    let before = &starts.tables[..starts.tables.partition_point(|table| table.start <= offset)];
    match before.last() {
        _ if offset >= starts.damage => None,
        Some(table) if table.start == offset => None,
        Some(table) if table.contains(&offset) => Some(format!(
            "inside the line table at {:#x}, which ends at {:#x}",
            table.start, table.end
        )),
        _ => Some("in the padding between line tables".to_owned()),
    }
}
