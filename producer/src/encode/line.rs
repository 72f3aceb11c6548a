//! `.debug_line` (§6.2.4, §7.22).

use gimli::SectionId;
use opdwarf_vocabulary::{Language, Opcode};

use super::header::Fields;
use super::rows::{Parameters, Rows};
use super::{Context, Encoder};
use crate::assembly::{Fragment, Number, Shape};
use crate::dwarf::{File, Instruction, LineStep, LineTable, Operand};

impl Encoder<'_> {
    pub(super) fn line_table(&mut self, index: usize, of_unit: &Context) {
        let table = &self.units[index].lines;
        if !table.is_stated {
            return;
        }
        let context = Context {
            encoding: table.encoding,
            ..*of_unit
        };
        let parameters = Parameters::new(table);
        // The program is encoded before the header, since its rows can add file entries.
        let program = self.line_program(index, table, parameters, &context);

        let gimli::Encoding {
            version,
            address_size,
            format,
        } = table.encoding;
        let mut out = self.object.fragment();
        out.label(table.label);
        let mut fields = Fields::new(&table.header, out, Some("unit_length"), format, self.object);
        fields.version(version);
        if version >= 5 {
            fields.address_sizes(address_size);
        }
        let (start, end) = (self.object.label("header"), self.object.label("program"));
        fields.write(
            "header_length",
            Number::between(start, end),
            context.offset(),
        );
        fields.out.label(start);
        fields.byte("minimum_instruction_length", table.min_inst_length);
        if version >= 4 {
            fields.byte("maximum_operations_per_instruction", table.max_ops);
        }
        fields.byte("default_is_stmt", u8::from(table.default_is_stmt));
        fields.write("line_base", parameters.line_base, Shape::Signed(1));
        fields.byte("line_range", parameters.line_range);
        fields.byte("opcode_base", parameters.opcode_base);
        let operations = self.vocabulary.operations(Language::Line);
        let count = |code: u8| {
            operations
                .get(Opcode::Byte(code))
                .map_or(0, |operation| operation.operands.len() as u8)
        };
        let lengths = table
            .standard_opcode_lengths
            .clone()
            .unwrap_or_else(|| (1..parameters.opcode_base).map(count).collect());
        fields
            .out
            .comment("standard_opcode_lengths")
            .write(&lengths);
        self.paths(&mut fields, index, table, &context);
        // Other producers' tables lack a proposal's fields, so they are written only if the model gives one.
        if let Some((declared, _)) = &self.vocabulary.declared().line_header_fields
            && declared.iter().any(|field| {
                table
                    .header
                    .0
                    .iter()
                    .any(|given| *given.field == *field.name)
            })
        {
            fields.declared(declared, &context);
        }
        fields.out.write(&table.padding);
        fields.out.label(end);
        fields.out.append(program);
        if let Some(landmarks) = &mut self.landmarks {
            landmarks.line_tables.extend([table.label, fields.end]);
        }
        let out = fields.finish(self.mistakes);
        self.add_to(context.section(SectionId::DebugLine), out);
    }

    fn line_program(
        &mut self,
        index: usize,
        table: &LineTable,
        parameters: Parameters,
        context: &Context,
    ) -> Fragment {
        let mut rows = Rows::new(table, parameters, self.object.fragment());
        for step in &table.program {
            match step {
                LineStep::Row(row) => {
                    let file = match &row.file {
                        File::Index(index) => *index,
                        File::Path(path) => self.tables[index].files.index(path),
                    };
                    rows.append(row, file);
                }
                LineStep::Opcode(opcode) => {
                    self.line_opcode(&mut rows.out, opcode, parameters, context)
                }
            }
        }
        if let Some(opcode) = rows.missing {
            let message = format!(
                "the rows need {opcode}, and `opcode_base` is only {}",
                parameters.opcode_base
            );
            self.mistakes.add(table.span, message);
        }
        rows.out
    }

    fn line_opcode(
        &mut self,
        out: &mut Fragment,
        opcode: &Instruction,
        parameters: Parameters,
        context: &Context,
    ) {
        let Parameters {
            opcode_base,
            line_base,
            line_range,
        } = parameters;
        let message = match (opcode.operation.opcode, &opcode.operands[..]) {
            (Opcode::Special, [Operand::Number(operations), Operand::Number(lines)]) => {
                let advances = operations.constant().zip(lines.constant());
                match advances.and_then(|(operations, lines)| {
                    Some((parameters.special(operations, lines)?, operations, lines))
                }) {
                    Some((code, operations, lines)) => {
                        return out
                            .comment(format_args!(
                                "special: {operations} operations, {lines} lines"
                            ))
                            .u8(code);
                    }
                    None => format!(
                        "no special opcode advances so, with line_base {line_base}, line_range {line_range} and opcode_base {opcode_base}"
                    ),
                }
            }
            (Opcode::Special, _) => "`special` takes two numbers".to_owned(),
            (Opcode::Byte(code), _) if code >= opcode_base => {
                format!(
                    "{} would be a special opcode, since `opcode_base` is {opcode_base}",
                    opcode.operation
                )
            }
            _ => return self.instruction(out, opcode, context),
        };
        self.mistakes.add(opcode.span, message);
    }
}
