//! Arrays of unsigned numbers of one size, as the lookup tables and the indexed tables have them.

use crate::cursor::{Cursor, Field};
use crate::damage::DecodeError;

/// An array of numbers of 1 to 8 bytes, which are decoded when asked for.
#[derive(Clone, Copy)]
pub struct FieldArray<'a> {
    /// At the first element, and ending with the array.
    cursor: Cursor<'a>,
    /// The bytes before each number, where a segment selector lies.
    prefix_size: u8,
    number_size: u8,
}

impl<'a> FieldArray<'a> {
    /// The numbers that fill the rest of `cursor`. Bytes after the last whole one are left out.
    pub fn new(cursor: Cursor<'a>, number_size: u8) -> Self {
        Self {
            cursor,
            prefix_size: 0,
            number_size,
        }
    }

    /// Moves the cursor past `count` numbers, and gives them.
    pub fn read(cursor: &mut Cursor<'a>, count: u64, number_size: u8) -> Result<Self, DecodeError> {
        let size = count.saturating_mul(number_size.into());
        Ok(Self::new(cursor.split(size)?, number_size))
    }

    /// The same bytes, read as elements in which a segment selector precedes each number.
    pub(super) fn with_segment_selectors(self, prefix_size: u8) -> Self {
        Self {
            prefix_size,
            ..self
        }
    }

    /// The bytes from one element to the next.
    pub fn element_size(&self) -> usize {
        usize::from(self.prefix_size) + usize::from(self.number_size)
    }

    /// The number of whole elements.
    pub fn len(&self) -> usize {
        let size = self.cursor.rest().len();
        size.checked_div(self.element_size()).unwrap_or(0)
    }

    /// Whether the array has no element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number at this index, counting from 0.
    pub fn get(&self, index: usize) -> Option<Field> {
        let first = self.cursor.offset() + usize::from(self.prefix_size);
        let offset = first.checked_add(index.checked_mul(self.element_size())?)?;
        let mut cursor = self.cursor.moved_to(offset);
        cursor
            .field(|cursor| cursor.read_unsigned(self.number_size))
            .ok()
    }

    /// Every number, in order.
    pub fn iter(self) -> impl Iterator<Item = Field> + use<'a> {
        (0..).map_while(move |index| self.get(index))
    }
}
