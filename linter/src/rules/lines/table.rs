//! One line table, decoded for the rules that need nothing else of its unit.

use std::ops::Range;
use std::sync::Arc;

use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::line_header::{LineHeader, PathEntry};
use opdwarf_vocabulary::{Language, Opcode, Operation, Vocabulary};

use crate::context::Context;
use crate::indexed_tables::unit_tables::entry_count;
use crate::line_opcodes::OpcodeFaults;
use crate::string_sections::{StringFault, StringSection, StringSections};

/// A line table's header, and what a run of its program shows.
pub struct DecodedLineTable<'t, 'a> {
    pub header: &'t LineHeader<'a>,
    /// The encoding of the units that use the table.
    pub unit: Encoding,
    /// Whether it lies in `.debug_line.dwo`.
    pub is_split: bool,
    /// For such a table, how many strings its unit can index, if that is known.
    pub indexed_strings: Option<u64>,
    pub program: OpcodeFaults,
    pub pools: Arc<StringSections>,
    /// The directories and files whose names cannot be read, each with the name's place.
    pub flawed_strings: Vec<(PathEntry<'a>, StringSection, u64, StringFault)>,
    /// The largest directory index of any entry.
    pub last_directory: Option<u64>,
    pub vocabulary: &'t Vocabulary,
}

impl<'t, 'a> DecodedLineTable<'t, 'a> {
    /// None where the header or an opcode does not decode, which is `unreadable-dwarf`.
    pub fn decode(context: &Context<'t, 'a>) -> Option<Self> {
        let (unit, vocabulary) = (context.unit, context.file.vocabulary);
        let header = unit.line_header().ok()??;
        let is_split = unit.is_split() && unit.skeleton().is_none();
        let pools = context.file.analysis::<StringSections>();
        let (mut flawed_strings, mut last_directory) = (Vec::new(), None);
        for entry in header.directories.iter().chain(header.files.iter()) {
            last_directory = last_directory.max(entry.directory_index);
            if let Some(path) = entry.path
                && let Some(pool) = StringSection::of(path.form)
                && let Some(fault) = pools.fault(pool, path.number)
            {
                flawed_strings.push((entry, pool, path.number, fault));
            }
        }
        Some(Self {
            flawed_strings,
            last_directory,
            header,
            is_split,
            indexed_strings: is_split
                .then(|| entry_count(context, SectionId::DebugStrOffsets))
                .flatten(),
            unit: unit.encoding(),
            program: context
                .line_opcodes
                .take()
                .or_else(|| OpcodeFaults::scan(header, vocabulary).ok())?,
            pools,
            vocabulary,
        })
    }

    /// These bytes of the section in hexadecimal, for a finding's excerpt.
    pub fn bytes(&self, place: Range<usize>) -> String {
        crate::excerpt::hex(&self.header.section[place])
    }

    /// The name and operands of an opcode.
    /// None for an opcode that a proposal declares, which has its own rule.
    pub fn known(&self, opcode: Opcode) -> Option<&Operation> {
        let is_proposed = self
            .vocabulary
            .declared()
            .proposal_of_opcode(Language::Line, opcode)
            .is_some();
        let operation = self.vocabulary.operations(Language::Line).get(opcode)?;
        (!is_proposed).then_some(operation)
    }
}
