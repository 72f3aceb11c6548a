//! A line table's directories and files (§6.2.4).

use std::collections::HashMap;

use gimli::constants::*;
use opdwarf_vocabulary::{Set, Vocabulary};

use super::header::Fields;
use super::{Context, Encoder};
use crate::assembly::{Number, Shape};
use crate::dwarf::{Attribute, LineTable, PathEntry, Paths, Text, Unit, Value};

pub struct Files {
    entries: Vec<PathEntry>,
    indexes: HashMap<Text, u64>,
    /// Before DWARF 5 the files count from 1.
    first: u64,
}

fn path_entry(path: &Text) -> PathEntry {
    vec![(DW_LNCT_path, Value::String(path.clone()))]
}

fn root_string(unit: &Unit, name: DwAt) -> Option<&Text> {
    match unit.root()?.value(name)? {
        Value::String(text) => Some(text),
        _ => None,
    }
}

impl Files {
    /// File 0 must be the unit's own. As GCC does, we repeat it as file 1 and refer only to that,
    /// since 0 meant no file before DWARF 5 and some readers still take it so.
    pub fn new(unit: &Unit) -> Self {
        let first = u64::from(unit.lines.encoding.version < 5);
        let entries = unit.lines.files.entries.clone().unwrap_or_else(|| {
            let primary = root_string(unit, DW_AT_name);
            primary.map_or_else(Vec::new, |primary| {
                vec![path_entry(primary); 2 - first as usize]
            })
        });
        let mut indexes = HashMap::new();
        for (index, entry) in (first..).zip(&entries) {
            if let Some((_, Value::String(path))) =
                entry.iter().find(|(content, _)| *content == DW_LNCT_path)
            {
                let known = indexes.entry(path.clone()).or_insert(index);
                *known = if *known == 0 { index } else { *known };
            }
        }
        Self {
            entries,
            indexes,
            first,
        }
    }

    /// The first file with this path. A path that is new gets an entry.
    pub fn index(&mut self, path: &Text) -> u64 {
        if let Some(&index) = self.indexes.get(path) {
            return index;
        }
        let copies = if self.entries.is_empty() {
            2 - self.first
        } else {
            1
        };
        self.entries.extend((0..copies).map(|_| path_entry(path)));
        let index = self.first + self.entries.len() as u64 - 1;
        self.indexes.insert(path.clone(), index);
        index
    }
}

