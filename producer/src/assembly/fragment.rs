//! A run of bytes, with the labels and the numbers that only the layout can fill in.

use std::fmt::Display;

use super::{Label, Number, Shape};

pub struct Mark {
    /// An offset in `Fragment::bytes`. Numbers take no bytes there until the layout inserts them.
    pub at: usize,
    pub kind: MarkKind,
}

pub enum MarkKind {
    Label(Label),
    Number {
        number: Number,
        shape: Shape,
        size: u8,
        /// What messages call the field.
        field: &'static str,
    },
    /// A string of this many bytes, with its NUL.
    String(usize),
    /// A comment on the next value, for assembly text.
    Comment(Box<str>),
}

pub struct Fragment {
    pub bytes: Vec<u8>,
    pub marks: Vec<Mark>,
    pub(super) is_big_endian: bool,
    /// For assembly text, which shows every number, string and comment.
    pub(super) is_annotated: bool,
}

impl Fragment {
    /// An empty fragment with the same byte order and annotation setting.
    pub fn sibling(&self) -> Self {
        Self {
            bytes: Vec::new(),
            marks: Vec::new(),
            ..*self
        }
    }

    fn mark(&mut self, kind: MarkKind) {
        self.marks.push(Mark {
            at: self.bytes.len(),
            kind,
        });
    }

    pub fn label(&mut self, label: Label) {
        self.mark(MarkKind::Label(label));
    }

    pub fn comment(&mut self, text: impl Display) -> &mut Self {
        if self.is_annotated {
            self.mark(MarkKind::Comment(text.to_string().into()));
        }
        self
    }

    /// Adds a comment whose text is computed only if assembly text is being written.
    pub fn comment_with(&mut self, text: impl FnOnce() -> String) -> &mut Self {
        if self.is_annotated {
            self.comment(text())
        } else {
            self
        }
    }

    pub fn number(&mut self, number: impl Into<Number>, shape: Shape, field: &'static str) {
        let number: Number = number.into();
        let size = shape.size(number.constant().unwrap_or(0));
        let size = if shape.is_leb128() {
            size.max(number.width)
        } else {
            size
        };
        match number
            .constant()
            .filter(|value| shape.range().contains(value))
        {
            Some(value) if !self.is_annotated => {
                shape.write(value, size, self.is_big_endian, &mut self.bytes)
            }
            _ => self.mark(MarkKind::Number {
                number,
                shape,
                size,
                field,
            }),
        }
    }

    pub fn u8(&mut self, value: u8) {
        self.number(value, Shape::Unsigned(1), "a byte");
    }

    pub fn uleb128(&mut self, number: impl Into<Number>) {
        self.number(number, Shape::Uleb128, "a ULEB128");
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn string(&mut self, text: &[u8]) {
        if self.is_annotated {
            self.mark(MarkKind::String(text.len() + 1));
        }
        self.write(text);
        self.bytes.push(0);
    }

    /// The fragment's size in bytes, or None if it holds a LEB128 whose size depends on the layout.
    pub fn known_size(&self) -> Option<usize> {
        self.marks
            .iter()
            .try_fold(self.bytes.len(), |sum, mark| match &mark.kind {
                MarkKind::Number { number, shape, .. }
                    if shape.is_leb128() && number.constant().is_none() =>
                {
                    None
                }
                MarkKind::Number { size, .. } => Some(sum + usize::from(*size)),
                _ => Some(sum),
            })
    }

    pub fn append(&mut self, other: Self) {
        let start = self.bytes.len();
        self.marks.extend(other.marks.into_iter().map(|mark| Mark {
            at: start + mark.at,
            ..mark
        }));
        self.bytes.extend(other.bytes);
    }
}
