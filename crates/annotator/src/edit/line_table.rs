//! Writes a unit's line program again with a row for each operation, and adds the files that it lacks (§6.2).

use std::collections::HashSet;
use std::rc::Rc;

use gimli::SectionId::{DebugLine, DebugLineStr, DebugStr};
use gimli::constants::*;
use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_importer::recovered::SourceFile;
use opdwarf_producer::pieces::{Datum, LineParameters, Row};

use super::splices::Edits;
use crate::anchor::{Anchor, Word, Writer};
use crate::error::Cause;
use crate::plan::{CompilerRow, UnitPlan};

/// The rows of all sequences, with each planned function's in place of the compiler's.
pub fn rows(plan: &UnitPlan<'_, '_>, max_ops: u8, writer: &mut Writer) -> Vec<Row<Anchor>> {
    let row = |start: Word, row: &CompilerRow| Row {
        address: start.plus(row.offset),
        op_index: row.op_index,
        end_sequence: false,
        state: row.state,
    };
    let mut functions: Vec<_> = plan.functions.iter().collect();
    functions.sort_by_key(|function| (function.sequence, function.replaced_rows.start));
    let (mut functions, mut rows) = (functions.into_iter().peekable(), Vec::new());
    for (index, sequence) in plan.sequences.iter().flatten().enumerate() {
        let kept = |indexes, end: u64| {
            let kept = sequence
                .rows_with_bounds(indexes, &plan.inlined_bounds)
                .into_iter();
            kept.filter(move |kept| kept.offset < end)
                .map(|kept| row(sequence.start, &kept))
        };
        let mut copied = 0;
        while let Some(function) = functions.next_if(|function| function.sequence == index) {
            let start = function.start.addend - sequence.start.addend;
            rows.extend(kept(copied..function.replaced_rows.start, start));
            copied = function.replaced_rows.end;
            let needed = writer.operations_with_rows(&function.operations.function, max_ops);
            let own = function.rows(&HashSet::from_iter(needed));
            rows.extend(own.iter().map(|own| row(function.start, own)));
        }
        rows.extend(kept(copied..sequence.rows.len(), u64::MAX));
        if let Some(last) = rows.last_mut() {
            last.end_sequence = true;
        }
    }
    rows
}

/// Replaces the program, and the fields of the header that its opcodes depend on.
pub fn replace_program(
    header: &LineHeader<'_>,
    rows: &[Row<Anchor>],
    (word_size, max_ops): (u8, u8),
    writer: &mut Writer,
    edits: &mut Edits,
) -> Result<(), Cause> {
    let mut parameters = LineParameters {
        minimum_instruction_length: word_size,
        maximum_operations_per_instruction: max_ops,
        default_is_stmt: header.default_is_stmt != 0,
        line_base: header.line_base,
        line_range: header.line_range,
        opcode_base: header.opcode_base,
    };
    let program = writer.line_program(&mut parameters, rows)?;
    edits.replace(DebugLine, header.program.clone(), program);
    let fields = vec![
        word_size,
        max_ops,
        header.default_is_stmt,
        parameters.line_base.cast_unsigned(),
        parameters.line_range,
        header.opcode_base,
    ];
    let end = header.opcode_lengths_offset();
    let start = end - fields.len();
    edits.replace(DebugLine, start..end, fields.into());

    let format = header.encoding.format;
    edits.note_length(DebugLine, header.start..header.program.end, format);
    let header_length = (
        DebugLine.name(),
        start - usize::from(format.word_size())..start,
    );
    edits.note_offset(
        header_length,
        (DebugLine, header.program.start),
        Some(start),
    );
    Ok(())
}

/// Adds entries to the header's files, in its own format (§6.2.4.1). Their directory is that of the unit.
pub fn add_files(
    header: &LineHeader<'_>,
    files: &[Rc<SourceFile>],
    writer: &mut Writer,
    edits: &mut Edits,
) -> Result<(), Cause> {
    if files.is_empty() {
        return Ok(());
    }
    let (list, mut fields) = (&header.files, Vec::new());
    for file in files {
        for field in &list.format {
            let path = file.path.to_string_lossy();
            let text = match field.content {
                DW_LNCT_path => &path,
                _ => file.text.as_deref().unwrap_or_default(),
            };
            let value = match field.form {
                DW_FORM_string => Datum::String(text.into()),
                DW_FORM_line_strp => Datum::Word(edits.string(DebugLineStr, text.as_bytes())),
                DW_FORM_strp => Datum::Word(edits.string(DebugStr, text.as_bytes())),
                DW_FORM_data16 => Datum::Block(file.md5.unwrap_or_default().into()),
                _ => Datum::Constant(0),
            };
            fields.push((field.form, value));
        }
    }
    // DWARF 5 counts the files, and earlier versions end them with a null byte.
    let end = list.place.end - usize::from(header.encoding.version < 5);
    edits.insert(DebugLine, end, None, writer.fields(&fields)?);
    if header.encoding.version >= 5 {
        let start = list
            .format
            .last()
            .map_or(list.place.start + 1, |field| field.place.end);
        let first = list.get(0).map_or(end, |first| first.place.start);
        let count = Datum::Constant((list.len() + files.len()) as u64);
        edits.replace(
            DebugLine,
            start..first,
            writer.fields(&[(DW_FORM_udata, count)])?,
        );
    }
    Ok(())
}
