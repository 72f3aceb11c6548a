//! Checks each line table once, however many units share it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gimli::{Encoding, SectionId};

use super::table::DecodedLineTable;
use super::*;
use crate::context::{Context, UnitAnalysis};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::Report;
use crate::rule::Rule;
use crate::string_sections::{StringFault, StringSection};

/// A fault that a rule finds in a line table, with the text of its finding.
pub(super) struct LineFault {
    pub offset: usize,
    pub message: String,
    /// The bytes to show, in hexadecimal. `label` is written under them.
    pub text: String,
    pub label: &'static str,
}

/// A rule, with the function that looks for its fault in a table.
type Finder = (
    &'static Rule,
    fn(&DecodedLineTable<'_, '_>) -> Option<LineFault>,
);

/// The rules whose faults may make the opcodes misread. The first of them to find a fault gives the
/// table's only finding.
#[rustfmt::skip]
static MISREADING: [Finder; 4] = [
    (&line_address_size_mismatch::RULE, line_address_size_mismatch::find),
    (&line_operand_count_wrong::RULE, line_operand_count_wrong::find),
    (&line_header_length_mismatch::RULE, line_header_length_mismatch::find),
    (&line_opcode_length_mismatch::RULE, line_opcode_length_mismatch::find),
];

/// The rules whose faults do not affect how the rest of the table is read.
#[rustfmt::skip]
static INDEPENDENT: [Finder; 9] = [
    (&line_default_is_stmt_odd::RULE, line_default_is_stmt_odd::find),
    (&line_directory_out_of_range::RULE, line_directory_out_of_range::find),
    (&line_entry_format_invalid::RULE, line_entry_format_invalid::find),
    (&line_file_out_of_range::RULE, line_file_out_of_range::find),
    (&line_number_negative::RULE, line_number_negative::find),
    (&line_opcode_unknown::RULE, line_opcode_unknown::find),
    (&line_path_out_of_bounds::RULE, line_path_out_of_bounds::find),
    (&line_sequence_unterminated::RULE, line_sequence_unterminated::find),
    (&line_version_newer_than_unit::RULE, line_version_newer_than_unit::find),
];

/// A directory or file whose name cannot be read.
pub struct FlawedPath {
    pool: StringSection,
    flaw: StringFault,
    /// The offset of its entry in the table's header.
    pub offset: usize,
    /// The offset of its name in the string section.
    pub string: u64,
}

/// The result of checking one line table, which all units that share the table use.
#[derive(Default)]
pub struct Verdict {
    faults: Vec<(&'static Rule, LineFault)>,
    /// The first unreadable path for each string section and each kind of flaw.
    paths: Vec<FlawedPath>,
    has_whole_rows: bool,
    /// The offset of each sequence's first opcode. Sorted.
    pub sequences: Vec<u64>,
}

impl Verdict {
    fn new(table: DecodedLineTable<'_, '_>) -> Self {
        let find = |&(rule, find): &Finder| Some((rule, find(&table)?));
        if let Some(fault) = MISREADING.iter().find_map(find) {
            return Self {
                faults: vec![fault],
                ..Self::default()
            };
        }
        let mut paths: Vec<FlawedPath> = Vec::new();
        for &(ref entry, pool, string, flaw) in &table.flawed_strings {
            if !paths
                .iter()
                .any(|path| (path.pool, path.flaw) == (pool, flaw))
            {
                let offset = entry.place.start;
                paths.push(FlawedPath {
                    pool,
                    flaw,
                    offset,
                    string,
                });
            }
        }
        Self {
            faults: INDEPENDENT.iter().filter_map(find).collect(),
            paths,
            has_whole_rows: table.program.unterminated.is_none(),
            sequences: table.program.sequences,
        }
    }
}

/// Identifies a table by the memory address of its bytes and by its unit's encoding. An offset would
/// not tell apart the parts of a package.
type Key = (usize, Encoding);

#[derive(Default)]
struct Verdicts(Mutex<HashMap<Key, Arc<OnceLock<Verdict>>>>);

impl FileAnalysis for Verdicts {
    fn new(_: &FileContext<'_, '_>) -> Self {
        Self::default()
    }
}

/// The result for the table that a unit's own `DW_AT_stmt_list` names. It is empty if there is none.
#[derive(Default)]
pub struct OwnTable(Arc<OnceLock<Verdict>>);

impl UnitAnalysis for OwnTable {
    fn new(context: &Context<'_, '_>) -> Self {
        let offset = starts::stmt_list(context);
        let Some(offset) = offset.filter(|&start| starts::misplaced(context, start).is_none())
        else {
            return Self::default();
        };
        let (unit, verdicts) = (context.unit, context.file.analysis::<Verdicts>());
        let key = (
            unit.section(SectionId::DebugLine).as_ptr() as usize + offset,
            unit.encoding(),
        );
        let mut slots = verdicts.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        slot.get_or_init(|| {
            DecodedLineTable::decode(context)
                .map(Verdict::new)
                .unwrap_or_default()
        });
        Self(slot)
    }
}

impl OwnTable {
    /// The result for the table, unless a fault in it may have lost or moved rows.
    pub fn with_whole_rows(&self) -> Option<&Verdict> {
        self.0.get().filter(|verdict| verdict.has_whole_rows)
    }

    pub fn flawed_path(&self, pool: StringSection, flaw: StringFault) -> Option<&FlawedPath> {
        let paths = &self.0.get()?.paths;
        paths
            .iter()
            .find(|path| (path.pool, path.flaw) == (pool, flaw))
    }
}

/// Reports what this rule found in the unit's table.
pub(super) fn report(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let rule = report.rule();
    let table = context.analysis::<OwnTable>();
    let faults = table.0.get().map_or(&[][..], |verdict| &verdict.faults);
    for (_, fault) in faults
        .iter()
        .filter(|(finder, _)| std::ptr::eq(*finder, rule))
    {
        report
            .at(SectionId::DebugLine, fault.offset, fault.message.clone())
            .show(fault.offset, fault.text.clone(), Some(fault.label));
    }
}
