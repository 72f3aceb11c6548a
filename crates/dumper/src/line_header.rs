//! A line table's header (§6.2.4).

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::{Kind, Language, Opcode};

use crate::model::{Dumper, Table};
use crate::parse::{Place, Unit, unsigned};
use crate::paths::{Content, Paths};
use crate::yaml::{Mapping, hex_bytes};

pub struct LineHeader<'f> {
    pub section: usize,
    pub encoding: Encoding,
    /// Fields whose values the encoding does not give.
    faults: Vec<(&'static str, u64)>,
    pub min_inst_length: u8,
    pub max_ops: u8,
    pub default_is_stmt: bool,
    pub line_base: i128,
    pub line_range: u8,
    pub opcode_base: u8,
    pub opcode_lengths: &'f [u8],
    directories: Paths<'f>,
    files: Paths<'f>,
    /// The index that the producer gives each file's name.
    by_name: HashMap<&'f [u8], usize>,
    padding: &'f [u8],
    pub program: Range<usize>,
}

impl LineHeader<'_> {
    /// Before DWARF 5, files and directories count from 1.
    fn position(&self, index: i128) -> Option<usize> {
        usize::try_from(index - i128::from(self.encoding.version < 5)).ok()
    }

    /// The file's name, if a model that gives it gets this index.
    pub fn exact_name(&self, index: i128) -> Option<Vec<u8>> {
        let name = self
            .files
            .path(self.position(index)?)
            .filter(|name| self.by_name.get(name).copied() == self.position(index))?;
        Some(name.to_vec())
    }

    /// With its directory, unless that is the compilation directory.
    pub fn full_path(&self, index: i128) -> Option<Vec<u8>> {
        let position = self.position(index)?;
        let name = self.files.path(position)?;
        let directory = match self.files.get(position, DW_LNCT_directory_index) {
            Some(Content::Number(directory @ 1..) | Content::Padded(directory @ 1.., _))
                if !name.starts_with(b"/") =>
            {
                self.directories.path(self.position(directory)?)
            }
            _ => None,
        };
        Some(directory.map_or(name.to_vec(), |directory| [directory, name].join(&b'/')))
    }

    pub fn name_for_comment(&self, index: i128) -> String {
        self.position(index)
            .and_then(|position| self.files.path(position))
            .map_or("?".into(), |name| String::from_utf8_lossy(name).into())
    }
}

