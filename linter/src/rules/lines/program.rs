//! A pass over a line program's opcodes, for what the reader's rows do not show (DWARF 5 §6.2.5).
//!
//! It steps through the bytes just as the reader does, so both find the same damage.

use std::ops::Range;

use gimli::constants::*;
use gimli::{LineProgramHeader, Reader};
use opdwarf_reader::internal::Slice;
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::Opcode;

use crate::tally::Tally;

/// An extended opcode whose length is not that of its contents.
pub struct Misfit {
    pub place: Range<usize>,
    pub code: u8,
    pub stated: usize,
    /// None if its operands are cut short.
    pub needed: Option<usize>,
}

#[derive(Default)]
pub struct Program {
    /// The offset of each sequence's first opcode.
    pub sequences: Vec<u64>,
    pub misfit: Option<Misfit>,
    /// Each with its code, unless its length is 0, and its place.
    pub unknown: Tally<(Option<u8>, Range<usize>)>,
    /// Rows, each with its file, the files that there are, and its opcode.
    pub without_file: Tally<(u64, Range<u64>, Range<usize>)>,
    /// Rows, each with its line and its opcode.
    pub below_zero: Tally<(i64, Range<usize>)>,
    /// The opcode of the first row after the last end of a sequence.
    pub unterminated: Option<Range<usize>>,
}

struct Scanner<'s, 'a> {
    program: Program,
    header: &'s LineProgramHeader<Slice<'a>>,
    vocabulary: &'s Vocabulary,
    input: Slice<'a>,
    /// The offset at which `input` ends.
    end: usize,
    file: u64,
    line: i64,
    files: Range<u64>,
    sequence_start: usize,
    /// The opcode of the sequence's first row.
    first_row: Option<Range<usize>>,
    /// Its first extended opcode of length 0. After the last sequence, that is padding.
    empty: Option<Range<usize>>,
}

impl Program {
    /// `start` is the offset of the first opcode, and `files` are the header's indexes.
    pub fn scan(
        header: &LineProgramHeader<Slice<'_>>,
        vocabulary: &Vocabulary,
        start: usize,
        files: Range<u64>,
    ) -> gimli::Result<Self> {
        let input = header.raw_program_buf();
        let mut scanner = Scanner {
            program: Self::default(),
            header,
            vocabulary,
            input,
            end: start + input.len(),
            file: 1,
            line: 1,
            files,
            sequence_start: start,
            first_row: None,
            empty: None,
        };
        while !scanner.input.is_empty() {
            scanner.step()?;
        }
        scanner.program.unterminated = scanner.first_row;
        Ok(scanner.program)
    }
}

impl Scanner<'_, '_> {
    fn offset(&self) -> usize {
        self.end - self.input.len()
    }

    #[inline]
    fn step(&mut self) -> gimli::Result<()> {
        let start = self.offset();
        match DwLns(self.input.read_u8()?) {
            DwLns(code) if code >= self.header.opcode_base() => {
                let step = (code - self.header.opcode_base()) % self.header.line_range();
                let lines = i64::from(self.header.line_base()) + i64::from(step);
                self.line = self.line.wrapping_add(lines);
                self.row(start);
            }
            DwLns(0) => self.extended(start)?,
            DW_LNS_copy => self.row(start),
            DW_LNS_set_file => self.file = self.input.read_uleb128()?,
            DW_LNS_advance_pc | DW_LNS_set_column => _ = self.input.read_uleb128()?,
            DW_LNS_advance_line => self.line = self.line.wrapping_add(self.input.read_sleb128()?),
            DW_LNS_const_add_pc => {}
            DW_LNS_fixed_advance_pc => self.input.skip(2)?,
            DwLns(code) => {
                for _ in 0..self.header.standard_opcode_lengths()[usize::from(code) - 1] {
                    self.input.skip_leb128()?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn row(&mut self, start: usize) {
        let place = start..self.offset();
        if !self.files.contains(&self.file) {
            let row = (self.file, self.files.clone(), place.clone());
            self.program.without_file.add(start, row);
        }
        if self.line < 0 {
            self.program
                .below_zero
                .add(start, (self.line, place.clone()));
        }
        self.first_row.get_or_insert(place);
    }

    /// §6.2.5.3
    fn extended(&mut self, start: usize) -> gimli::Result<()> {
        let stated = usize::try_from(self.input.read_uleb128()?).unwrap_or(usize::MAX);
        let mut operands = self.input.split(stated)?;
        let place = start..self.offset();
        let Ok(code) = operands.read_u8() else {
            self.empty.get_or_insert(place);
            return Ok(());
        };
        let taken = |rest: Slice<'_>| stated - rest.len();
        let needed = match DwLne(code) {
            DW_LNE_end_sequence => {
                self.program.sequences.push(self.sequence_start as u64);
                if let Some(empty) = self.empty.take() {
                    self.program.unknown.add(empty.start, (None, empty));
                }
                (self.sequence_start, self.first_row, self.file) = (place.end, None, 1);
                self.line = 1;
                Some(1)
            }
            DW_LNE_set_address => {
                operands.read_address(u8::try_from(operands.len()).unwrap_or(u8::MAX))?;
                Some(1 + usize::from(self.header.address_size()))
            }
            DW_LNE_set_discriminator => operands.skip_leb128().ok().map(|()| taken(operands)),
            DW_LNE_define_file => {
                self.files.end += 1;
                let name = operands.read_null_terminated_slice();
                let numbers = name.and_then(|_| (0..3).try_for_each(|_| operands.skip_leb128()));
                numbers.ok().map(|()| taken(operands))
            }
            _ => {
                if code < DW_LNE_lo_user.0 && !self.is_proposed(code) {
                    self.program.unknown.add(start, (Some(code), place));
                }
                return Ok(());
            }
        };
        if needed != Some(stated) && !self.is_proposed(code) {
            self.program.misfit.get_or_insert(Misfit {
                place,
                code,
                stated,
                needed,
            });
        }
        Ok(())
    }

    fn is_proposed(&self, code: u8) -> bool {
        let declared = &self.vocabulary.declared().line_opcodes;
        declared.contains_key(&Opcode::Extended(code))
    }
}
