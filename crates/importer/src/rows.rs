//! The rows of the compiler's own line table, whose flags say where a debugger stops (§6.2.2).

use std::collections::BTreeMap;

use gimli::{DebugLine, DebugLineOffset, RunTimeEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

#[derive(Clone, Copy)]
pub struct Row {
    pub line: u32,
    pub column: u32,
    pub is_stmt: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

/// Rows by section index and offset. An address may have several rows.
pub type Rows = BTreeMap<(usize, u64), Vec<Row>>;

/// The rows of an object that `llc` just wrote. None if it has no line table that can be read.
pub fn read(object: &object::File<'_>) -> Option<Rows> {
    let section = object.section_by_name(".debug_line")?;
    let bytes = section.uncompressed_data().ok()?;
    // Each sequence has one relocation against code, which says where it starts.
    let mut starts = BTreeMap::new();
    for (offset, relocation) in section.relocations() {
        if let RelocationTarget::Symbol(index) = relocation.target()
            && let Ok(symbol) = object.symbol_by_index(index)
            && let Some(section_index) = symbol.section_index()
            && object.section_by_index(section_index).ok()?.kind() == object::SectionKind::Text
        {
            starts.insert(
                offset,
                (
                    section_index.0,
                    symbol.address().wrapping_add_signed(relocation.addend()),
                ),
            );
        }
    }
    let mut starts = starts.into_values();

    let endian = if object.is_little_endian() {
        RunTimeEndian::Little
    } else {
        RunTimeEndian::Big
    };
    let address_size = if object.is_64() { 8 } else { 4 };
    let (table, mut offset) = (DebugLine::new(&bytes, endian), 0);
    let mut all = Rows::new();
    while offset < bytes.len() {
        let program = table
            .program(DebugLineOffset(offset), address_size, None, None)
            .ok()?;
        offset += program.header().unit_length()
            + usize::from(program.header().format().initial_length_size());
        let (mut rows, mut sequence) = (program.rows(), None);
        while let Some((_, row)) = rows.next_row().ok()? {
            let (section, start) = sequence.or_else(|| starts.next())?;
            if row.end_sequence() {
                sequence = None;
                continue;
            }
            sequence = Some((section, start));
            all.entry((section, start + row.address()))
                .or_default()
                .push(Row {
                    line: row.line().map_or(0, |line| line.get() as u32),
                    column: match row.column() {
                        gimli::ColumnType::Column(column) => column.get() as u32,
                        gimli::ColumnType::LeftEdge => 0,
                    },
                    is_stmt: row.is_stmt(),
                    basic_block: row.basic_block(),
                    prologue_end: row.prologue_end(),
                    epilogue_begin: row.epilogue_begin(),
                });
        }
    }
    Some(all)
}
