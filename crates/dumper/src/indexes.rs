//! The tables that indexed forms use: `.debug_addr` (§7.27) and `.debug_str_offsets` (§7.26).

use std::collections::{BTreeMap, HashSet};

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_vocabulary::Kind;
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::{Dumper, Table, WrittenIndexedTable};
use crate::input::{Address, SectionOffset, Unit, unsigned};

fn stem(id: SectionId) -> &'static str {
    if id == SectionId::DebugAddr {
        "addresses"
    } else {
        "string_offsets"
    }
}

fn have_same_layout(a: Encoding, b: Encoding) -> bool {
    (a.version < 5, a.format, a.address_size) == (b.version < 5, b.format, b.address_size)
}

impl Dumper<'_> {
    /// Whether a model that gives the entry's value gets this index for it.
    pub fn keeps_index(&self, unit: &Unit, id: SectionId, index: i128) -> bool {
        let indexes = self.indexes.borrow();
        let table = self
            .input
            .base(unit, id)
            .and_then(|base| indexes.get(&base))
            .filter(|table| have_same_layout(table.encoding, unit.encoding));
        self.options.function.is_some()
            || table.is_some_and(|table| {
                usize::try_from(index).is_ok_and(|index| table.is_first.get(index) == Some(&true))
            })
    }

    pub fn indexed_address(&self, unit: &Unit, index: i128) -> Option<String> {
        let address = self
            .input
            .address_at_index(unit, index)
            .filter(|_| self.keeps_index(unit, SectionId::DebugAddr, index))?;
        Some(self.address(&address))
    }

    /// What the unit's base attribute holds.
    pub fn index_label(&self, unit: &Unit, id: SectionId) -> Option<String> {
        let base = self
            .input
            .base(unit, id)
            .filter(|base| self.indexes.borrow().contains_key(base))?;
        Some(self.label(base, stem(id)))
    }

    pub fn index_tables(&self, id: SectionId, is_split: bool) -> Vec<Table> {
        let Some(section) = self.input.section(id, is_split) else {
            return Vec::new();
        };
        let users = self.input.users(id, section);
        let (mut tables, mut start) = (Vec::new(), 0);
        while let Some((table, end)) = self
            .index_table(id, (section, start), is_split, &users)
            .filter(|(_, end)| *end > start)
        {
            tables.push(table);
            start = end;
        }
        self.decoded_up_to((section, start));
        tables
    }

    fn index_table(
        &self,
        id: SectionId,
        (section, start): SectionOffset,
        is_split: bool,
        users: &BTreeMap<usize, &Unit>,
    ) -> Option<(Table, usize)> {
        let header_size = |unit: &Unit| {
            if unit.encoding.version < 5 {
                0
            } else {
                usize::from(unit.encoding.format.initial_length_size()) + 4
            }
        };
        let (encoding, base, end) = match users.get(&start).filter(|unit| unit.encoding.version < 5)
        {
            // GNU's tables have no header, so each runs up to the next.
            Some(unit) => {
                let next = users
                    .range(start + 1..)
                    .next()
                    .map(|(base, unit)| base.saturating_sub(header_size(unit)));
                (
                    unit.encoding,
                    start,
                    next.unwrap_or(usize::MAX)
                        .min(self.input.bytes(section).len()),
                )
            }
            None => {
                let mut header =
                    self.input
                        .contribution(section, start, self.input.file.address_size)?;
                let [version, first, second] =
                    [2, 1, 1].map(|size| unsigned(&mut header.cursor, size));
                let base = header.cursor.offset();
                let address_size = match id {
                    SectionId::DebugAddr => first.filter(|size| (1..=8).contains(size))? as u8,
                    _ => first.filter(|&padding| padding == 0).map(|_| {
                        users
                            .get(&base)
                            .map_or(self.input.file.address_size, |unit| {
                                unit.encoding.address_size
                            })
                    })?,
                };
                (version? == 5 && second? == 0).then_some((
                    Encoding {
                        version: 5,
                        format: header.format,
                        address_size,
                    },
                    base,
                    header.end,
                ))?
            }
        };
        let mut cursor = self.input.cursor(section, base..end, encoding);
        let kind = if id == SectionId::DebugAddr {
            Kind::Address
        } else {
            Kind::Offset
        };
        let operands: Vec<Operand> = std::iter::from_fn(|| cursor.operand(kind)).collect();
        cursor.rest().is_empty().then_some(())?;

        let (entries, is_first) = if id == SectionId::DebugAddr {
            let addresses: Vec<Address> = operands
                .iter()
                .map(|operand| self.input.address(section, operand))
                .collect();
            let texts: Vec<String> = addresses
                .iter()
                .map(|address| self.address(address))
                .collect();
            let is_first = firsts(&texts);
            (
                texts.into_iter().map(yaml::number).collect::<Vec<_>>(),
                is_first,
            )
        } else {
            let strings = self.input.section(SectionId::DebugStr, is_split)?;
            let texts: Vec<&[u8]> = operands
                .iter()
                .map(|operand| self.string((strings, operand.value as usize)))
                .collect::<Option<_>>()?;
            (
                texts.iter().map(|text| yaml::text(text)).collect(),
                firsts(&texts),
            )
        };
        self.indexes
            .borrow_mut()
            .insert((section, base), WrittenIndexedTable { encoding, is_first });
        let owner = users
            .get(&base)
            .filter(|unit| have_same_layout(unit.encoding, encoding))
            .map(|unit| unit.index);
        let mut body = Mapping::default();
        body.put_if(
            !is_split && users.contains_key(&base),
            "label",
            self.label((section, base), stem(id)),
        );
        Some((
            Table {
                owner,
                encoding,
                is_split,
                key: stem(id),
                body: body.with("entries", entries),
            },
            end,
        ))
    }
}

fn firsts<T: Eq + std::hash::Hash>(entries: &[T]) -> Vec<bool> {
    let mut seen = HashSet::new();
    entries.iter().map(|entry| seen.insert(entry)).collect()
}
