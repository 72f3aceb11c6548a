//! The relocation types that the producer writes for addresses and section offsets (DWARF 5 §7.3.1).

use object::elf::RelocationType;
use opdwarf_codes::{Effect, RelocationTypes, Width};

/// A type for each size of field, from 1 to 8 bytes.
type BySize = [Option<RelocationType>; 8];

/// How a relocatable file refers to addresses and to offsets in debug sections.
#[derive(Clone, Copy)]
pub struct Relocations {
    address: BySize,
    offset: BySize,
    /// Whether the addend is stored in the relocation (`SHT_RELA`), and not in the section.
    pub has_addend: bool,
}

impl Relocations {
    /// `address` has the types for 2, 4 and 8 bytes, and `offset` those for 4 and 8.
    pub(super) fn new(
        address: [Option<RelocationType>; 3],
        offset: [Option<RelocationType>; 2],
        has_addend: bool,
    ) -> Self {
        let by_size = |two, four, eight| [None, two, None, four, None, None, None, eight];
        Self {
            address: by_size(address[0], address[1], address[2]),
            offset: by_size(None, offset[0], offset[1]),
            has_addend,
        }
    }

    /// The first described type that suits each kind of field. An offset takes an address's type
    /// unless it has one of its own.
    pub(super) fn described(described: &RelocationTypes) -> Self {
        let by_size = |is_section_offset: bool| -> BySize {
            std::array::from_fn(|index| {
                let width = Width::Bits(8 * (index as u8 + 1));
                let found = described.types.iter().find(|known| {
                    (known.effect, known.width) == (Effect::Set, width)
                        && known.is_section_offset == is_section_offset
                });
                found.map(|known| RelocationType(known.r_type))
            })
        };
        let (address, offset) = (by_size(false), by_size(true));
        Self {
            address,
            offset: std::array::from_fn(|index| offset[index].or(address[index])),
            has_addend: described.has_addend,
        }
    }

    /// The relocation type for an address, or else a section offset, of `size` bytes.
    pub fn get(&self, is_address: bool, size: u8) -> Option<RelocationType> {
        let types = if is_address {
            &self.address
        } else {
            &self.offset
        };
        *types.get(usize::from(size).checked_sub(1)?)?
    }
}
