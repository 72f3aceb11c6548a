//! Judges each line table once, however many units share it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gimli::{Encoding, SectionId};

use super::table::Table;
use super::*;
use crate::context::{Context, UnitAnalysis};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::Report;
use crate::rule::Rule;
use crate::string_sections::{StringFault, StringSection};

/// What a rule finds in a table.
pub(super) struct Fault {
    pub offset: usize,
    pub message: String,
    /// The excerpt, and what to say under it.
    pub text: String,
    pub label: &'static str,
}

type Finder = (&'static Rule, fn(&Table<'_, '_>) -> Option<Fault>);

/// After one of these the opcodes may be misread, so the first is the table's only fault.
#[rustfmt::skip]
static DERAILING: [Finder; 4] = [
    (&line_address_size_mismatch::RULE, line_address_size_mismatch::find),
    (&line_operand_count_wrong::RULE, line_operand_count_wrong::find),
    (&line_header_length_mismatch::RULE, line_header_length_mismatch::find),
    (&line_opcode_length_mismatch::RULE, line_opcode_length_mismatch::find),
];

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
    /// Of its entry.
    pub offset: usize,
    /// The offset of its name.
    pub string: u64,
}

/// What is kept of a table.
#[derive(Default)]
pub(super) struct Verdict {
    faults: Vec<(&'static Rule, Fault)>,
    /// The first for each section and flaw.
    paths: Vec<FlawedPath>,
    has_whole_rows: bool,
    /// The offset of each sequence's first opcode. Sorted.
    pub sequences: Vec<u64>,
}

impl Verdict {
    fn new(table: Table<'_, '_>) -> Self {
        let find = |&(rule, find): &Finder| Some((rule, find(&table)?));
        if let Some(fault) = DERAILING.iter().find_map(find) {
            return Self {
                faults: vec![fault],
                ..Self::default()
            };
        }
        let mut paths: Vec<FlawedPath> = Vec::new();
        for (entry, pool, string, flaw) in table.flawed_strings() {
            if !paths.iter().any(|it| (it.pool, it.flaw) == (pool, flaw)) {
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

/// The address of a table's bytes, which tells apart the parts of a package, and its unit's encoding.
type Key = (usize, Encoding);

#[derive(Default)]
struct Verdicts(Mutex<HashMap<Key, Arc<OnceLock<Verdict>>>>);

impl FileAnalysis for Verdicts {
    fn new(_: &FileContext<'_, '_>) -> Self {
        Self::default()
    }
}

/// The table that a unit's own `DW_AT_stmt_list` names. Empty if it names none.
#[derive(Default)]
pub struct OwnTable(Arc<OnceLock<Verdict>>);

impl UnitAnalysis for OwnTable {
    fn new(context: &Context<'_, '_>) -> Self {
        let offset = starts::stmt_list(context);
        let Some(offset) = offset.filter(|&it| starts::misplaced(context, it).is_none()) else {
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
        slot.get_or_init(|| Table::decode(context).map(Verdict::new).unwrap_or_default());
        Self(slot)
    }
}

impl OwnTable {
    /// None where a fault may have lost or moved rows.
    pub(super) fn with_whole_rows(&self) -> Option<&Verdict> {
        self.0.get().filter(|verdict| verdict.has_whole_rows)
    }

    pub fn flawed_path(&self, pool: StringSection, flaw: StringFault) -> Option<&FlawedPath> {
        let paths = &self.0.get()?.paths;
        paths.iter().find(|it| (it.pool, it.flaw) == (pool, flaw))
    }
}

/// Reports what this rule found in the unit's table.
pub(super) fn report(rule: &Rule, context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let table = context.analysis::<OwnTable>();
    let faults = table.0.get().map_or(&[][..], |verdict| &verdict.faults);
    for (_, fault) in faults.iter().filter(|(its, _)| std::ptr::eq(*its, rule)) {
        report
            .at(SectionId::DebugLine, fault.offset, fault.message.clone())
            .show(fault.offset, fault.text.clone(), Some(fault.label));
    }
}
