//! Writes the sets of `.debug_aranges` (§7.21).

use std::collections::HashSet;

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::Field;
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::Contribution;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::{Dumper, Table};
use crate::input::{Address, Unit};

impl Dumper<'_> {
    /// The sets, up to the first that a model cannot state.
    pub fn aranges(&self) -> Vec<Table> {
        let Some(section) = self.input.section(SectionId::DebugAranges, false) else {
            return Vec::new();
        };
        let (mut tables, mut start, mut owners) = (Vec::new(), 0, HashSet::new());
        while let Some((table, end)) = self.address_ranges(section, start, &mut owners) {
            tables.push(table);
            start = end;
        }
        self.decoded_up_to((section, start));
        tables
    }

    /// The set at `start`, and its end. None if a model cannot state it. `owners` has the units that
    /// have a set already, since a model gives each unit only one.
    fn address_ranges(
        &self,
        section: usize,
        start: usize,
        owners: &mut HashSet<usize>,
    ) -> Option<(Table, usize)> {
        let contribution = Contribution::read(self.input.slice(section), start).ok()?;
        let set = AddressRangeSet::read(contribution).ok()?;
        let tuples = set.tuples().ok()?;
        if set.segment_selector_size != 0
            || !tuples.remaining_bytes().is_multiple_of(set.tuple_size())
        {
            return None;
        }
        let encoding = Encoding {
            version: 5,
            format: set.format,
            address_size: set.address_size,
        };
        // The padding means nothing. LLVM fills it with ones.
        let padding = &self.input.bytes(section)[tuples.padding.clone()];
        let fill = padding.first().copied().unwrap_or(0);

        let relocated = |field: Field| self.input.relocated(section, &field.place, field.value);
        let mut ranges =
            Vec::from_iter(tuples.map(|tuple| [tuple.address, tuple.length].map(relocated)));
        let terminator = ranges.pop_if(|pair| *pair == [Address::default(), Address::default()]);
        let ranges = ranges.iter().map(|pair| {
            Vec::from_iter(
                pair.iter()
                    .map(|address| yaml::number(self.address(address))),
            )
        });

        let offset = set.debug_info_offset.value;
        let owner = self.unit_starting_at(offset).filter(|unit| {
            (unit.encoding.format, unit.encoding.address_size) == (set.format, set.address_size)
        });
        let owner = owner
            .map(|unit| unit.index)
            .filter(|&index| owners.insert(index));
        let (mut body, mut header) = (
            Mapping::default().with("ranges", ranges.collect::<Vec<_>>()),
            Mapping::default(),
        );
        body.put_if(fill != 0, "fill", yaml::number(yaml::hex(fill)));
        if owner.is_none() && offset != 0 {
            self.assume(Aspect::Dies);
        }
        body.put_if(terminator.is_none(), "terminator", false);
        header.put_if(set.version != 2, "version", u64::from(set.version));
        header.put_if(
            owner.is_none(),
            "debug_info_offset",
            yaml::number(self.address(&relocated(set.debug_info_offset))),
        );
        body.put_some("header", header);
        Some((
            Table {
                owner,
                encoding,
                is_split: false,
                key: "aranges",
                body,
            },
            contribution.end(),
        ))
    }

    fn unit_starting_at(&self, offset: u64) -> Option<&Unit> {
        let (section, offset) = (
            self.input.section(SectionId::DebugInfo, false)?,
            offset.try_into().ok()?,
        );
        self.input
            .unit_at((section, offset))
            .filter(|unit| unit.start == offset)
    }
}
