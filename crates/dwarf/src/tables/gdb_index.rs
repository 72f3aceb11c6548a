//! The list of compilation units in `.gdb_index` (gdb's manual, ".gdb_index section format").

use gimli::RunTimeEndian;

use crate::cursor::{Cursor, Field, Slice};
use crate::damage::DecodeError;

/// One unit of the list.
pub struct GdbIndexUnit {
    /// The offset of the unit's header in `.debug_info`.
    pub offset: Field,
    /// The size of the unit, with its initial length.
    pub length: Field,
}

/// The units that the section lists. The section is little-endian on every machine.
pub fn compile_units(section: &[u8]) -> Result<Vec<GdbIndexUnit>, DecodeError> {
    let section = Slice::new(section, RunTimeEndian::Little);
    let mut header = Cursor::at(section, 0);
    let (_version, start, end) = (header.read_u32()?, header.read_u32()?, header.read_u32()?);
    let mut list = Cursor::new(section, start as usize..end as usize);
    let mut units = Vec::new();
    while !list.is_empty() {
        units.push(GdbIndexUnit {
            offset: list.field(Cursor::read_u64)?,
            length: list.field(Cursor::read_u64)?,
        });
    }
    Ok(units)
}
