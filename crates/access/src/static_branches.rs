//! The jumps that Linux patches into its own code at run time, as for a tracepoint.

use std::collections::HashMap;

use opdwarf_dwarf::container::Program;
use opdwarf_dwarf::meaning::Units;

/// The size of `struct jump_entry` in `include/linux/jump_label.h`. It starts with the distances to
/// the patched instruction and to its target, each in 4 bytes and counted from its own field.
const ENTRY_SIZE: usize = 16;

/// The target of each static branch of a linked kernel, by the branch's address.
pub fn read(units: &Units<'_>) -> Option<HashMap<u64, u64>> {
    let address = |name| Some(units.symbols().named(name).first()?.address);
    let (start, end) = (
        address("__start___jump_table")?,
        address("__stop___jump_table")?,
    );
    let program = Program::new(units.file);
    let (_, bytes) = program.section_and_bytes_at(start)?;
    let table = bytes.get(..usize::try_from(end.checked_sub(start)?).ok()?)?;
    let is_big_endian = program.header().is_big_endian;
    let field = |offset: usize| {
        let bytes = *table.get(offset..)?.first_chunk()?;
        let distance = if is_big_endian {
            i32::from_be_bytes(bytes)
        } else {
            i32::from_le_bytes(bytes)
        };
        Some((start + offset as u64).wrapping_add_signed(distance.into()))
    };
    let entries = (0..table.len()).step_by(ENTRY_SIZE);
    entries
        .map(|entry| field(entry).zip(field(entry + 4)))
        .collect()
}
