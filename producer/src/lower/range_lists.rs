//! Chooses the entries of a range list (§2.17.3).

use opdwarf_vocabulary::{Language, Vocabulary};

use crate::assembly::{Number, Shape};
use crate::dwarf::{Instruction, Operand};

/// The largest number that a ULEB128 holds in one byte.
const ONE_BYTE: u64 = 127;

/// What decides a unit's entries.
pub struct RangeLists<'v> {
    pub vocabulary: &'v Vocabulary,
    pub version: u16,
    pub address_size: u8,
    pub is_compact: bool,
}

impl RangeLists<'_> {
    pub fn entry(&self, name: &str, operands: &[Number]) -> Instruction {
        let operands: Box<[Operand]> = operands.iter().copied().map(Operand::Number).collect();
        Instruction::derived(self.vocabulary, Language::RangeList, name, operands)
    }

    /// The entries for these pairs of offsets from `start`, which ascend.
    pub fn entries(&self, start: Number, pairs: &[[u64; 2]]) -> Vec<Instruction> {
        // Before DWARF 5, an empty range at the base would end the list.
        if self.version < 5 {
            let entry = |&[begin, end]: &[u64; 2]| {
                self.entry(
                    "start_length",
                    &[start.add(begin.into()), (end - begin).into()],
                )
            };
            return pairs.iter().map(entry).collect();
        }
        let (mut list, mut base) = (Vec::with_capacity(pairs.len() + 2), 0);
        for (index, pair) in pairs.iter().enumerate() {
            let moves = self.is_compact
                && (index == 0 || self.pays_to_move(base, pair[0], &pairs[index..]));
            if moves {
                base = pair[0];
            }
            if moves || index == 0 {
                list.push(self.entry("base_address", &[start.add(base.into())]));
            }
            list.push(self.entry("offset_pair", &pair.map(|offset| (offset - base).into())));
        }
        list
    }

    /// Whether the pairs near a new base save more bytes than its entry takes.
    fn pays_to_move(&self, old: u64, new: u64, ahead: &[[u64; 2]]) -> bool {
        let near = (ahead.iter().flatten()).take_while(|&offset| offset - new <= ONE_BYTE);
        let saved = near.map(|offset| u64::from(Shape::Uleb128.size((offset - old).into())) - 1);
        saved.sum::<u64>() > 1 + u64::from(self.address_size)
    }
}
