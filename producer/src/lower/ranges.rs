//! The addresses of an inlined copy or a lexical block (§2.17).

use super::Lowering;
use super::ownership::{MaskedRange, Owned};
use crate::assembly::{Number, Shape};
use crate::dwarf::Attribute;
use crate::program::Code;

/// The largest number that a ULEB128 holds in one byte.
const ONE_BYTE: u64 = 127;

impl Lowering<'_> {
    pub(super) fn ranges(&self, code: &Code, owned: &Owned) -> Vec<Attribute> {
        // Before DWARF 5, an empty range at the base would end the list.
        if owned.entries.len() == 1 || self.version < 5 {
            let ranges = owned.entries.iter().map(|entry| {
                [
                    code.address(entry.bundles.start),
                    code.size(&entry.bundles).into(),
                ]
            });
            return self.extent(&ranges.collect::<Vec<_>>());
        }
        let place = |entry: &MaskedRange| {
            let first = &code.bundles[entry.bundles.start];
            (
                first.part,
                [first.offset, first.offset + code.size(&entry.bundles)],
            )
        };
        let places: Vec<_> = owned.entries.iter().map(place).collect();
        let mut list = Vec::with_capacity(places.len() + 2);
        for in_part in places.chunk_by(|a, b| a.0 == b.0) {
            let mut base = 0;
            for (index, &(part, pair)) in in_part.iter().enumerate() {
                let ahead = in_part[index..].iter().map(|&(_, offsets)| offsets);
                let moves =
                    self.is_compact() && (index == 0 || self.pays_to_move(base, pair[0], ahead));
                if moves {
                    base = pair[0];
                }
                if moves || index == 0 {
                    let address = Number::from(code.parts[part].label).add(base.into());
                    list.push(self.range_entry("base_address", &[address]));
                }
                list.push(
                    self.range_entry("offset_pair", &pair.map(|offset| (offset - base).into())),
                );
            }
        }
        vec![self.range_list(list)]
    }

    /// Whether the pairs near a new base save more bytes than its entry takes.
    fn pays_to_move(&self, old: u64, new: u64, ahead: impl Iterator<Item = [u64; 2]>) -> bool {
        let near = ahead
            .flatten()
            .take_while(|offset| offset - new <= ONE_BYTE);
        let saved = near.map(|offset| u64::from(Shape::Uleb128.size((offset - old).into())) - 1);
        saved.sum::<u64>() > 1 + u64::from(self.address_size)
    }
}
