//! The tables of a section that a proposal declares. Like the standard's, each starts with its length (§7.4).

use std::ops::Range;

use gimli::{Encoding, Format};
use opdwarf_codes::{HeaderField, Opcode, Operations};

use super::contributions::{BadLength, contributions};
use super::operands::{Decoded, Instructions, Operand, Undecodable};
use crate::cursor::Slice;

/// One table. Offsets count from the start of the section.
#[derive(Clone)]
pub struct DeclaredTable<'a> {
    /// The table's bytes, with its length.
    pub place: Range<usize>,
    /// The table's format, and the size of its addresses.
    pub encoding: Encoding,
    /// The header's fields after the length. None if the table has no room for them.
    pub fields: Option<Vec<Operand>>,
    /// A cursor at the first entry.
    body: Instructions<'a>,
}

/// Every table of a section, up to a bad length. `header` has the fields that follow each table's
/// length. Without it the section is one table, which has no length.
pub fn declared_tables<'a>(
    section: Slice<'a>,
    header: Option<&[HeaderField]>,
    address_size: u8,
) -> impl Iterator<Item = Result<DeclaredTable<'a>, BadLength>> {
    let table = move |start: usize, body: Range<usize>, format: Format| {
        let encoding = Encoding {
            address_size,
            format,
            version: 5,
        };
        let place = start..body.end;
        let mut body = Instructions::new(section, body, encoding);
        DeclaredTable {
            place,
            encoding,
            fields: body.header_fields(header.unwrap_or_default()),
            body,
        }
    };
    let whole = (header.is_none() && !section.is_empty())
        .then(|| Ok(table(0, 0..section.len(), Format::Dwarf32)));
    let with_lengths = header.map(|_| contributions(section)).into_iter().flatten();
    whole.into_iter().chain(with_lengths.map(move |found| {
        found.map(|found| table(found.start, found.body.offset()..found.end(), found.format))
    }))
}

impl DeclaredTable<'_> {
    /// The offset past the header.
    pub fn first_entry(&self) -> usize {
        self.body.offset()
    }

    /// The entries, which are of these kinds. They end after one that does not decode, whose offset is given.
    pub fn entries<'v>(
        &self,
        kinds: &'v Operations,
    ) -> impl Iterator<Item = Result<Decoded<'v>, (usize, Undecodable<'v>)>> {
        let only_kind = kinds
            .all()
            .next()
            .filter(|kind| kind.opcode == Opcode::None);
        let mut cursor = self.fields.is_some().then_some(self.body);
        std::iter::from_fn(move || {
            let mut rest = cursor.take().filter(|rest| !rest.rest().is_empty())?;
            let entry = match only_kind {
                Some(kind) => rest.decode(kind, 0, &kind.operands),
                None => rest.next(kinds),
            };
            cursor = entry.is_ok().then_some(rest);
            Some(entry.map_err(|cause| (rest.offset(), cause)))
        })
    }
}
