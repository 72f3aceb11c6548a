//! A line table's header (§6.2.4).

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_vocabulary::internal::{Instructions, Kind, Language, Opcode, Set};

use crate::model::{Dumper, Table};
use crate::names::leb128_size;
use crate::parse::{Place, Unit, Value, unsigned};
use crate::yaml::{self, Mapping, Yaml, hex_bytes};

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

#[derive(Default)]
struct Paths<'f> {
    format: Vec<(DwLnct, DwForm)>,
    entries: Vec<Vec<Content<'f>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content<'f> {
    Text(&'f [u8]),
    Bytes(&'f [u8]),
    Number(i128),
}

impl<'f> Paths<'f> {
    fn get(&self, index: usize, wanted: DwLnct) -> Option<Content<'f>> {
        Some(
            self.entries.get(index)?[self
                .format
                .iter()
                .position(|(content, _)| *content == wanted)?],
        )
    }

    fn path(&self, index: usize) -> Option<&'f [u8]> {
        match self.get(index, DW_LNCT_path)? {
            Content::Text(path) => Some(path),
            _ => None,
        }
    }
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
            Some(Content::Number(directory @ 1..)) if !name.starts_with(b"/") => {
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

/// As bytes where a model would take the text for an index.
pub fn path_value(path: &[u8]) -> Yaml {
    let first = path.split(|&byte| byte == b':').next().unwrap_or_default();
    match opdwarf_yaml::parse_integer(&String::from_utf8_lossy(first)) {
        Some(_) => Mapping::default().with("bytes", hex_bytes(path)).into(),
        None => yaml::text(path),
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
        let mut users: BTreeMap<Place, &Unit> = BTreeMap::new();
        for unit in &self.input.units {
            self.input
                .base(unit, SectionId::DebugLine)
                .into_iter()
                .for_each(|place| _ = users.entry(place).or_insert(unit));
        }
        let (mut tables, mut place) = (Vec::new(), (section, 0));
        loop {
            let owner = users.get(&place);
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

    /// Before DWARF 5 the format is fixed, and has `before_5` fields.
    fn paths(
        &self,
        cursor: &mut Instructions<'d>,
        section: usize,
        before_5: Option<usize>,
        is_split: bool,
    ) -> Option<Paths<'d>> {
        let mut paths = Paths::default();
        if let Some(fields) = before_5 {
            let rest = [DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size]
                .map(|content| (content, DW_FORM_udata));
            paths.format = [(DW_LNCT_path, DW_FORM_string)]
                .into_iter()
                .chain(rest)
                .take(fields)
                .collect();
            while *cursor.rest().first()? != 0 {
                paths
                    .entries
                    .push(self.path(cursor, section, &paths.format, is_split)?);
            }
            cursor.skip(1);
            return Some(paths);
        }
        for _ in 0..unsigned(cursor, 1)? {
            let [content, form] =
                [(); 2].map(|()| u16::try_from(cursor.operand(Kind::Uleb128)?.value).ok());
            let content = content
                .map(DwLnct)
                .filter(|content| paths.format.iter().all(|(known, _)| known != content))?;
            paths.format.push((content, DwForm(form?)));
        }
        let count = cursor
            .operand(Kind::Uleb128)
            .filter(|count| count.value == 0 || !paths.format.is_empty())
            .filter(|count| count.place.len() == leb128_size(count.value, false))?;
        paths.entries = (0..count.value)
            .map(|_| self.path(cursor, section, &paths.format, is_split))
            .collect::<Option<_>>()?;
        paths
            .format
            .iter()
            .all(|&(_, form)| is_path_form(form))
            .then_some(paths)
    }

    fn path(
        &self,
        cursor: &mut Instructions<'d>,
        section: usize,
        format: &[(DwLnct, DwForm)],
        is_split: bool,
    ) -> Option<Vec<Content<'d>>> {
        let content = |&(_, form): &(DwLnct, DwForm)| {
            let operand = Value::read(DW_AT_null, form, 0, cursor)
                .filter(|_| is_path_form(form))?
                .operand;
            let bytes = &self.input.bytes(section)[operand.place];
            let strings = |id: SectionId, is_split: bool| {
                self.string((self.input.section(id, is_split)?, operand.value as usize))
            };
            Some(match form {
                DW_FORM_string => Content::Text(bytes),
                DW_FORM_strp => Content::Text(strings(SectionId::DebugStr, is_split)?),
                DW_FORM_line_strp => Content::Text(strings(SectionId::DebugLineStr, false)?),
                DW_FORM_data16 | DW_FORM_block => Content::Bytes(bytes),
                _ => Content::Number(operand.value),
            })
        };
        format.iter().map(content).collect()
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
        if !self.options.rows {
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
        for (paths, format_key, key) in [
            (&header.directories, "directory_format", "directories"),
            (&header.files, "file_format", "files"),
        ] {
            let name = |set: Set, code: u16| {
                self.options
                    .vocabulary
                    .names(set)
                    .name(code)
                    .map_or_else(|| yaml::hex(code), str::to_owned)
            };
            let format = paths.format.iter().map(|(content, form)| {
                (
                    name(Set::LineContent, content.0),
                    name(Set::Form, form.0).into(),
                )
            });
            body.put_if(
                header.encoding.version >= 5,
                format_key,
                Mapping(format.collect()),
            );
            let entry = |entry: &Vec<Content<'_>>| {
                let given = paths
                    .format
                    .iter()
                    .zip(entry)
                    .filter(|(_, value)| **value != Content::Number(0));
                let given = given.map(|((content, _), value)| {
                    let value = match *value {
                        Content::Text(text) => yaml::text(text),
                        Content::Bytes(bytes) => hex_bytes(bytes).replace(' ', "").into(),
                        Content::Number(number) => number.into(),
                    };
                    (name(Set::LineContent, content.0), value)
                });
                let mut given: Vec<(String, Yaml)> = given.collect();
                let is_alone = given.len() == 1;
                let alone = given.pop_if(|(key, value)| {
                    is_alone && key == "path" && matches!(value, Yaml::Scalar(_))
                });
                alone.map_or(Mapping(given).into(), |(_, path)| path)
            };
            body.put(key, paths.entries.iter().map(entry).collect::<Vec<Yaml>>());
        }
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
        if self.options.rows {
            self.all_rows(header, body)
        } else {
            body.put_some("opcodes", self.opcodes(header))
        }
    }
}

fn is_path_form(form: DwForm) -> bool {
    matches!(
        form,
        DW_FORM_string
            | DW_FORM_strp
            | DW_FORM_line_strp
            | DW_FORM_udata
            | DW_FORM_data1
            | DW_FORM_data2
            | DW_FORM_data4
            | DW_FORM_data8
            | DW_FORM_data16
            | DW_FORM_block
    )
}
