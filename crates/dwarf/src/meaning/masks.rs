//! The op-mask attributes, and sets of slots (`spec/op-masks.md`).

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::cursor::{Cursor, Slice};
use crate::tables::value::Value;

/// Enough bytes for the 255 slots that a line table can declare.
const MAX_WIDTH: u64 = 32;

/// A set of a bundle's slots, or of an address's views.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots([u128; 2]);

impl Slots {
    /// Every slot.
    pub const ALL: Self = Self([u128::MAX; 2]);

    /// Slots 0 to `count - 1`.
    pub fn below(count: u8) -> Self {
        let low_bits = |count: u8| !u128::MAX.unbounded_shl(count.into());
        Self([low_bits(count), low_bits(count.saturating_sub(128))])
    }

    fn from_mask(mask: &[u8]) -> Self {
        let mut halves = [0; 2];
        for (i, &byte) in mask.iter().enumerate() {
            halves[i / 16] |= u128::from(byte) << (i % 16 * 8);
        }
        Self(halves)
    }

    /// Whether the set has this slot.
    #[inline]
    pub fn contains(self, slot: u8) -> bool {
        self.0[usize::from(slot / 128)] >> (slot % 128) & 1 == 1
    }

    /// Whether the set has no slot.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// The slots of this set that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }
}

impl BitAnd for Slots {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl BitOr for Slots {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl fmt::Display for Slots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe("slot"))
    }
}

impl Slots {
    /// The slots, from the lowest.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&slot| self.contains(slot))
    }

    /// The set in words, such as `slot 1`, `slots 0, 2-3` or `no slot`.
    pub fn describe(self, noun: &str) -> String {
        let slots: Vec<u8> = self.iter().collect();
        let runs: Vec<String> = slots
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            })
            .collect();
        match slots.len() {
            0 => format!("no {noun}"),
            1 => format!("{noun} {}", runs[0]),
            _ => format!("{noun}s {}", runs.join(", ")),
        }
    }
}

/// A DIE's `DW_AT_VLIW_op_masks` or `DW_AT_VIEW_masks`, decoded and compared with its ranges. The
/// rules are those of `spec/op-masks.md`.
#[derive(Clone, Copy, Debug)]
pub enum Masks<'a> {
    /// No attribute, which means all slots (rule 3).
    Absent,
    /// One mask for each range entry (rule 2).
    Valid {
        /// The bytes in one mask.
        width: u8,
        /// The masks, in the order of the range entries.
        bytes: &'a [u8],
    },
    /// The number of masks differs from the number of entries (rule 9).
    Stale {
        /// How many masks there are.
        masks: usize,
    },
    /// The attribute does not decode.
    Malformed(MalformedMasks),
}

/// Why a mask attribute does not decode.
#[derive(Clone, Copy, Debug)]
pub enum MalformedMasks {
    /// Its form is not of the class `block`.
    NotABlock,
    /// The block does not start with a whole ULEB128.
    NoWidth,
    /// A mask is to have this many bytes, which is 0 or too many.
    Width(u64),
    /// The block ends inside a mask.
    PartialMask {
        /// The bytes in one mask.
        width: u8,
        /// The bytes of the last mask that are there.
        left_over: u8,
    },
}

impl fmt::Display for MalformedMasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotABlock => f.write_str("the attribute is not a block"),
            Self::NoWidth => f.write_str("the block holds no width"),
            Self::Width(width) => write!(f, "the width is {width}, not 1 to {MAX_WIDTH}"),
            Self::PartialMask { width, left_over } => {
                write!(f, "the last mask has {left_over} of its {width} bytes")
            }
        }
    }
}

impl<'a> Masks<'a> {
    /// Decodes the attribute of a DIE that has this many range entries.
    pub fn parse(value: Value<'a>, entries: usize) -> Self {
        let Some(block) = value.block() else {
            return Self::Malformed(MalformedMasks::NotABlock);
        };
        // Neither a LEB128 nor a mask depends on the byte order.
        let mut block = Cursor::at(Slice::new(block, Default::default()), 0);
        let width = match block.read_uleb128() {
            Ok(width @ 1..=MAX_WIDTH) => width as u8,
            Ok(width) => return Self::Malformed(MalformedMasks::Width(width)),
            Err(_) => return Self::Malformed(MalformedMasks::NoWidth),
        };
        let bytes = block.rest();
        let masks = bytes.len() / usize::from(width);
        match (bytes.len() % usize::from(width)) as u8 {
            0 if masks == entries => Self::Valid { width, bytes },
            0 => Self::Stale { masks },
            left_over => Self::Malformed(MalformedMasks::PartialMask { width, left_over }),
        }
    }

    /// The mask of one range entry, unless the attribute cannot be trusted.
    #[inline]
    pub fn get(self, entry: usize) -> Option<Slots> {
        match self {
            Self::Absent => Some(Slots::ALL),
            Self::Valid { width, bytes } => {
                bytes.chunks(width.into()).nth(entry).map(Slots::from_mask)
            }
            Self::Stale { .. } | Self::Malformed(_) => None,
        }
    }
}
