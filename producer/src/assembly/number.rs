//! Numbers that may depend on where labels end up.

use std::num::NonZeroU32;

use opdwarf_yaml::Span;

/// A place in a section, or a symbol that another file defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(NonZeroU32);

impl Label {
    pub(super) fn new(index: usize) -> Self {
        // The limit on YAML nodes keeps the count far lower.
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The value `plus - minus + constant`, which is known once the labels have their offsets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Number {
    pub plus: Option<Label>,
    pub minus: Option<Label>,
    /// The constant's low 64 bits; `is_negative` is its sign. An i128 would make every number 50% larger.
    bits: u64,
    is_negative: bool,
    /// The least number of bytes that it takes as a LEB128.
    pub width: u8,
    /// The model asks for the low bits to be written if the value is too large for its field.
    pub truncates: bool,
    pub span: Span,
}

impl Number {
    pub fn new(constant: i128) -> Self {
        Self::default().add(constant)
    }

    pub fn between(start: Label, end: Label) -> Self {
        Self::from(end).since(start)
    }

    pub fn add(self, constant: i128) -> Self {
        let sum = self.addend() + constant;
        Self {
            bits: sum as u64,
            is_negative: sum < 0,
            ..self
        }
    }

    pub fn since(self, start: Label) -> Self {
        Self {
            minus: Some(start),
            ..self
        }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn addend(&self) -> i128 {
        i128::from(self.bits) - (i128::from(self.is_negative) << 64)
    }

    pub fn constant(&self) -> Option<i128> {
        (self.plus.is_none() && self.minus.is_none()).then(|| self.addend())
    }

    /// The label, if the number is exactly one label with nothing added or subtracted.
    pub fn label(&self) -> Option<Label> {
        if self.minus.is_some() || self.addend() != 0 {
            return None;
        }
        self.plus
    }

    /// How far past `earlier` it lies, if that is known before the layout.
    pub fn distance_from(&self, earlier: &Self) -> Option<i128> {
        let is_known = (self.plus, self.minus) == (earlier.plus, earlier.minus);
        is_known.then(|| self.addend() - earlier.addend())
    }

    pub fn key(&self) -> (Option<Label>, Option<Label>, i128) {
        (self.plus, self.minus, self.addend())
    }
}

impl From<Label> for Number {
    fn from(label: Label) -> Self {
        Self {
            plus: Some(label),
            ..Self::default()
        }
    }
}

macro_rules! from_integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Number {
            fn from(constant: $type) -> Self {
                Self::new(constant as i128)
            }
        }
    )*};
}
from_integers!(u8, u16, u32, u64, usize, i8, i32, i64);

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    Signed(u8),
    /// A `DW_FORM_data<n>` value, which is signed or unsigned depending on its context (§7.5.5).
    Data(u8),
    Uleb128,
    Sleb128,
}

impl Shape {
    pub fn is_leb128(self) -> bool {
        matches!(self, Self::Uleb128 | Self::Sleb128)
    }

    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let half = |size: u8| 1_i128 << (8 * u32::from(size.clamp(1, 8)) - 1);
        match self {
            Self::Unsigned(size) => 0..=2 * half(size) - 1,
            Self::Signed(size) => -half(size)..=half(size) - 1,
            Self::Data(size) => -half(size)..=2 * half(size) - 1,
            Self::Uleb128 => Self::Unsigned(8).range(),
            Self::Sleb128 => Self::Signed(8).range(),
        }
    }

    /// The least number of bytes that the value takes.
    pub fn size(self, value: i128) -> u8 {
        let bits = match self {
            Self::Unsigned(size) | Self::Signed(size) | Self::Data(size) => return size,
            Self::Uleb128 => 64 - (value as u64).leading_zeros(),
            Self::Sleb128 => 65 - (value as i64 ^ (value as i64 >> 63)).leading_zeros(),
        };
        bits.div_ceil(7).max(1) as u8
    }

    /// Appends the value's low bits (§7.6).
    pub fn write(self, value: i128, size: u8, is_big_endian: bool, out: &mut Vec<u8>) {
        let (value, size) = (self.wrapped(value), u32::from(size));
        let digit = |shift: u32| (value >> shift.min(127)) as u8;
        out.extend((0..size).map(|i| match self {
            Self::Uleb128 | Self::Sleb128 => digit(7 * i) & 0x7f | u8::from(i + 1 < size) << 7,
            _ if is_big_endian => digit(8 * (size - 1 - i)),
            _ => digit(8 * i),
        }));
    }

    fn wrapped(self, value: i128) -> i128 {
        match self {
            Self::Uleb128 => (value as u64).into(),
            Self::Sleb128 => (value as i64).into(),
            _ => value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shape;

    /// DWARF 5 tables 7.7 and 7.8, and padding.
    #[test]
    fn leb128() {
        let written = |shape: Shape, value: i128, width: u8| {
            let mut out = Vec::new();
            shape.write(value, shape.size(value).max(width), false, &mut out);
            out
        };
        assert_eq!(written(Shape::Uleb128, 127, 0), [127]);
        assert_eq!(written(Shape::Uleb128, 12857, 0), [57 + 0x80, 100]);
        assert_eq!(written(Shape::Sleb128, 127, 0), [127 + 0x80, 0]);
        assert_eq!(written(Shape::Sleb128, -128, 0), [0x80, 0x7f]);
        assert_eq!(written(Shape::Sleb128, -64, 0), [0x40]);
        assert_eq!(written(Shape::Sleb128, -2, 3), [0xfe, 0xff, 0x7f]);
        assert_eq!(written(Shape::Uleb128, u64::MAX.into(), 0).len(), 10);
    }
}
