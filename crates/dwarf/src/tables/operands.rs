//! Reads opcodes by a table of their operands' kinds, which proposal files can extend.

use std::ops::Range;

use opdwarf_codes::{Kind, Opcode, Operation, Operations};

use crate::cursor::{Cursor, Slice};

/// Offsets count from the start of the section.
#[derive(Clone, Debug)]
pub struct Operand {
    pub kind: Kind,
    /// Where it is stored. For a block, an expression or a string, only its contents.
    pub place: Range<usize>,
    /// A number's value, or the size of the length before a block or an expression.
    pub value: i128,
}

#[derive(Clone, Debug)]
pub struct Decoded<'v> {
    pub operation: &'v Operation,
    pub place: Range<usize>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug)]
pub enum Undecodable<'v> {
    Unknown,
    /// Its operands run past the end, or do not fill an extended opcode's length.
    Operands(&'v Operation),
}

/// A cursor in a section.
#[derive(Clone, Copy)]
pub struct Instructions<'a> {
    section: Slice<'a>,
    cursor: Cursor<'a>,
    encoding: gimli::Encoding,
}

impl<'a> Instructions<'a> {
    /// What lies outside the section is left out.
    #[inline]
    pub fn new(section: Slice<'a>, place: Range<usize>, encoding: gimli::Encoding) -> Self {
        Self {
            section,
            cursor: Cursor::new(section, place),
            encoding,
        }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.cursor.offset()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.cursor.rest()
    }

    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.cursor = self.cursor.moved_to(self.offset().saturating_add(count));
    }

    /// An instruction whose opcode is its first byte. The cursor moves only past a whole one.
    pub fn next<'v>(&mut self, operations: &'v Operations) -> Result<Decoded<'v>, Undecodable<'v>> {
        let operation = self
            .rest()
            .first()
            .and_then(|&code| operations.get(Opcode::Byte(code)));
        let operation = operation.ok_or(Undecodable::Unknown)?;
        self.decode(operation, 1, &operation.operands)
    }

    /// A line opcode that starts with a zero (DWARF 5 §6.2.3). The cursor moves past it if its
    /// length can be trusted, even if the rest cannot.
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

    /// Operands of these kinds, after an opcode of `opcode_size` bytes.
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

    pub fn operand(&mut self, kind: Kind) -> Option<Operand> {
        let start = self.offset();
        let gimli::Encoding {
            address_size,
            format,
            version,
        } = self.encoding;
        let value = match kind {
            Kind::Unsigned(size) | Kind::Reference(size) => self.unsigned(size)?,
            Kind::Signed(size) => self.signed(size)?,
            Kind::Branch => self.signed(2)?,
            Kind::Uleb128 | Kind::AddressIndex | Kind::ReferenceUleb128 => {
                self.cursor.read_uleb128().ok()?.into()
            }
            Kind::Sleb128 => self.cursor.read_sleb128().ok()?.into(),
            Kind::Address => self.unsigned(address_size)?,
            // DWARF 2 §7.5.4 gives it the size of an address.
            Kind::ReferenceInSection if version == 2 => self.unsigned(address_size)?,
            Kind::Offset | Kind::ReferenceInSection => self.unsigned(format.word_size())?,
            Kind::Block | Kind::Expression => return self.counted(kind, Kind::Uleb128),
            Kind::Block1 => return self.counted(kind, Kind::Unsigned(1)),
            Kind::String => {
                let length = self.cursor.read_string().ok()?.len();
                return Some(Operand {
                    kind,
                    place: start..start + length,
                    value: 0,
                });
            }
            Kind::Bytes | Kind::Label => return None,
        };
        Some(Operand {
            kind,
            place: start..self.offset(),
            value,
        })
    }

    /// Contents after a length.
    pub fn counted(&mut self, kind: Kind, length: Kind) -> Option<Operand> {
        let length = self.operand(length)?;
        self.cursor.skip(usize::try_from(length.value).ok()?).ok()?;
        Some(Operand {
            kind,
            place: length.place.end..self.offset(),
            value: length.place.len() as i128,
        })
    }

    fn unsigned(&mut self, size: u8) -> Option<i128> {
        Some(self.cursor.read_unsigned(size).ok()?.into())
    }

    fn signed(&mut self, size: u8) -> Option<i128> {
        Some(self.cursor.read_signed(size).ok()?.into())
    }
}
