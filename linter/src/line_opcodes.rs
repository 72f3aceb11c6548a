//! Finds the faults in a line program's opcodes that its rows do not show (DWARF 5 §6.2.5).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::DecodeError;
use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_dwarf::tables::line_program::{ExecutedOpcode, LineOpcode, LineProgram};
use opdwarf_vocabulary::{Language, Opcode, Vocabulary};

use crate::first_fault::FirstFault;

/// An extended opcode whose length is not that of its contents.
pub struct WrongLength {
    pub place: Range<usize>,
    pub code: u8,
    pub stated: usize,
    /// The length that the opcode and its operands take. None if the operands are cut short.
    pub needed: Option<usize>,
}

/// The faults in a line program's opcodes, and where its sequences start.
#[derive(Default)]
pub struct OpcodeFaults {
    /// The offset of each sequence's first opcode.
    pub sequences: Vec<u64>,
    /// Whether it has `DW_LNE_NVIDIA_inlined_call` or `DW_LNE_NVIDIA_set_function_name`.
    pub has_nvidia_opcodes: bool,
    /// The first extended opcode whose length is wrong.
    pub wrong_length: Option<WrongLength>,
    /// The unknown extended opcodes, each with its code and its bytes. One of length 0 has no code.
    pub unknown: FirstFault<(Option<u8>, Range<usize>)>,
    /// The rows whose file does not exist, each with that index, the valid indexes and its opcode.
    pub without_file: FirstFault<(u64, Range<u64>, Range<usize>)>,
    /// The rows whose line is negative, each with that line and its opcode.
    pub below_zero: FirstFault<(i64, Range<usize>)>,
    /// The opcode of the first row after the last end of a sequence.
    pub unterminated: Option<Range<usize>>,
}

/// Gathers the `OpcodeFaults` from the opcodes that the state machine executes.
pub struct OpcodeScanner<'v> {
    program: OpcodeFaults,
    vocabulary: &'v Vocabulary,
    /// The indexes of the files that are defined so far.
    files: Range<u64>,
    sequence_start: usize,
    /// The sequence's first extended opcode of length 0. After the last sequence, that is padding.
    empty: Option<Range<usize>>,
}

impl OpcodeFaults {
    /// Runs the program of a table whose rows no unit has asked for.
    pub fn scan(header: &LineHeader<'_>, vocabulary: &Vocabulary) -> Result<Self, DecodeError> {
        let mut scanner = OpcodeScanner::new(header, vocabulary);
        let mut machine = LineProgram::new(header);
        while let Some(executed) = machine.step()? {
            scanner.watch(&executed, &machine);
        }
        Ok(scanner.program)
    }
}

impl<'v> OpcodeScanner<'v> {
    pub fn new(header: &LineHeader<'_>, vocabulary: &'v Vocabulary) -> Self {
        Self {
            program: OpcodeFaults::default(),
            vocabulary,
            files: header.file_indexes(),
            sequence_start: header.program.start,
            empty: None,
        }
    }

    pub fn finish(self) -> OpcodeFaults {
        self.program
    }

    /// Takes note of the opcode that `machine` has just executed.
    #[inline(always)]
    pub fn watch(&mut self, executed: &ExecutedOpcode, machine: &LineProgram<'_, '_>) {
        let (place, registers) = (executed.place.clone(), &machine.registers);
        match executed.opcode {
            LineOpcode::Extended(opcode) => self.extended(opcode, place, machine),
            LineOpcode::Padding => _ = self.empty.get_or_insert(place),
            _ if executed.appends_row => {
                if !self.files.contains(&registers.file) {
                    let row = (registers.file, self.files.clone(), place.clone());
                    self.program.without_file.add(place.start, row);
                }
                if registers.line < 0 {
                    self.program
                        .below_zero
                        .add(place.start, (registers.line, place.clone()));
                }
                self.program.unterminated.get_or_insert(place);
            }
            _ => {}
        }
    }

    /// §6.2.5.3
    fn extended(&mut self, opcode: DwLne, place: Range<usize>, machine: &LineProgram<'_, '_>) {
        match opcode {
            DW_LNE_end_sequence => {
                self.program.sequences.push(self.sequence_start as u64);
                if let Some(empty) = self.empty.take() {
                    self.program.unknown.add(empty.start, (None, empty));
                }
                (self.sequence_start, self.program.unterminated) = (place.end, None);
            }
            DW_LNE_define_file => self.files.end += 1,
            DW_LNE_set_address | DW_LNE_set_discriminator => {}
            _ => {
                self.program.has_nvidia_opcodes |= matches!(opcode.0, 0x90 | 0x91);
                if opcode < DW_LNE_lo_user && !self.is_proposed(opcode) {
                    self.program
                        .unknown
                        .add(place.start, (Some(opcode.0), place));
                }
                return;
            }
        }
        // The length counts the opcode as well as its operands.
        let stated = 1 + machine.extended.place.len();
        let needed = machine.extended.needed.map(|size| 1 + size);
        if needed != Some(stated) && !self.is_proposed(opcode) {
            self.program.wrong_length.get_or_insert(WrongLength {
                place,
                code: opcode.0,
                stated,
                needed,
            });
        }
    }

    fn is_proposed(&self, opcode: DwLne) -> bool {
        let declared = self.vocabulary.declared();
        declared
            .proposal_of_opcode(Language::Line, Opcode::Extended(opcode.0))
            .is_some()
    }
}
