//! Reads opcodes by a table of their operands' kinds, which proposal files can extend.

use std::ops::Range;

use opdwarf_codes::{HeaderField, Kind, Opcode, Operation, Operations};

use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// One decoded operand. Offsets count from the start of the section.
#[derive(Clone, Debug)]
pub struct Operand {
    /// How the operand is encoded.
    pub kind: Kind,
    /// The operand's bytes. For a block, an expression or a string, these are only the contents.
    pub place: Range<usize>,
    /// A number's value, or the size of the length before a block or an expression.
    pub value: i128,
}

/// One decoded instruction.
#[derive(Clone, Debug)]
pub struct Decoded<'v> {
    /// The table's entry for the opcode.
    pub operation: &'v Operation,
    /// The bytes of the opcode and its operands.
    pub place: Range<usize>,
    /// The operands, in order.
    pub operands: Vec<Operand>,
}

/// Why an instruction cannot be decoded.
#[derive(Clone, Copy, Debug)]
pub enum Undecodable<'v> {
    /// The opcode is missing, or is not in the table.
    Unknown,
    /// The sub-opcode is cut short or is not in the table. This other operation has the same opcode.
    SubOpcode(&'v Operation, Option<u64>),
    /// The operands of this operation run past the end, or do not fill an extended opcode's length.
    Operands(&'v Operation),
}

/// A cursor over the instructions in part of a section.
#[derive(Clone, Copy)]
pub struct Instructions<'a> {
    section: Slice<'a>,
    cursor: Cursor<'a>,
    encoding: gimli::Encoding,
}

impl<'a> Instructions<'a> {
    /// Starts at the beginning of `place`. Any part of `place` outside the section is ignored.
    #[inline]
    pub fn new(section: Slice<'a>, place: Range<usize>, encoding: gimli::Encoding) -> Self {
        Self {
            section,
            cursor: Cursor::new(section, place),
            encoding,
        }
    }

    /// The section offset of the next byte.
    #[inline]
    pub fn offset(&self) -> usize {
        self.cursor.offset()
    }

    /// The bytes that are not read yet.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.cursor.rest()
    }

    /// Moves forward by `count` bytes.
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.cursor = self.cursor.moved_to(self.offset().saturating_add(count));
    }

    /// Reads an instruction whose opcode is its first byte. On an error, the cursor does not move.
    pub fn next<'v>(&mut self, operations: &'v Operations) -> Result<Decoded<'v>, Undecodable<'v>> {
        let mut after = self.cursor;
        let operation = read_opcode(&mut after, operations)?;
        self.decode(
            operation,
            after.offset() - self.offset(),
            &operation.operands,
        )
    }

    /// Reads the fields that a proposal declares for a header. None if one is cut short.
    pub fn header_fields(&mut self, fields: &[HeaderField]) -> Option<Vec<Operand>> {
        fields
            .iter()
            .map(|field| self.operand(field.kind))
            .collect()
    }

    /// Reads an extended line opcode, which starts with a zero (DWARF 5 §6.2.3). None if its length is
    /// unreadable or too large. Otherwise the cursor moves past it, even if its contents do not decode.
    pub fn next_extended<'v>(
        &mut self,
        operations: &'v Operations,
    ) -> Option<Result<Decoded<'v>, Undecodable<'v>>> {
        let (start, mut after) = (self.offset(), *self);
        after.skip(1);
        let mut inner = Self::new(
            self.section,
            after.operand(Kind::Block)?.place,
            self.encoding,
        );
        *self = after;
        let operation = inner
            .rest()
            .first()
            .and_then(|&code| operations.get(Opcode::Extended(code)));
        Some(operation.ok_or(Undecodable::Unknown).and_then(|operation| {
            let mut decoded = inner.decode(operation, 1, &operation.operands)?;
            decoded.place.start = start;
            inner
                .rest()
                .is_empty()
                .then_some(decoded)
                .ok_or(Undecodable::Operands(operation))
        }))
    }

    /// Skips an opcode of `opcode_size` bytes, and reads operands of these kinds.
    pub fn decode<'v>(
        &mut self,
        operation: &'v Operation,
        opcode_size: usize,
        kinds: &[Kind],
    ) -> Result<Decoded<'v>, Undecodable<'v>> {
        let (start, mut after) = (self.offset(), *self);
        after.skip(opcode_size);
        let operands: Option<_> = kinds.iter().map(|&kind| after.operand(kind)).collect();
        let operands = operands.ok_or(Undecodable::Operands(operation))?;
        *self = after;
        Ok(Decoded {
            operation,
            place: start..self.offset(),
            operands,
        })
    }

    /// Reads one operand.
    pub fn operand(&mut self, kind: Kind) -> Option<Operand> {
        let start = self.offset();
        let number = read_operand(&mut self.cursor, kind, self.encoding).ok()?;
        let end = self.offset();
        let (place, value) = match kind {
            Kind::Block | Kind::Block1 | Kind::Expression => {
                let contents = end - number as usize..end;
                let length_size = contents.start - start;
                (contents, length_size as i128)
            }
            Kind::String => (start..end - 1, 0),
            Kind::Signed(_) | Kind::Sleb128 | Kind::Branch => (start..end, (number as i64).into()),
            _ => (start..end, number.into()),
        };
        Some(Operand { kind, place, value })
    }
}

