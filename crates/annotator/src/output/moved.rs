//! A section's contents with its edits made, and where each of its old bytes now lies.

use std::ops::Range;

use opdwarf_producer::pieces::Field;

use crate::anchor::{Anchor, Label, Piece};
use crate::edit::SectionEdits;
use crate::error::Cause;

/// All the ELF sections of one name, joined as the decoding layer joins them.
#[derive(Default)]
pub struct MovedSection {
    pub bytes: Vec<u8>,
    /// The fields of the new pieces, at their offsets in `bytes`.
    pub fields: Vec<Field<Anchor>>,
    pub labels: Vec<(Label, usize)>,
    /// Each run of old bytes that was replaced, and the new offset of what followed it. In order.
    splices: Vec<(Range<usize>, usize)>,
}

impl MovedSection {
    pub fn new(old: &[u8], edits: &SectionEdits) -> Result<Self, Cause> {
        let mut splices: Vec<_> = edits.splices.iter().collect();
        splices.sort_by_key(|splice| (splice.replaced.start, splice.replaced.end));
        let (mut moved, mut copied) = (Self::default(), 0);
        for splice in splices {
            let kept = old.get(copied..splice.replaced.start);
            moved
                .bytes
                .extend(kept.ok_or("two of its tables or lists overlap")?);
            moved.add(splice.label, &splice.piece);
            moved
                .splices
                .push((splice.replaced.clone(), moved.bytes.len()));
            copied = splice.replaced.end;
        }
        moved.bytes.extend(old.get(copied..).unwrap_or_default());
        for (label, piece) in &edits.appended {
            moved.add(*label, piece);
        }
        Ok(moved)
    }

    fn add(&mut self, label: Option<Label>, piece: &Piece) {
        let start = self.bytes.len();
        self.labels.extend(label.map(|label| (label, start)));
        self.fields.extend(piece.fields.iter().map(|field| Field {
            offset: start + field.offset,
            ..*field
        }));
        self.bytes.extend(&piece.bytes);
    }

    /// Where an old offset now points. The start of what was replaced is the start of its replacement,
    /// and any later place in it has no counterpart.
    pub fn target(&self, offset: usize) -> Option<usize> {
        let passed = self.passed(offset);
        if (self.splices.get(passed)).is_some_and(|(replaced, _)| replaced.start < offset) {
            return None;
        }
        Some(
            match passed.checked_sub(1).map(|last| &self.splices[last]) {
                Some((replaced, new_end)) => new_end + (offset - replaced.end),
                None => offset,
            },
        )
    }

    /// Where the old byte at this offset now is. None if it was replaced.
    pub fn byte(&self, offset: usize) -> Option<usize> {
        match self.splices.get(self.passed(offset)) {
            Some((replaced, _)) if replaced.start <= offset => None,
            _ => self.target(offset),
        }
    }

    /// How many splices lie wholly before an old offset.
    fn passed(&self, offset: usize) -> usize {
        (self.splices).partition_point(|(replaced, _)| replaced.end <= offset)
    }
}
