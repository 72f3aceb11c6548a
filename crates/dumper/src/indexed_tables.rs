//! The tables that indexed forms use: `.debug_addr` (§7.27) and `.debug_str_offsets` (§7.26).

use std::collections::{BTreeMap, HashSet};

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::{Dumper, Table, WrittenIndexedTable};
use crate::input::{SectionOffset, Unit};

/// The model's key for the tables of this section, which also starts their labels.
fn model_key(id: SectionId) -> &'static str {
    if id == SectionId::DebugAddr {
        "addresses"
    } else {
        "string_offsets"
    }
}

/// Whether a table that was written for one encoding serves a unit of the other.
pub fn have_same_layout(a: Encoding, b: Encoding) -> bool {
    (a.version < 5, a.format, a.address_size) == (b.version < 5, b.format, b.address_size)
}

/// States a table's version if it is not its unit's. Versions 5 and 6 have one layout, and can be mixed.
pub fn put_version(body: &mut Mapping, table: Encoding, owner: Option<&Unit>) {
    if owner.is_some_and(|owner| owner.encoding.version != table.version) {
        body.put("header", Mapping::default().with("version", table.version));
    }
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

    /// The address at this index, if a model that states the address gets the same index.
    pub fn indexed_address(&self, unit: &Unit, index: i128) -> Option<String> {
        if !self.keeps_index(unit, SectionId::DebugAddr, index) {
            return None;
        }
        Some(self.address(&self.input.address_at_index(unit, index)?))
    }

    /// The label that the unit's base attribute holds, if its table is in the model.
    pub fn index_label(&self, unit: &Unit, id: SectionId) -> Option<String> {
        let base = self
            .input
            .base(unit, id)
            .filter(|base| self.indexes.borrow().contains_key(base))?;
        Some(self.label(base, model_key(id)))
    }

    /// The tables of a section, up to the first that a model cannot state.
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

    /// The table at `start`, with the encoding that its model has. `users` has the units by their bases.
    fn find_indexed_table(
        &self,
        kind: IndexedTableKind,
        (section, start): SectionOffset,
        users: &BTreeMap<usize, &Unit>,
    ) -> Option<(IndexedTable, Encoding)> {
        let bytes = self.input.slice(section);
        if let Some(unit) = users.get(&start).filter(|unit| unit.encoding.version < 5) {
            // GNU's tables have no header, so each runs up to the next.
            let next = users.range(start + 1..).next();
            let end = next.map_or(bytes.len(), |(&base, unit)| match unit.encoding.version {
                ..5 => base,
                _ => base.saturating_sub(kind.header_size(unit.encoding.format)),
            });
            let table =
                IndexedTable::without_header(kind, start, end.min(bytes.len()), unit.encoding)?;
            return (table.entries_end() == table.end).then_some((table, unit.encoding));
        }
        let table = IndexedTable::starting_at(kind, bytes, start)?;
        let units_address_size = users
            .get(&table.base)
            .map(|unit| unit.encoding.address_size);
        let encoding = Encoding {
            version: table.version,
            format: table.format,
            address_size: (table.address_size.or(units_address_size))
                .unwrap_or(self.input.file.address_size),
        };
        (table.segment_selector_size == 0).then_some((table, encoding))
    }

    /// The model of the table at `start`, and its end. None if a model cannot state it.
    fn index_table(
        &self,
        id: SectionId,
        (section, start): SectionOffset,
        is_split: bool,
        users: &BTreeMap<usize, &Unit>,
    ) -> Option<(Table, usize)> {
        let kind = IndexedTableKind::in_section(id)?;
        let (table, encoding) = self.find_indexed_table(kind, (section, start), users)?;
        let (base, end) = (table.base, table.end);
        let fields = table.entries(self.input.slice(section)).iter();
        let (entries, is_first) = if kind == IndexedTableKind::Addresses {
            let addresses =
                fields.map(|field| self.input.relocated(section, &field.place, field.value));
            let texts = Vec::from_iter(addresses.map(|address| self.address(&address)));
            let is_first = first_occurrences(&texts);
            (
                Vec::from_iter(texts.into_iter().map(yaml::number)),
                is_first,
            )
        } else {
            let strings = self.input.section(SectionId::DebugStr, is_split)?;
            let texts = fields.map(|field| self.string((strings, field.value.try_into().ok()?)));
            let texts: Vec<&[u8]> = texts.collect::<Option<_>>()?;
            (
                texts.iter().map(|text| yaml::text(text)).collect(),
                first_occurrences(&texts),
            )
        };
        self.indexes
            .borrow_mut()
            .insert((section, base), WrittenIndexedTable { encoding, is_first });
        let owner = users
            .get(&base)
            .copied()
            .filter(|unit| have_same_layout(unit.encoding, encoding));
        let mut body = Mapping::default();
        put_version(&mut body, encoding, owner);
        body.put_if(
            !is_split && users.contains_key(&base),
            "label",
            self.label((section, base), model_key(id)),
        );
        Some((
            Table {
                owner: owner.map(|unit| unit.index),
                encoding,
                is_split,
                key: model_key(id),
                body: body.with("entries", entries),
            },
            end,
        ))
    }
}

/// For each entry, whether no earlier one is equal to it.
fn first_occurrences<T: Eq + std::hash::Hash>(entries: &[T]) -> Vec<bool> {
    let mut seen = HashSet::new();
    entries.iter().map(|entry| seen.insert(entry)).collect()
}
