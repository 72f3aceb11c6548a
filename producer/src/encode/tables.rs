//! Strings, and the tables of addresses, of string offsets and of address ranges.

use std::collections::HashMap;
use std::hash::Hash;

use gimli::{Encoding, SectionId};

use super::header::Fields;
use super::{Context, Encoder};
use crate::assembly::{Label, Number, Shape};
use crate::dwarf::{Header, Text};

/// A table whose entries are referred to by index. Equal entries resolve to the first one's index.
pub struct Indexed<K, T> {
    entries: Vec<T>,
    indexes: HashMap<K, usize>,
}

impl<K: Eq + Hash, T: Clone> Indexed<K, T> {
    pub fn new(entries: &[T], key: impl Fn(&T) -> K) -> Self {
        let indexes = entries
            .iter()
            .map(key)
            .enumerate()
            .rev()
            .map(|(index, key)| (key, index));
        Self {
            entries: entries.to_vec(),
            indexes: indexes.collect(),
        }
    }

    pub fn index(&mut self, key: K, entry: &T) -> usize {
        *self.indexes.entry(key).or_insert_with(|| {
            self.entries.push(entry.clone());
            self.entries.len() - 1
        })
    }
}

impl Encoder<'_> {
    pub(super) fn string(&mut self, section: &'static str, text: &Text) -> Label {
        *self
            .strings
            .entry((section, text.clone()))
            .or_insert_with(|| {
                let label = self.object.label("string");
                let out = &mut self.object.section(section).contents;
                out.label(label);
                out.string(text);
                label
            })
    }

    /// Starts a table's header with its length and version. Before DWARF 5, these tables have no header.
    pub(super) fn table_header<'h>(
        &mut self,
        header: &'h Header,
        encoding: Encoding,
    ) -> Fields<'h> {
        let length = (encoding.version >= 5).then_some("unit_length");
        let mut fields = Fields::new(
            header,
            self.object.fragment(),
            length,
            encoding.format,
            self.object,
        );
        if length.is_some() {
            fields.version(encoding.version);
        }
        fields
    }

    /// Writes the unit's contribution to `.debug_addr` (§7.27).
    pub(super) fn address_table(&mut self, index: usize, context: &Context) {
        let (table, encoding) = (&self.units[index].addresses, context.encoding);
        let entries = std::mem::take(&mut self.tables[index].addresses.entries);
        if entries.is_empty() && !table.is_stated {
            return;
        }
        let mut fields = self.table_header(&table.header, encoding);
        if encoding.version >= 5 {
            fields.address_sizes(encoding.address_size);
        }
        fields.out.label(table.label);
        for (index, address) in entries.into_iter().enumerate() {
            fields.out.comment(format_args!("address {index}")).number(
                address,
                context.address(),
                "an address",
            );
        }
        let out = fields.finish(self.mistakes);
        self.add_to(SectionId::DebugAddr.name(), out);
    }

    /// Writes the unit's contribution to `.debug_str_offsets` (§7.26).
    pub(super) fn string_offsets_table(&mut self, index: usize, context: &Context) {
        let (table, encoding) = (&self.units[index].string_offsets, context.encoding);
        let entries = std::mem::take(&mut self.tables[index].strings.entries);
        if entries.is_empty() && !table.is_stated {
            return;
        }
        let mut fields = self.table_header(&table.header, encoding);
        if encoding.version >= 5 {
            fields.write("padding", 0, Shape::Unsigned(2));
        }
        fields.out.label(table.label);
        for (index, text) in entries.iter().enumerate() {
            let string = self.string(context.section(SectionId::DebugStr), text);
            let comment = || format!("string {index}, \"{}\"", String::from_utf8_lossy(text));
            fields
                .out
                .comment_with(comment)
                .number(string, context.offset(), "an offset");
        }
        let out = fields.finish(self.mistakes);
        self.add_to(context.section(SectionId::DebugStrOffsets), out);
    }

    /// Writes the unit's set in `.debug_aranges` (§7.21).
    pub(super) fn aranges(&mut self, index: usize, context: &Context) {
        let (unit, encoding) = (&self.units[index], context.encoding);
        let Some(aranges) = &unit.aranges else {
            return;
        };
        let mut fields = Fields::new(
            &aranges.header,
            self.object.fragment(),
            Some("unit_length"),
            encoding.format,
            self.object,
        );
        fields.version(2); // This table keeps version 2 in DWARF 5.
        let offset = if unit.entries.is_some() {
            unit.label.into()
        } else {
            Number::default()
        };
        fields.write("debug_info_offset", offset, context.offset());
        fields.address_sizes(encoding.address_size);
        let size = fields.out.known_size().unwrap_or(0);
        let padding = size.next_multiple_of(2 * usize::from(encoding.address_size)) - size;
        if padding > 0 {
            fields
                .out
                .comment("padding")
                .write(&vec![aranges.fill; padding]);
        }
        let terminator = (!aranges.lacks_terminator).then(Default::default);
        for [start, length] in aranges.ranges.iter().copied().chain(terminator) {
            fields
                .out
                .comment("start")
                .number(start, context.address(), "an address");
            fields
                .out
                .comment("length")
                .number(length, context.address(), "an address");
        }
        let out = fields.finish(self.mistakes);
        self.add_to(SectionId::DebugAranges.name(), out);
    }
}
