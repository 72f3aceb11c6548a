use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_dwarf::tables::line_program::{LineOpcode, LineProgram};
use opdwarf_dwarf::tables::operands::{Instructions, Undecodable};
use opdwarf_vocabulary::{Language, Opcode, Operation, Vocabulary};

use crate::context::Context;
use crate::proposals::operands::kinds;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-line-opcode-malformed",
    severity: Severity::Error,
    summary: "The length that a line table gives a proposal's opcode disagrees with its operands.",
    why: "Readers that know the opcode and readers that skip it go on at different bytes.",
    details: "It needs `--proposal`. An extended opcode's operands must fill its length exactly. A \
        standard opcode's entry in `standard_opcode_lengths` must be the number of its operands, \
        whether or not the program uses it. In a table whose `opcode_base` is not above the code, \
        the code is a special opcode, and is skipped.",
    reference: "DWARF 5 §6.2.3 and §6.2.4, and the proposal",
};

/// A line table's header, with the opcodes that proposals declare.
struct ProposedOpcodes<'t, 'a> {
    vocabulary: &'t Vocabulary,
    header: &'t LineHeader<'a>,
}

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if let Some(uses) = &context.uses
        && uses.vocabulary.declared().has_opcodes(Language::Line)
        && let Ok(Some(header)) = context.unit.line_header()
    {
        let table = ProposedOpcodes {
            vocabulary: uses.vocabulary,
            header,
        };
        let miscounted = table.check_header(report);
        if context.unit.owns_line_table() {
            table.check_program(&miscounted, report);
        }
    }
}

impl ProposedOpcodes<'_, '_> {
    /// A declared opcode as the subject of a sentence.
    fn describe(&self, operation: &Operation) -> Option<String> {
        let declared = self.vocabulary.declared();
        let proposal = declared.proposal_of_opcode(Language::Line, operation.opcode)?;
        Some(format!("{operation} of the proposal `{proposal}`"))
    }

    /// Checks `standard_opcode_lengths`, and returns the opcodes whose entries are wrong.
    fn check_header(&self, report: &mut Report<'_, '_>) -> Vec<u8> {
        let operations = self.vocabulary.operations(Language::Line);
        let lengths = self.header.standard_opcode_lengths;
        let mut miscounted = Vec::new();
        for (code, &count) in (1..=u8::MAX).zip(lengths) {
            if let Some(operation) = operations.get(Opcode::Byte(code))
                && operation.operands.len() != usize::from(count)
                && let Some(subject) = self.describe(operation)
            {
                let offset = self.header.opcode_lengths_offset() + usize::from(code - 1);
                let message = format!(
                    "the standard_opcode_lengths entry for {subject} is {count}, not {}",
                    operation.operands.len()
                );
                let label = format!("its operands: {}", kinds(operation));
                report.line_bytes(offset, &[count], message, label);
                miscounted.push(code);
            }
        }
        miscounted
    }

    /// Checks the lengths of extended opcodes. It stops at damage, which `unreadable-dwarf` reports.
    fn check_program(&self, miscounted: &[u8], report: &mut Report<'_, '_>) -> Option<()> {
        let operations = self.vocabulary.operations(Language::Line);
        let LineHeader {
            section, encoding, ..
        } = *self.header;
        let mut program = LineProgram::new(self.header);
        loop {
            let executed = program.step().ok()??;
            let place = executed.place;
            match executed.opcode {
                LineOpcode::Extended(_) => {
                    let decoded = Instructions::new(section, place.clone(), encoding)
                        .next_extended(operations)?;
                    if let Err(Undecodable::Operands(operation)) = decoded
                        && let Some(subject) = self.describe(operation)
                    {
                        let message = format!("the length of {subject} does not fit its operands");
                        let label = format!("its operands: {}", kinds(operation));
                        report.line_bytes(place.start, &section[place], message, label);
                    }
                }
                // Nothing says where the next opcode starts.
                LineOpcode::Standard(opcode) if miscounted.contains(&opcode.0) => return None,
                _ => {}
            }
        }
    }
}
