//! The changes to a file's debug sections, in terms of the offsets that the compiler wrote.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use gimli::SectionId;

use crate::anchor::{Anchor, Label, Piece, Place, Word};

/// A new piece, and the bytes that it replaces.
pub struct Splice {
    /// Empty for an insertion. An insertion belongs to what precedes it, so an offset that points at the
    /// same place moves behind it.
    pub replaced: Range<usize>,
    pub label: Option<Label>,
    pub piece: Piece,
}

/// The changes to all the ELF sections of one name, counted as if those were joined.
#[derive(Default)]
pub struct SectionEdits {
    /// Insertions at one offset stay in this order.
    pub splices: Vec<Splice>,
    /// New tables and strings for the section's end.
    pub appended: Vec<(Option<Label>, Piece)>,
}

/// A field that the compiler wrote, and whose value changes when bytes move.
pub struct StoredOffset {
    /// The section and the bytes of the field.
    pub section: &'static str,
    pub place: Range<usize>,
    pub is_uleb128: bool,
    /// The field holds the distance from `base`, or else from the section's start, to `target`.
    pub target: (SectionId, usize),
    pub base: Option<usize>,
}

#[derive(Default)]
pub struct Edits {
    pub sections: BTreeMap<&'static str, SectionEdits>,
    pub offsets: Vec<StoredOffset>,
    labels: usize,
    strings: HashMap<(SectionId, Vec<u8>), Label>,
}

impl Edits {
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    pub fn replace(&mut self, section: SectionId, replaced: Range<usize>, piece: Piece) {
        self.splice(section, replaced, None, piece);
    }

    pub fn insert(
        &mut self,
        section: SectionId,
        offset: usize,
        label: Option<Label>,
        piece: Piece,
    ) {
        self.splice(section, offset..offset, label, piece);
    }

    pub fn append(&mut self, section: &'static str, label: Option<Label>, piece: Piece) {
        let edits = self.sections.entry(section).or_default();
        edits.appended.push((label, piece));
    }

    /// The offset of a new string in `.debug_str` or `.debug_line_str`.
    pub fn string(&mut self, section: SectionId, text: &[u8]) -> Word {
        let key = (section, text.to_vec());
        let label = self.strings.get(&key).copied().unwrap_or_else(|| {
            let label = self.label();
            self.append(section.name(), Some(label), [text, &[0]].concat().into());
            self.strings.insert(key, label);
            label
        });
        Anchor::InSection(Place::New(label)).into()
    }

    /// Whether any of the section's bytes move.
    pub fn moves(&self, section: SectionId) -> bool {
        let edits = self.sections.get(section.name());
        edits.is_some_and(|edits| !edits.splices.is_empty())
    }

    /// Notes a field of fixed size that holds an offset.
    pub fn note_offset(
        &mut self,
        (section, place): (&'static str, Range<usize>),
        target: (SectionId, usize),
        base: Option<usize>,
    ) {
        if self.moves(target.0) {
            self.offsets.push(StoredOffset {
                section,
                place,
                is_uleb128: false,
                target,
                base,
            });
        }
    }

    /// Notes the initial length of the unit or table that fills `extent` (§7.4).
    pub fn note_length(&mut self, section: SectionId, extent: Range<usize>, format: gimli::Format) {
        let after = extent.start + usize::from(format.initial_length_size());
        let place = after - usize::from(format.word_size())..after;
        self.note_offset((section.name(), place), (section, extent.end), Some(after));
    }

    fn splice(
        &mut self,
        section: SectionId,
        replaced: Range<usize>,
        label: Option<Label>,
        piece: Piece,
    ) {
        let edits = self.sections.entry(section.name()).or_default();
        edits.splices.push(Splice {
            replaced,
            label,
            piece,
        });
    }
}
