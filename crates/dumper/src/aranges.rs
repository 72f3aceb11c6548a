//! `.debug_aranges` (§7.21).

use std::collections::HashSet;

use gimli::{Encoding, SectionId};
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::Kind;
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::{Dumper, Table};
use crate::input::{Address, unsigned};

impl Dumper<'_> {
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

    fn address_ranges(
        &self,
        section: usize,
        start: usize,
        owners: &mut HashSet<usize>,
    ) -> Option<(Table, usize)> {
        let mut set = self
            .input
            .contribution(section, start, self.input.file.address_size)?;
        let (version, offset) = (
            unsigned(&mut set.cursor, 2)?,
            set.cursor.operand(Kind::Offset)?,
        );
        let address_size =
            unsigned(&mut set.cursor, 1).filter(|size| (1..=8).contains(size))? as u8;
        let encoding = Encoding {
            version: 5,
            format: set.format,
            address_size,
        };
        unsigned(&mut set.cursor, 1).filter(|&selector_size| selector_size == 0)?;
        let first =
            start + (set.cursor.offset() - start).next_multiple_of(2 * usize::from(address_size));
        (first <= set.end).then_some(())?;
        // The padding means nothing. LLVM fills it with ones.
        let fill = self.input.bytes(section)[set.cursor.offset()..first]
            .first()
            .copied()
            .unwrap_or(0);

        let mut cursor = self.input.cursor(section, first..set.end, encoding);
        let mut ranges = Vec::new();
        while !cursor.rest().is_empty() {
            ranges.push(
                [
                    cursor.operand(Kind::Address)?,
                    cursor.operand(Kind::Address)?,
                ]
                .map(|operand| self.input.address(section, &operand)),
            );
        }
        let has_terminator = ranges
            .pop_if(|pair| *pair == [Address::default(), Address::default()])
            .is_some();
        let ranges = ranges.iter().map(|pair| {
            pair.iter()
                .map(|address| yaml::number(self.address(address)))
                .collect::<Vec<_>>()
        });

        let unit = self
            .input
            .section(SectionId::DebugInfo, false)
            .and_then(|info| self.input.unit_at((info, offset.value as usize)));
        let unit = unit.filter(|unit| {
            unit.start as i128 == offset.value
                && Encoding {
                    version: 5,
                    ..unit.encoding
                } == encoding
        });
        let owner = unit
            .map(|unit| unit.index)
            .filter(|&index| owners.insert(index));
        let (mut body, mut header) = (
            Mapping::default().with("ranges", ranges.collect::<Vec<_>>()),
            Mapping::default(),
        );
        body.put_if(fill != 0, "fill", yaml::number(yaml::hex(fill)));
        if owner.is_none() && offset.value != 0 {
            self.assume(Aspect::Dies);
        }
        body.put_if(!has_terminator, "terminator", false);
        header.put_if(version != 2, "version", version);
        header.put_if(
            owner.is_none(),
            "debug_info_offset",
            yaml::number(self.number(section, &offset, true)),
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
            set.end,
        ))
    }
}
