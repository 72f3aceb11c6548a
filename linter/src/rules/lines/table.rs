//! One line table, decoded for the rules that judge it alone.

use std::ops::Range;
use std::sync::Arc;

use gimli::{Encoding, LineProgramHeader, Section};
use opdwarf_reader::internal::Slice;
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::{Language, Opcode, Operation};

use super::paths::{PathEntry, Paths};
use super::program::Program;
use crate::context::Context;
use crate::rules::strings::pools::{Flaw, Pool, Pools};

pub struct Table<'t, 'a> {
    pub header: &'t LineProgramHeader<Slice<'a>>,
    pub section: Slice<'a>,
    /// All that is known of the units that use it.
    pub unit: Encoding,
    pub paths: Paths,
    pub program: Program,
    pub pools: Arc<Pools>,
    vocabulary: &'t Vocabulary,
}

impl<'t, 'a> Table<'t, 'a> {
    /// None where the header or an opcode does not decode, which is `unreadable-dwarf`.
    pub fn decode(context: &Context<'t, 'a>) -> Option<Self> {
        let (unit, vocabulary) = (context.unit, context.file.vocabulary);
        let (header, section) = (
            &unit.line_header().ok()??.raw,
            *unit.dwarf.debug_line.reader(),
        );
        let lengths = header.standard_opcode_lengths();
        let start = header.raw_program_buf().offset_from(section);
        let rest = lengths.offset_from(section) + lengths.len()..start;
        let paths = Paths::parse(section, rest, header.encoding()).ok()?;
        let first = u64::from(header.version() < 5);
        let files = first..first + paths.files.entries.len() as u64;
        Some(Self {
            header,
            section,
            unit: unit.raw.encoding(),
            paths,
            program: Program::scan(header, vocabulary, start, files).ok()?,
            pools: context.file.analysis(),
            vocabulary,
        })
    }

    /// That of the first directory and the first file that the header lists.
    pub fn first_index(&self) -> u64 {
        (self.header.version() < 5).into()
    }

    /// The offset of `standard_opcode_lengths`.
    pub fn lengths_start(&self) -> usize {
        self.header
            .standard_opcode_lengths()
            .offset_from(self.section)
    }

    pub fn program_start(&self) -> usize {
        self.header.raw_program_buf().offset_from(self.section)
    }

    /// For an excerpt.
    pub fn bytes(&self, place: Range<usize>) -> String {
        crate::excerpt::hex(&self.section[place])
    }

    /// None for an opcode that a proposal declares, which has its own rule.
    pub fn known(&self, opcode: Opcode) -> Option<&Operation> {
        let is_proposed = self
            .vocabulary
            .declared()
            .line_opcodes
            .contains_key(&opcode);
        let operation = self.vocabulary.operations(Language::Line).get(opcode)?;
        (!is_proposed).then_some(operation)
    }

    /// The directories and files whose names cannot be read, each with the name's place.
    pub fn flawed_strings(&self) -> impl Iterator<Item = (&PathEntry, Pool, u64, Flaw)> {
        let Paths {
            directories, files, ..
        } = &self.paths;
        (directories.entries.iter().chain(&files.entries)).filter_map(|entry| {
            let (pool, offset) = entry.string?;
            Some((entry, pool, offset, self.pools.flaw(pool, offset)?))
        })
    }
}
