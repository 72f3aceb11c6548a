//! Writes a unit's `lines`: the header of a line table, with its directories and files (§6.2.4).

use std::rc::Rc;

use gimli::{Encoding, Format, SectionId};
use opdwarf_vocabulary::{Language, Opcode, Set};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex_bytes};

use crate::dumper::{Dumper, Table};
use crate::expressions::Context;
use crate::input::{LineTable, PathField, PathTable, Unit, fits_in_model};
use crate::labels::with_size;

/// What the producer puts in a header unless the model says otherwise.
const DEFAULT_LINE_BASE: i8 = -5;
const DEFAULT_LINE_RANGE: u8 = 14;
const DEFAULT_OPCODE_BASE: u8 = 13;

impl<'d> Dumper<'d> {
    /// The unit's line table, if the model has it.
    pub fn line_table_of(&self, unit: &Unit) -> Option<Rc<LineTable<'d>>> {
        let offset = self.input.base(unit, SectionId::DebugLine)?;
        // An excerpt reads only the tables that it needs.
        if self.is_excerpt() && !self.lines.borrow().contains_key(&offset) {
            let table = LineTable::read(self.input, offset, unit.encoding.address_size)?;
            self.lines.borrow_mut().insert(offset, Rc::new(table));
        }
        self.lines.borrow().get(&offset).cloned()
    }

    /// The tables of `.debug_line`, up to the first whose header a model cannot state.
    pub fn line_tables(&self, is_split: bool) -> Vec<Table> {
        let Some(section) = self.input.section(SectionId::DebugLine, is_split) else {
            return Vec::new();
        };
        let users = self.input.users(SectionId::DebugLine, section);
        let (mut tables, mut offset) = (Vec::new(), (section, 0));
        loop {
            let owner = users.get(&offset.1);
            let address_size = owner.map_or(self.input.file.address_size, |unit| {
                unit.encoding.address_size
            });
            let Some(table) = LineTable::read(self.input, offset, address_size) else {
                self.decoded_up_to(offset);
                return tables;
            };
            self.used_strings
                .borrow_mut()
                .extend(table.string_offsets());
            let encoding = owner.map_or(table.header.encoding, |unit| unit.encoding);
            let mut body = Mapping::default();
            body.put_if(owner.is_some(), "label", self.label(offset, "lines"));
            self.put_line_table(&table, encoding, &mut body);
            tables.push(Table {
                owner: owner.map(|unit| unit.index),
                encoding,
                is_split,
                key: "lines",
                body,
            });
            let end = table.header.program.end;
            self.lines.borrow_mut().insert(offset, Rc::new(table));
            offset.1 = end;
        }
    }

    /// Adds the fields of the header on which the meaning of rows depends. `unit` is the unit's encoding.
    pub fn put_line_parameters(&self, table: &LineTable<'_>, unit: Encoding, body: &mut Mapping) {
        let header = &table.header;
        let Encoding {
            version, format, ..
        } = header.encoding;
        let min_inst_length = header.minimum_instruction_length;
        let max_ops = header.maximum_operations_per_instruction;
        body.put_if(version != unit.version, "version", version);
        body.put_if(format != unit.format, "dwarf64", format == Format::Dwarf64);
        body.put_if(min_inst_length != 1, "min_inst_length", min_inst_length);
        body.put_if(max_ops != 1, "max_ops", max_ops);
        body.put_if(header.default_is_stmt == 0, "default_is_stmt", false);
        if header.opcode_base > DEFAULT_OPCODE_BASE {
            body.put(
                "standard_opcode_lengths",
                header.standard_opcode_lengths.to_vec(),
            );
        }
    }

    /// Adds the fields of the header that only decide how opcodes are encoded.
    fn put_opcode_parameters(&self, table: &LineTable<'_>, body: &mut Mapping) {
        let header = &table.header;
        if (header.line_base, header.line_range) != (DEFAULT_LINE_BASE, DEFAULT_LINE_RANGE) {
            body.put("line_base", i128::from(header.line_base));
        }
        if header.line_range != DEFAULT_LINE_RANGE {
            body.put("line_range", header.line_range);
        }
        let operations = self.options.vocabulary.operations(Language::Line);
        let default_lengths = (1..DEFAULT_OPCODE_BASE).map(|code| {
            let operation = operations.get(Opcode::Byte(code));
            operation.map_or(0, |operation| operation.operands.len() as u8)
        });
        let lengths = header.standard_opcode_lengths;
        if header.opcode_base <= DEFAULT_OPCODE_BASE && !default_lengths.eq(lengths.iter().copied())
        {
            body.put("standard_opcode_lengths", lengths.to_vec());
        }
    }

    fn put_line_table(&self, table: &LineTable<'_>, unit: Encoding, body: &mut Mapping) {
        let header = &table.header;
        self.put_line_parameters(table, unit, body);
        if !self.writes_rows.get() {
            self.put_opcode_parameters(table, body);
        }
        for (paths, format_key, key) in [
            (&table.directories, "directory_format", "directories"),
            (&table.files, "file_format", "files"),
        ] {
            if header.encoding.version >= 5 {
                body.put(format_key, self.entry_format(paths));
            }
            let entries = paths
                .entries
                .iter()
                .map(|fields| self.path_entry(table, paths, fields));
            body.put(key, entries.collect::<Vec<_>>());
        }
        let mut overrides = Mapping::default();
        if let Some((fields, _)) = &self.options.vocabulary.declared().line_header_fields
            && let Some(values) = header.declared_fields(fields)
            && values.iter().all(fits_in_model)
        {
            self.put_declared_fields(table.section, fields, &values, &mut overrides);
        } else {
            let padding =
                &self.input.bytes(table.section)[header.files.place.end..header.program.start];
            body.put_if(!padding.is_empty(), "padding", hex_bytes(padding));
        }
        for &(field, value) in &table.unusual_fields {
            overrides.put(field, value);
        }
        body.put_some("header", overrides);
        if self.writes_rows.get() {
            self.put_rows(table, body);
        } else {
            body.put_some("opcodes", self.opcodes(table));
        }
    }

    fn name_or_hex(&self, set: Set, code: u16) -> String {
        self.code_name(set, code)
            .map_or_else(|| yaml::hex(code), str::to_owned)
    }

    fn entry_format(&self, paths: &PathTable<'_>) -> Mapping {
        let mut format = Mapping::default();
        for (content, form) in &paths.format {
            format.put(
                &self.name_or_hex(Set::LineContent, content.0),
                self.name_or_hex(Set::Form, form.0),
            );
        }
        format
    }

    /// A directory or a file without its fields that are 0. If only its path is left, just that.
    fn path_entry(
        &self,
        table: &LineTable<'_>,
        paths: &PathTable<'_>,
        fields: &[PathField<'_>],
    ) -> Yaml {
        let mut entry = Mapping::default();
        for ((content, form), field) in paths.format.iter().zip(fields) {
            let value = match field {
                PathField::Text(text, _) => yaml::text(text),
                PathField::Bytes(bytes) => hex_bytes(bytes).replace(' ', "").into(),
                PathField::Opaque(place) => match self.options.vocabulary.declared_form(*form) {
                    Some(form) => self.opaque_value(
                        form,
                        place.clone(),
                        Context::outside_units(table.section, table.header.encoding),
                    ),
                    None => continue,
                },
                PathField::Number(number) if number.padded_size().is_some() => {
                    with_size(number.value.to_string(), number).into()
                }
                PathField::Number(number) if number.value == 0 => continue,
                PathField::Number(number) => number.value.into(),
            };
            entry.put(&self.name_or_hex(Set::LineContent, content.0), value);
        }
        match &entry.0[..] {
            [(key, path @ Yaml::Scalar(_))] if key == "path" => path.clone(),
            _ => entry.into(),
        }
    }
}
