//! Encoded bytes, with the fields that only the caller can fill in.

use std::collections::HashMap;

use gimli::RunTimeEndian;

use crate::assembly::{Fragment, Label, MarkKind};

/// Why a piece cannot be encoded.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unencodable(pub(super) &'static str);

/// A number that may count from an anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word<A> {
    /// None for a plain number.
    pub anchor: Option<A>,
    /// What is added to the anchor's value.
    pub addend: u64,
}

/// A field of fixed size whose value counts from an anchor. Its bytes are zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field<A> {
    /// The offset in the piece.
    pub offset: usize,
    /// The size in bytes.
    pub size: u8,
    /// What the value counts from.
    pub anchor: A,
    /// What is added to the anchor's value.
    pub addend: u64,
}

/// Some bytes of a debug section.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece<A> {
    /// The contents.
    pub bytes: Vec<u8>,
    /// The fields among them that are still to be filled in.
    pub fields: Vec<Field<A>>,
}

impl<A> Word<A> {
    /// A plain number.
    pub fn constant(value: u64) -> Self {
        Self {
            anchor: None,
            addend: value,
        }
    }

    /// The number that is `distance` larger.
    pub fn plus(self, distance: u64) -> Self {
        Self {
            addend: self.addend.wrapping_add(distance),
            ..self
        }
    }
}

impl<A> From<A> for Word<A> {
    fn from(anchor: A) -> Self {
        Self {
            anchor: Some(anchor),
            addend: 0,
        }
    }
}

impl<A> Default for Piece<A> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<A> From<Vec<u8>> for Piece<A> {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            fields: Vec::new(),
        }
    }
}

impl<A: Copy> Piece<A> {
    /// Adds another piece at the end.
    pub fn append(&mut self, other: Self) {
        let start = self.bytes.len();
        self.fields.extend(other.fields.iter().map(|field| Field {
            offset: start + field.offset,
            ..*field
        }));
        self.bytes.extend(other.bytes);
    }

    /// Lays a fragment out. Each of its labels is either placed in it, or stands for one of `anchors`.
    pub(super) fn new(
        fragment: &Fragment,
        anchors: &HashMap<Label, A>,
        endian: RunTimeEndian,
    ) -> Result<Self, Unencodable> {
        let (mut offsets, mut inserted) = (HashMap::new(), 0);
        for mark in &fragment.marks {
            match mark.kind {
                MarkKind::Label(label) => _ = offsets.insert(label, (mark.at + inserted) as i128),
                MarkKind::Number { size, .. } => inserted += usize::from(size),
                MarkKind::String(_) | MarkKind::Comment(_) => {}
            }
        }
        let (mut piece, mut copied) = (Self::default(), 0);
        for mark in &fragment.marks {
            let MarkKind::Number {
                number,
                shape,
                size,
                ..
            } = mark.kind
            else {
                continue;
            };
            piece.bytes.extend(&fragment.bytes[copied..mark.at]);
            copied = mark.at;
            let offset_of = |label: Option<Label>| offsets.get(&label?).copied();
            let anchor = number.plus.and_then(|label| anchors.get(&label));
            let value = match (anchor, offset_of(number.plus), offset_of(number.minus)) {
                _ if shape.is_leb128() => None,
                (Some(&anchor), _, _) => {
                    piece.fields.push(Field {
                        offset: piece.bytes.len(),
                        size,
                        anchor,
                        addend: number.addend() as u64,
                    });
                    Some(0)
                }
                (None, Some(end), Some(start)) => Some(end - start + number.addend()),
                _ => None,
            };
            let value = value.filter(|value| shape.range().contains(value));
            let value = value.ok_or(Unencodable("a number does not fit in its field"))?;
            shape.write(value, size, endian == RunTimeEndian::Big, &mut piece.bytes);
        }
        piece.bytes.extend(&fragment.bytes[copied..]);
        Ok(piece)
    }
}
