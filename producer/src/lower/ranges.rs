//! The addresses of an inlined copy or a lexical block (§2.17).

use super::Lowering;
use super::ownership::{MaskedRange, Owned};
use crate::dwarf::Attribute;
use crate::program::Code;

impl Lowering<'_> {
    pub(super) fn ranges(&self, code: &Code, owned: &Owned) -> Vec<Attribute> {
        if let [entry] = &owned.entries[..] {
            let size = code.size(&entry.bundles);
            return self.extent(&[[code.address(entry.bundles.start), size.into()]]);
        }
        let part_of = |entry: &MaskedRange| code.bundles[entry.bundles.start].part;
        let offsets = |entry: &MaskedRange| {
            let start = code.bundles[entry.bundles.start].offset;
            [start, start + code.size(&entry.bundles)]
        };
        let mut list = Vec::new();
        for in_part in owned.entries.chunk_by(|a, b| part_of(a) == part_of(b)) {
            let start = code.parts[part_of(&in_part[0])].label.into();
            let pairs: Vec<_> = in_part.iter().map(offsets).collect();
            list.extend(self.range_lists().entries(start, &pairs));
        }
        vec![self.range_list(list)]
    }
}
