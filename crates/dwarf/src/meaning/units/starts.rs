//! Finds where each unit of a section starts (§7.5.1).

use crate::container::DebugFile;
use crate::cursor::{Cursor, Slice};
use crate::tables::contributions::contributions;

/// Where units are on average this large, reading a length through the file's map would fault in
/// pages that most lookups never need.
const LARGE_UNIT_SIZE: usize = 8 << 10;

/// The offset of each unit's header. Only lengths are read, so that a bad header hides no later unit.
pub(super) fn unit_starts(file: &DebugFile, section: Slice<'_>) -> Vec<usize> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    loop {
        let rest = section.range_from(offset..);
        if offset / LARGE_UNIT_SIZE > starts.len()
            && let Some(size) = peek_unit_size(file, rest)
        {
            starts.push(offset);
            offset += size;
            continue;
        }
        match contributions(rest).next() {
            Some(Ok(unit)) => {
                starts.push(offset + unit.start);
                offset += unit.end();
            }
            last => {
                starts.extend(last.and_then(Result::err).map(|bad| offset + bad.start));
                return starts;
            }
        }
    }
}

/// The size of the unit at the start of `rest`, with its length field. None for padding or a bad length.
fn peek_unit_size(file: &DebugFile, rest: Slice<'_>) -> Option<usize> {
    let field: [u8; 12] = file.peek(&rest)?;
    let mut cursor = Cursor::at(Slice::new(&field, file.endian), 0);
    let (length, _) = cursor.read_initial_length().ok()?;
    let size = cursor.offset().checked_add(length.try_into().ok()?)?;
    (length > 0 && size <= rest.len()).then_some(size)
}