/// Moves past an opcode of one byte and any sub-opcode, and gives their operation.
pub(super) fn read_opcode<'v>(
    cursor: &mut Cursor<'_>,
    operations: &'v Operations,
) -> Result<&'v Operation, Undecodable<'v>> {
    let code = cursor.read_u8().map_err(|_| Undecodable::Unknown)?;
    if let Some(operation) = operations.get(Opcode::Byte(code)) {
        return Ok(operation);
    }
    let sibling = operations
        .first_with_sub_opcode(code)
        .ok_or(Undecodable::Unknown)?;
    let sub_opcode = cursor.read_uleb128().ok();
    let find = || operations.get(Opcode::WithSubOpcode(code, sub_opcode?.try_into().ok()?));
    Ok(find().ok_or(Undecodable::SubOpcode(sibling, sub_opcode))?)
}

/// Moves past an operand and gives its value. A signed number is in two's complement, and a block,
/// an expression or a string gives the size of its contents.
#[inline(always)]
pub(crate) fn read_operand(
    cursor: &mut Cursor<'_>,
    kind: Kind,
    encoding: gimli::Encoding,
) -> Result<u64, DecodeError> {
    Ok(match kind {
        Kind::Uleb128
        | Kind::AddressIndex
        | Kind::ReferenceUleb128
        | Kind::Row
        | Kind::StringOffsetUleb128
        | Kind::ListIndex => cursor.read_uleb128()?,
        Kind::Sleb128 => cursor.read_sleb128()? as u64,
        Kind::Unsigned(size) | Kind::Reference(size) => cursor.read_unsigned(size)?,
        Kind::Signed(size) => cursor.read_signed(size)? as u64,
        Kind::Branch => cursor.read_signed(2)? as u64,
        Kind::Address => cursor.read_unsigned(encoding.address_size)?,
        // DWARF 2 §7.5.4 gives it the size of an address.
        Kind::ReferenceInSection if encoding.version == 2 => {
            cursor.read_unsigned(encoding.address_size)?
        }
        Kind::Offset | Kind::StringOffset | Kind::List | Kind::ReferenceInSection => {
            cursor.read_unsigned(encoding.format.word_size())?
        }
        Kind::Block | Kind::Expression => {
            let size = cursor.read_uleb128()?;
            cursor.split(size)?;
            size
        }
        Kind::Block1 => {
            let size = cursor.read_u8()?;
            cursor.skip(size.into())?;
            size.into()
        }
        Kind::String => cursor.read_string()?.len() as u64,
        Kind::Bytes => {
            let size = cursor.rest().len() as u64;
            cursor.split(size)?;
            size
        }
        Kind::Label => return Err(DecodeError::Other("it has no stored size")),
    })
}
