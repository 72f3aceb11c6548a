//! Hexagon's packets, from the chapter "Instruction Encoding" of its Programmer's Reference Manual.

use super::Shape;
use super::TransferKind::{self, *};

/// Bits 15 and 14 of a word. A packet ends at a word where both are set, or at a duplex, where neither is.
const PARSE_BITS: u32 = 0xc000;
const MAX_WORDS: usize = 4;

/// The words of one packet.
pub struct Packet<'a>(&'a [[u8; 4]]);

impl<'a> Packet<'a> {
    /// The packet at the start of `bytes`. None if the parse bits do not end one within four words.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let words = bytes.as_chunks().0;
        let is_last =
            |&word: &[u8; 4]| matches!(u32::from_le_bytes(word) & PARSE_BITS, 0 | PARSE_BITS);
        let last = words.iter().take(MAX_WORDS).position(is_last)?;
        Some(Self(&words[..=last]))
    }

    /// Its words, in order.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|&word| u32::from_le_bytes(word))
    }

    /// How many operations it has. Each half of a duplex or a compound word is one, and a constant
    /// extender or a `nop` is none. A packet of only `nop`s has one.
    pub fn operation_count(&self) -> u8 {
        let count = |word: u32| match word >> 28 {
            _ if is_duplex(word) => 2,
            _ if is_extender(word) || is_nop(word) => 0,
            1 => 2,
            _ => 1,
        };
        self.words().map(count).sum::<u8>().max(1)
    }
}

fn is_duplex(word: u32) -> bool {
    word & PARSE_BITS == 0
}

fn is_extender(word: u32) -> bool {
    word >> 28 == 0 && !is_duplex(word)
}

fn is_nop(word: u32) -> bool {
    word >> 24 == 0x7f && !is_duplex(word)
}

/// How a word transfers control, with the bits that hold its distance in words, if any do.
fn transfer(word: u32) -> Option<(TransferKind, u32)> {
    if is_duplex(word) {
        // `jumpr r31` and `dealloc_return` are in the group L2, which these classes have in slot 0.
        let class = word >> 29 << 1 | word >> 13 & 1;
        let returns = matches!(class, 1 | 2 | 5) && matches!(word & 0x1fff, 0x1fc0 | 0x1f40);
        return returns.then_some((Return, 0));
    }
    Some(match (word >> 24, word & !PARSE_BITS) {
        (_, 0x529f_0000 | 0x961e_001e) => (Return, 0),
        (_, bits) if bits & !0x001f_0000 == 0x5280_0000 => (Jump, 0), // jumpr
        (_, bits) if bits & !0x001f_0000 == 0x50a0_0000 => (Call, 0), // callr
        (0x58 | 0x59, _) => (Jump, 0x01ff_3ffe),
        (0x5a | 0x5b, _) => (Call, 0x01ff_3ffe),
        (0x5c, _) => (Branch, 0x00df_20fe),
        (0x16 | 0x17, _) => (Jump, 0x0030_00fe),
        (0x10..=0x15 | 0x20..=0x26, _) => (Branch, 0x0030_00fe),
        _ => return None,
    })
}

/// The signed number that the bits of `field` make in `word`.
fn gather(word: u32, field: u32) -> i64 {
    let bits = (0..32).rev().filter(|bit| field >> bit & 1 == 1);
    let number = bits.fold(0, |number, bit| number << 1 | i64::from(word >> bit & 1));
    let unused = 64 - field.count_ones();
    number << unused >> unused
}

/// A packet's length and its last transfer, whose distance counts from the packet's start.
pub(super) fn step(bytes: &[u8], address: u64) -> Option<(usize, Shape)> {
    // Zeros are a valid duplex, but no compiler loads one register twice in a packet.
    let packet = Packet::read(bytes).filter(|packet| packet.words().all(|word| word != 0))?;
    let mut shape = if packet.words().all(is_nop) {
        Shape::Padding
    } else {
        Shape::Plain
    };
    let mut is_extended = false;
    for word in packet.words() {
        if let Some((kind, field)) = transfer(word) {
            let is_stated = field != 0 && !is_extended;
            let target = is_stated.then(|| address.wrapping_add_signed(4 * gather(word, field)));
            shape = Shape::Transfer(kind, target);
        }
        is_extended = is_extender(word);
    }
    Some((4 * packet.0.len(), shape))
}
