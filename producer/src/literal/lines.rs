//! Reads a line table: its header, its paths, and its rows or opcodes.

use gimli::{DW_AT_null, DW_FORM_string, DW_LNCT_path, DwForm, DwLnct, Encoding};
use opdwarf_vocabulary::{Language, Set};
use opdwarf_yaml::{Field, Node, Text, Value as Yaml};

use super::{Interpreter, Wanted, is_off, is_on, units};
use crate::dwarf::{File, LineStep, LineTable, PathEntry, Paths, Row, RowFlags};
use crate::encode::usual_form;
use crate::model::{self, Either};
use crate::program::Target;

impl Interpreter<'_, '_, '_> {
    pub(super) fn line_table(
        &mut self,
        field: &Field<model::Lines>,
        of_unit: Encoding,
        target: &Target,
    ) -> LineTable {
        let none = model::Lines::default();
        let lines = field.get().unwrap_or(&none);
        let encoding = Encoding {
            version: lines
                .version
                .get()
                .map_or(of_unit.version, |version| version.0 as u16),
            format: lines.dwarf64.copied().map_or(of_unit.format, units::format),
            ..of_unit
        };
        if encoding.version < 5 {
            self.refuse(
                &[
                    ("directory_format", lines.directory_format.span()),
                    ("file_format", lines.file_format.span()),
                ],
                "needs DWARF 5",
            );
        }
        let max_ops = lines.max_ops.get().map(|max_ops| max_ops.0 as u8);
        if encoding.version < 4 && max_ops != Some(1) {
            self.refuse(
                &[("max_ops", lines.max_ops.span())],
                "needs DWARF 4 or later",
            );
        }
        let max_ops = max_ops.unwrap_or(if encoding.version < 4 {
            1
        } else {
            target.max_ops
        });
        let line_base = lines.line_base.get().and_then(|node| {
            let base = self
                .decoder
                .integer(node)
                .and_then(|base| i8::try_from(base).ok());
            base.or_else(|| {
                self.decoder
                    .expected(node, "line_base", "a number from -128 to 127")
            })
        });
        let mut program = self.rows(lines, max_ops);
        let opcodes = lines
            .opcodes
            .get()
            .map(|node| self.instructions(node, "opcodes", Language::Line));
        program.extend(opcodes.into_iter().flatten().map(LineStep::Opcode));
        LineTable {
            label: self.label(&lines.label, "lines"),
            span: lines
                .opcode_base
                .span()
                .or(field.span())
                .unwrap_or_default(),
            is_stated: field.get().is_some(),
            encoding,
            header: self.header(&lines.header),
            min_inst_length: lines
                .min_inst_length
                .get()
                .map_or(target.min_inst_length, |length| length.0 as u8),
            max_ops,
            default_is_stmt: !is_off(&lines.default_is_stmt),
            line_base,
            line_range: lines.line_range.get().map(|range| range.0 as u8),
            opcode_base: lines.opcode_base.get().map(|base| base.0 as u8),
            standard_opcode_lengths: lines
                .standard_opcode_lengths
                .get()
                .map(|lengths| lengths.0.clone()),
            directories: self.paths(&lines.directory_format, &lines.directories, "directories"),
            files: self.paths(&lines.file_format, &lines.files, "files"),
            padding: lines
                .padding
                .get()
                .map(|bytes| bytes.0.clone())
                .unwrap_or_default(),
            is_tuned: false,
            is_portable: target.encoding == crate::options::Encoding::Portable && max_ops > 1,
            program,
        }
    }

    fn content(&mut self, word: &str, key: &Node) -> Option<DwLnct> {
        self.vocabulary
            .names(Set::LineContent)
            .find(word, key.span, self.decoder.mistakes)
            .map(DwLnct)
    }

    fn paths(&mut self, format: &Field<Node>, entries: &Field<Vec<Node>>, key: &str) -> Paths {
        let span = entries.span().or(format.span()).unwrap_or_default();
        let format: Option<Vec<(DwLnct, DwForm)>> = format.get().map(|node| {
            let pairs = self.entries(node, "format");
            if pairs.len() > 255 {
                return self
                    .mistake(node.span, "a format has at most 255 content types")
                    .none()
                    .unwrap_or_default();
            }
            let pair = |(word, key, value): (&str, &Node, &Node)| {
                let (content, form) = (
                    self.content(word, key),
                    self.form(self.decoder.scalar(value).unwrap_or_default(), value)?,
                );
                if matches!(
                    form,
                    gimli::DW_FORM_indirect | gimli::DW_FORM_implicit_const
                ) {
                    return self
                        .mistake(value.span, format!("a line table cannot hold {form}"))
                        .none();
                }
                Some((content?, form))
            };
            pairs.into_iter().filter_map(pair).collect()
        });
        let entries: Option<Vec<PathEntry>> = entries.get().map(|all| {
            all.iter()
                .map(|node| self.path(node, key, format.as_deref().unwrap_or_default()))
                .collect()
        });
        let is_index = |form: DwForm| {
            let form = self.vocabulary.standard_form(form);
            form == gimli::DW_FORM_strx
                || (gimli::DW_FORM_strx1..=gimli::DW_FORM_strx4).contains(&form)
        };
        let is_indexed = match &format {
            Some(format) => format.iter().any(|&(_, form)| is_index(form)),
            None => (entries.iter().flatten().flatten()).any(|&(content, _)| {
                is_index(usual_form(content, DW_FORM_string, self.vocabulary))
            }),
        };
        Paths {
            is_indexed,
            format,
            entries,
            span,
        }
    }

    fn path(&mut self, node: &Node, key: &str, format: &[(DwLnct, DwForm)]) -> PathEntry {
        let contents = match node.value {
            Yaml::Mapping(_) => self
                .entries(node, key)
                .into_iter()
                .filter_map(|(word, key, value)| Some((self.content(word, key)?, word, value)))
                .collect(),
            _ => vec![(DW_LNCT_path, key, node)],
        };
        let value = |(content, word, node): (DwLnct, &str, &Node)| {
            let is_declared = self
                .vocabulary
                .declared()
                .line_content_types
                .contains_key(&content.0);
            let for_strings = if is_declared {
                gimli::DW_FORM_line_strp
            } else {
                DW_FORM_string
            };
            let stated = format.iter().find(|(known, _)| *known == content);
            let form = stated.map_or(
                usual_form(content, for_strings, self.vocabulary),
                |(_, form)| *form,
            );
            Some((content, self.value(DW_AT_null, word, Some(form), node)?))
        };
        contents.into_iter().filter_map(value).collect()
    }

    fn rows(&mut self, lines: &model::Lines, max_ops: u8) -> Vec<LineStep> {
        let mut steps = Vec::with_capacity(lines.rows.items().len());
        let mut previous: Option<Row> = None;
        for item in lines.rows.items() {
            match item {
                Either::Scalar(node, _) => steps.extend(
                    self.instructions(node, "rows", Language::Line)
                        .into_iter()
                        .map(LineStep::Opcode),
                ),
                Either::Mapping(stated) => {
                    if previous.is_none() && stated.address.is_absent() {
                        let span = stated
                            .at
                            .span()
                            .or(stated.line.span())
                            .or(lines.rows.span())
                            .unwrap_or_default();
                        self.mistake(span, "the first row of a sequence needs an `address`");
                    }
                    let row = self.row(stated, previous.as_ref(), max_ops);
                    previous = (!row.end_sequence).then(|| row.clone());
                    steps.push(LineStep::Row(row));
                }
            }
        }
        if let Some(span) = lines.rows.span()
            && previous.is_some()
            && !is_off(&lines.terminator)
        {
            let help = "add a row with the end's address and `end_sequence: true`, or ask for the fault with `terminator: false`";
            self.mistake(span, "the last sequence of these rows does not end")
                .help(help);
        }
        steps
    }

    fn row(&mut self, row: &model::Row, previous: Option<&Row>, max_ops: u8) -> Row {
        let address = row
            .address
            .get()
            .and_then(|node| self.number(node, "address", Wanted::Address));
        let op_index = row.op_index.get().map_or(0, |index| index.0 as u8);
        if let Some(span) = row.op_index.span()
            && op_index >= max_ops.max(1)
        {
            self.mistake(
                span,
                format!("no opcode reaches op_index {op_index}, since `max_ops` is {max_ops}"),
            );
        }
        let (mut file, line, column) = match (row.at.get(), previous) {
            (Some(at), _) => (File::Path(at.file.clone()), at.line, at.column),
            (None, Some(previous)) => (previous.file.clone(), previous.line, previous.column),
            (None, None) => (File::Index(1), 1, 0),
        };
        if let Some(node) = row.file.get() {
            let index = self
                .decoder
                .integer(node)
                .and_then(|index| u64::try_from(index).ok());
            let stated = index
                .map(File::Index)
                .or_else(|| Some(File::Path(Text::read(node, "file", self.decoder)?.0)));
            file = stated.unwrap_or(file);
        }
        let word = |field: &Field<model::Word>| field.get().map(|word| word.0 as u32);
        Row {
            address: address
                .or(previous.map(|row| row.address))
                .unwrap_or_default(),
            op_index,
            file,
            line: word(&row.line).unwrap_or(line),
            column: word(&row.column).unwrap_or(column),
            flags: RowFlags {
                is_stmt: row.is_stmt.copied(),
                basic_block: is_on(&row.basic_block),
                prologue_end: is_on(&row.prologue_end),
                epilogue_begin: is_on(&row.epilogue_begin),
                isa: word(&row.isa).unwrap_or(0),
                discriminator: word(&row.discriminator).unwrap_or(0),
            },
            end_sequence: is_on(&row.end_sequence),
        }
    }
}