impl<'d> Dumper<'d> {
    /// The unit's table, if the model will have it.
    pub fn line_header_of(&self, unit: &Unit) -> Option<Rc<LineHeader<'d>>> {
        let place = self.input.base(unit, SectionId::DebugLine)?;
        if self.options.function.is_some() && !self.lines.borrow().contains_key(&place) {
            let header = self.line_header(place, unit.encoding.address_size, unit.is_split())?;
            self.lines.borrow_mut().insert(place, Rc::new(header));
        }
        self.lines.borrow().get(&place).cloned()
    }

    pub fn line_tables(&self, is_split: bool) -> Vec<Table> {
        let Some(section) = self.input.section(SectionId::DebugLine, is_split) else {
            return Vec::new();
        };
        let users = self.input.users(SectionId::DebugLine, section);
        let (mut tables, mut place) = (Vec::new(), (section, 0));
        loop {
            let owner = users.get(&place.1);
            let address_size = owner.map_or(self.input.file.address_size, |unit| {
                unit.encoding.address_size
            });
            let Some(header) = self.line_header(place, address_size, is_split) else {
                self.decoded_up_to(place);
                return tables;
            };
            let encoding = owner.map_or(header.encoding, |unit| unit.encoding);
            let mut body = Mapping::default();
            body.put_if(owner.is_some(), "label", self.label(place, "lines"));
            self.line_table(&header, encoding, &mut body);
            tables.push(Table {
                owner: owner.map(|unit| unit.index),
                encoding,
                is_split,
                key: "lines",
                body,
            });
            let end = header.program.end;
            self.lines.borrow_mut().insert(place, Rc::new(header));
            place.1 = end;
        }
    }

    fn line_header(
        &self,
        (section, start): Place,
        address_size: u8,
        is_split: bool,
    ) -> Option<LineHeader<'d>> {
        let mut table = self.input.contribution(section, start, address_size)?;
        let version =
            unsigned(&mut table.cursor, 2).filter(|version| (2..=5).contains(version))? as u16;
        let (encoding, mut faults) = (
            Encoding {
                version,
                format: table.format,
                address_size,
            },
            Vec::new(),
        );
        let mut field =
            |cursor: &mut Instructions<'_>, name: &'static str, is_usual: &dyn Fn(u64) -> bool| {
                let value = unsigned(cursor, 1)?;
                faults.extend((!is_usual(value)).then_some((name, value)));
                Some(value)
            };
        if version >= 5 {
            field(&mut table.cursor, "address_size", &|size| {
                size == u64::from(address_size)
            })?;
            field(&mut table.cursor, "segment_selector_size", &|size| {
                size == 0
            })?;
        }
        let length = usize::try_from(table.cursor.operand(Kind::Offset)?.value).ok()?;
        let program = table
            .cursor
            .offset()
            .checked_add(length)
            .filter(|&start| start <= table.end)?..table.end;
        let mut cursor = self
            .input
            .cursor(section, table.cursor.offset()..program.start, encoding);
        let min_inst_length = unsigned(&mut cursor, 1)? as u8;
        let max_ops = if version >= 4 {
            unsigned(&mut cursor, 1)? as u8
        } else {
            1
        };
        let default_is_stmt = field(&mut cursor, "default_is_stmt", &|flag| flag <= 1)? != 0;
        let (line_base, line_range) = (
            cursor.operand(Kind::Signed(1))?.value,
            unsigned(&mut cursor, 1)? as u8,
        );
        let opcode_base = unsigned(&mut cursor, 1)? as u8;
        let opcode_lengths = cursor
            .rest()
            .get(..usize::from(opcode_base.checked_sub(1)?))?;
        cursor.skip(opcode_lengths.len());
        let mut paths = |count: usize| {
            self.paths(
                &mut cursor,
                section,
                (version < 5).then_some(count),
                is_split,
            )
        };
        let (directories, files) = (paths(1)?, paths(4)?);

        // The first with the name, but file 0 only if there is no other.
        let mut by_name = HashMap::new();
        for position in (0..files.entries.len())
            .rev()
            .filter(|&position| position > 0 || version < 5)
        {
            by_name.extend(files.path(position).map(|name| (name, position)));
        }
        files
            .path(0)
            .into_iter()
            .for_each(|name| _ = by_name.entry(name).or_insert(0));
        let padding = cursor.rest();
        Some(LineHeader {
            section,
            encoding,
            faults,
            min_inst_length,
            max_ops,
            default_is_stmt,
            line_base,
            line_range,
            opcode_base,
            opcode_lengths,
            directories,
            files,
            by_name,
            padding,
            program,
        })
    }

    /// What rows need of the header.
    pub fn line_parameters(&self, header: &LineHeader<'_>, of_unit: Encoding, body: &mut Mapping) {
        body.put_if(
            header.encoding.version != of_unit.version,
            "version",
            header.encoding.version,
        );
        body.put_if(
            header.encoding.format != of_unit.format,
            "dwarf64",
            header.encoding.format == gimli::Format::Dwarf64,
        );
        body.put_if(
            header.min_inst_length != 1,
            "min_inst_length",
            header.min_inst_length,
        );
        body.put_if(header.max_ops != 1, "max_ops", header.max_ops);
        body.put_if(!header.default_is_stmt, "default_is_stmt", false);
        if header.opcode_base > 13 {
            body.put("standard_opcode_lengths", header.opcode_lengths.to_vec());
        }
    }

    fn line_table(&self, header: &LineHeader<'_>, of_unit: Encoding, body: &mut Mapping) {
        self.line_parameters(header, of_unit, body);
        if !self.writes_rows.get() {
            body.put_if(
                header.line_base != -5 || header.line_range != 14,
                "line_base",
                header.line_base,
            );
            body.put_if(header.line_range != 14, "line_range", header.line_range);
            let operations = self.options.vocabulary.operations(Language::Line);
            let usual = (1..13).map(|code| {
                operations
                    .get(Opcode::Byte(code))
                    .map_or(0, |operation| operation.operands.len() as u8)
            });
            body.put_if(
                header.opcode_base <= 13 && !usual.eq(header.opcode_lengths.iter().copied()),
                "standard_opcode_lengths",
                header.opcode_lengths.to_vec(),
            );
        }
        self.put_paths(
            &header.directories,
            (header.encoding.version >= 5).then_some("directory_format"),
            "directories",
            body,
        );
        self.put_paths(
            &header.files,
            (header.encoding.version >= 5).then_some("file_format"),
            "files",
            body,
        );
        body.put_if(
            !header.padding.is_empty(),
            "padding",
            hex_bytes(header.padding),
        );
        body.put_some(
            "header",
            Mapping(
                header
                    .faults
                    .iter()
                    .map(|&(name, value)| (name.to_owned(), value.into()))
                    .collect(),
            ),
        );
        if self.writes_rows.get() {
            self.all_rows(header, body)
        } else {
            body.put_some("opcodes", self.opcodes(header))
        }
    }
}