impl Encoder<'_> {
    pub(super) fn paths(
        &mut self,
        fields: &mut Fields<'_>,
        index: usize,
        table: &LineTable,
        context: &Context,
    ) {
        let files = std::mem::take(&mut self.tables[index].files.entries);
        let directories = table.directories.entries.clone().unwrap_or_else(|| {
            let comp_dir = root_string(&self.units[index], DW_AT_comp_dir)
                .cloned()
                .unwrap_or(Text::from(*b"."));
            (table.encoding.version >= 5)
                .then(|| path_entry(&comp_dir))
                .into_iter()
                .collect()
        });
        let contents = [
            DW_LNCT_path,
            DW_LNCT_directory_index,
            DW_LNCT_timestamp,
            DW_LNCT_size,
        ];
        for (stated, entries, [format_count, count], [usual, before_5]) in [
            (
                &table.directories,
                &directories,
                ["directory_entry_format_count", "directories_count"],
                [1, 1],
            ),
            (
                &table.files,
                &files,
                ["file_name_entry_format_count", "file_names_count"],
                [2, 4],
            ),
        ] {
            let format: Vec<_> = if table.encoding.version >= 5 {
                entry_format(
                    stated,
                    entries,
                    &contents[..usual],
                    self.vocabulary,
                    context,
                )
            } else {
                contents[..before_5]
                    .iter()
                    .map(|&content| (content, standard_form(content, DW_FORM_string)))
                    .collect()
            };
            if table.encoding.version >= 5 {
                fields.byte(format_count, format.len());
                for (content, form) in &format {
                    let name = self.vocabulary.names(Set::LineContent).full_name(content.0);
                    fields.out.comment(name).uleb128(content.0);
                    fields.out.comment(form).uleb128(form.0);
                }
                fields.write(count, entries.len(), Shape::Uleb128);
            }
            entries
                .iter()
                .for_each(|entry| self.path(fields, entry, &format, stated, context));
            if table.encoding.version < 5 {
                fields.out.comment("end of the names").u8(0);
            }
        }
    }

    fn path(
        &mut self,
        fields: &mut Fields<'_>,
        entry: &PathEntry,
        format: &[(DwLnct, DwForm)],
        stated: &Paths,
        context: &Context,
    ) {
        if let Some((extra, _)) = entry
            .iter()
            .find(|(content, _)| !format.iter().any(|(known, _)| known == content))
        {
            let extra = self.vocabulary.names(Set::LineContent).full_name(extra.0);
            let message =
                format!("an entry here has {extra}, for which the table's format has no place");
            let help = if context.encoding.version < 5 {
                "only a line table of DWARF 5 or later can have it"
            } else {
                "add it to `file_format` or `directory_format`"
            };
            self.mistakes.add(stated.span, message).help(help);
        }
        for &(content, form) in format {
            let given = entry
                .iter()
                .find(|(known, _)| *known == content)
                .map(|(_, value)| value.clone());
            let value = given.unwrap_or_else(|| match self.vocabulary.standard_form(form) {
                DW_FORM_data16 => Value::Block(vec![0; 16]),
                DW_FORM_string | DW_FORM_line_strp | DW_FORM_strp => Value::String(Text::default()),
                DW_FORM_null => {
                    let name = self.vocabulary.names(Set::LineContent).full_name(content.0);
                    self.mistakes.add(
                        stated.span,
                        format!("an entry here lacks {name}, whose form has no default value"),
                    );
                    Value::Absent
                }
                _ => Value::Raw(Number::default()),
            });
            let name = || self.vocabulary.names(Set::LineContent).full_name(content.0);
            fields.out.comment_with(|| match &value {
                Value::String(text) if form != DW_FORM_string => {
                    format!("{} \"{}\"", name(), String::from_utf8_lossy(text))
                }
                _ => name(),
            });
            let attribute = Attribute {
                span: stated.span,
                ..Attribute::new(DW_AT_null, value)
            };
            self.value(&mut fields.out, &attribute, form, context);
        }
    }
}

/// Whether the table's formats store a string as an index into `.debug_str_offsets`.
pub fn are_indexed(table: &LineTable) -> bool {
    table.directories.is_indexed || table.files.is_indexed
}

/// The form of a content type where the model chooses none.
pub fn usual_form(content: DwLnct, for_strings: DwForm, vocabulary: &Vocabulary) -> DwForm {
    let Some(declared) = vocabulary.declared().line_content_types.get(&content.0) else {
        return standard_form(content, for_strings);
    };
    match declared.forms[0] {
        DW_FORM_line_strp if declared.forms.contains(&for_strings) => for_strings,
        first => first,
    }
}

fn standard_form(content: DwLnct, for_strings: DwForm) -> DwForm {
    match content {
        DW_LNCT_path | DW_LNCT_LLVM_source => for_strings,
        DW_LNCT_MD5 => DW_FORM_data16,
        _ => DW_FORM_udata,
    }
}

fn entry_format(
    stated: &Paths,
    entries: &[PathEntry],
    usual: &[DwLnct],
    vocabulary: &Vocabulary,
    context: &Context,
) -> Vec<(DwLnct, DwForm)> {
    stated.format.clone().unwrap_or_else(|| {
        let mut contents: Vec<DwLnct> = entries
            .iter()
            .flatten()
            .map(|(content, _)| *content)
            .chain(usual.iter().copied())
            .collect();
        contents.sort();
        contents.dedup();
        // A .dwo file has no `.debug_line_str`.
        let for_strings = if context.is_split {
            DW_FORM_string
        } else {
            DW_FORM_line_strp
        };
        contents
            .into_iter()
            .map(|content| (content, usual_form(content, for_strings, vocabulary)))
            .collect()
    })
}
