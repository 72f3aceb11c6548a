//! A line table's directories and files (§6.2.4).

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::{Kind, Set};

use crate::model::Dumper;
use crate::names::{is_padded, leb128_size};
use crate::parse::{Value, unsigned};
use crate::yaml::{self, Mapping, Yaml, hex_bytes};

#[derive(Default)]
pub struct Paths<'f> {
    format: Vec<(DwLnct, DwForm)>,
    pub entries: Vec<Vec<Content<'f>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content<'f> {
    Text(&'f [u8]),
    Bytes(&'f [u8]),
    Number(i128),
    /// A ULEB128, with its size.
    Padded(i128, usize),
}

impl<'f> Paths<'f> {
    pub fn get(&self, index: usize, wanted: DwLnct) -> Option<Content<'f>> {
        Some(
            self.entries.get(index)?[self
                .format
                .iter()
                .position(|(content, _)| *content == wanted)?],
        )
    }

    pub fn path(&self, index: usize) -> Option<&'f [u8]> {
        match self.get(index, DW_LNCT_path)? {
            Content::Text(path) => Some(path),
            _ => None,
        }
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
    /// Before DWARF 5 the format is fixed, and has `before_5` fields.
    pub fn paths(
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
            // A model cannot pad these, so a table that does stays as bytes.
            let [content, form] = [(); 2].map(|()| {
                let code = cursor
                    .operand(Kind::Uleb128)
                    .filter(|code| !is_padded(code))?;
                u16::try_from(code.value).ok()
            });
            let content = content
                .map(DwLnct)
                .filter(|content| paths.format.iter().all(|(known, _)| known != content))?;
            paths.format.push((content, DwForm(form?)));
        }
        let count = cursor
            .operand(Kind::Uleb128)
            .filter(|count| count.value == 0 || !paths.format.is_empty())
            .filter(|count| !is_padded(count))?;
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
            let bytes = &self.input.bytes(section)[operand.place.clone()];
            let strings = |id: SectionId, is_split: bool| {
                self.string((self.input.section(id, is_split)?, operand.value as usize))
            };
            Some(match form {
                DW_FORM_string => Content::Text(bytes),
                DW_FORM_strp => Content::Text(strings(SectionId::DebugStr, is_split)?),
                DW_FORM_line_strp => Content::Text(strings(SectionId::DebugLineStr, false)?),
                DW_FORM_block
                    if operand.value as usize > leb128_size(bytes.len() as i128, false) =>
                {
                    return None;
                }
                DW_FORM_data16 | DW_FORM_block => Content::Bytes(bytes),
                _ if is_padded(&operand) => Content::Padded(operand.value, bytes.len()),
                _ => Content::Number(operand.value),
            })
        };
        format.iter().map(content).collect()
    }

    pub fn put_paths(
        &self,
        paths: &Paths<'_>,
        format_key: Option<&str>,
        key: &str,
        body: &mut Mapping,
    ) {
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
        if let Some(key) = format_key {
            body.put(key, Mapping(format.collect()));
        }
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
                    Content::Padded(number, size) => format!("{number}:{size}").into(),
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
