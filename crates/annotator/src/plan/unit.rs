//! Collects the plans for one unit's functions.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::{Die, OpText, RangeEntry, Unit, Units, Version};
use opdwarf_importer::recovered::Function;
use opdwarf_producer::{Encoding, pieces};
use opdwarf_vocabulary::DW_AT_LLVM_stmt_sequence;

use super::addresses::CodeSections;
use super::files::Files;
use super::function::FunctionPlan;
use super::rows;
use super::scopes::{ScopeTree, is_function};
use super::sequences::{CompilerRow, Sequence};
use crate::anchor::Word;
use crate::error::Cause;

/// What becomes of one function.
pub enum Outcome {
    Annotated {
        operations: usize,
    },
    AlreadyAnnotated,
    /// It keeps the compiler's DWARF, for this reason.
    Kept(Cause),
}

pub struct UnitPlan<'u, 'a> {
    pub unit: &'u Unit<'a>,
    /// The functions that get new rows and scopes, by ascending address.
    pub functions: Vec<FunctionPlan<'u, 'a>>,
    /// The functions whose operations' text is still to be stored, each with its address.
    pub texts: Vec<(Word, pieces::Function)>,
    pub files: Files<'u, 'a>,
    /// The compiler's line table, or why the unit cannot be changed.
    pub sequences: Result<Vec<Sequence>, Cause>,
    /// The addresses at which the compiler's inlined copies begin or end.
    pub inlined_bounds: BTreeSet<u64>,
    sequences_by_address: Intervals<usize>,
    /// The DIE of each function with code, by its first address.
    subprograms: HashMap<u64, Vec<Die<'u, 'a>>>,
    units: &'u Units<'a>,
    sections: &'u CodeSections,
    op_text: &'u OpText,
    encoding: Encoding,
}

impl<'u, 'a> UnitPlan<'u, 'a> {
    pub fn new(
        unit: &'u Unit<'a>,
        units: &'u Units<'a>,
        (sections, op_text): (&'u CodeSections, &'u OpText),
        encoding: Encoding,
    ) -> Self {
        let sequences = read_sequences(unit, sections);
        let all = sequences.iter().flatten().enumerate();
        let mut subprograms: HashMap<_, Vec<_>> = HashMap::new();
        let mut inlined_bounds = BTreeSet::new();
        for entry in unit.entries().flatten() {
            if !matches!(entry.tag(), DW_TAG_subprogram | DW_TAG_inlined_subroutine) {
                continue;
            }
            let ranges = entry.die().range_entries().unwrap_or_default();
            let mut code = ranges.iter().filter_map(RangeEntry::code);
            if entry.tag() == DW_TAG_inlined_subroutine {
                inlined_bounds.extend(code.flat_map(|range| [range.start, range.end]));
            } else if let Some(first) = code.next() {
                subprograms
                    .entry(first.start)
                    .or_default()
                    .push(entry.die());
            }
        }
        Self {
            unit,
            functions: Vec::new(),
            texts: Vec::new(),
            files: Files::new(unit),
            sequences_by_address: Intervals::new(
                all.map(|(index, sequence)| (sequence.code(), index)),
            ),
            sequences,
            inlined_bounds,
            subprograms,
            units,
            sections,
            op_text,
            encoding,
        }
    }

    /// Plans the function at `address`, which follows all earlier ones. The error ends the whole run.
    pub fn add(&mut self, function: &'u Function, address: u64) -> Result<Outcome, Cause> {
        let size = (function.packets.last()).map_or(0, |last| last.offset + last.size);
        let code = address..address + size;
        let Some(start) = self.sections.word(address) else {
            return Ok(Outcome::Kept("it lies in no section of code".into()));
        };
        let has_text = !self.op_text.within(code.clone()).is_empty();
        let operations = function
            .packets
            .iter()
            .map(|packet| packet.operations.len());
        let operations = operations.sum();
        let is_annotated = self.has_rows_by_operation(&code, has_text, operations)?;
        if !is_annotated && self.encoding != Encoding::Legacy {
            match self.plan(function, code, start) {
                Ok(plan) => self.functions.push(plan),
                Err(cause) => return Ok(Outcome::Kept(cause)),
            }
        } else if has_text {
            return Ok(Outcome::AlreadyAnnotated);
        }
        if !has_text {
            self.texts.push((start, texts(function)));
        }
        Ok(Outcome::Annotated { operations })
    }

    /// Whether an earlier run gave this code its rows. It is an error if that was in another encoding.
    fn has_rows_by_operation(
        &self,
        code: &Range<u64>,
        has_text: bool,
        operations: usize,
    ) -> Result<bool, Cause> {
        let (Ok(sequences), true) = (&self.sequences, self.unit.has_op_masks()) else {
            return Ok(false);
        };
        let covering = self.sequences_by_address.at(code.start).into_iter();
        let rows = covering.map(|index| &sequences[index].rows[sequences[index].rows_at(code)]);
        let rows = rows.max_by_key(|rows| rows.len()).unwrap_or_default();
        if !has_text && rows.iter().all(|row| row.op_index == 0) {
            return Ok(false);
        }
        match self.encoding {
            Encoding::Legacy => {}
            Encoding::Portable if rows.len() < operations => {}
            _ => return Ok(true),
        }
        Err("it is already annotated in another encoding; annotate the file that the compiler wrote".into())
    }

    fn plan(
        &mut self,
        function: &'u Function,
        code: Range<u64>,
        start: Word,
    ) -> Result<FunctionPlan<'u, 'a>, Cause> {
        let sequences = self.sequences.as_ref().map_err(Cause::clone)?;
        let (own, stated) = (&function.unit.name, &self.files.primary);
        if own.file_name() != stated.file_name() {
            let (own, stated) = (own.display(), stated.display());
            return Err(
                format!("its unit was compiled from {stated}, and the IR from {own}").into(),
            );
        }
        if (self.functions.last()).is_some_and(|last| {
            last.start.anchor == start.anchor && last.start.addend + last.size > start.addend
        }) {
            return Err("its code overlaps that of another function".into());
        }
        let die = match self.subprograms.get(&code.start) {
            None => None,
            Some(dies) => {
                let is_own =
                    |die: &&Die<'u, 'a>| is_function(**die, &function.subprogram, self.units);
                Some(
                    *dies
                        .iter()
                        .find(is_own)
                        .ok_or("its DIE has another name or line than the IR's")?,
                )
            }
        };
        let tree = ScopeTree::new(die, (function, code.start), self.units)?;

        // A linker that folds identical functions keeps the sequence of each.
        let mut chosen = Err(Cause::from("no one sequence of the line table covers it"));
        for index in self.sequences_by_address.at(code.start) {
            let sequence = &sequences[index];
            if chosen.is_err() && sequence.code().end >= code.end {
                let indexes = sequence.rows_at(&code);
                let from_start = |row: &CompilerRow| CompilerRow {
                    offset: sequence.address + row.offset - code.start,
                    ..*row
                };
                let rows: Vec<_> = sequence.rows[indexes.clone()]
                    .iter()
                    .map(from_start)
                    .collect();
                chosen = rows::check(function, &rows).map(|()| (index, indexes, rows));
            }
        }
        let (index, replaced_rows, rows) = chosen?;
        let all = &sequences[index].rows;
        let before = all[replaced_rows.start.saturating_sub(1)].state;
        let has_padding = sequences[index].address + all[replaced_rows.end].offset > code.end;
        Ok(FunctionPlan {
            recovered: function,
            start,
            size: code.end - code.start,
            die,
            operations: rows::operations(function, &tree, (before, &rows), &mut self.files),
            tree,
            sequence: index,
            padding: has_padding.then(|| all[replaced_rows.end.saturating_sub(1)].state),
            replaced_rows,
        })
    }
}

/// The sequences of a unit that can take rows for operations.
fn read_sequences(unit: &Unit<'_>, sections: &CodeSections) -> Result<Vec<Sequence>, Cause> {
    let abbreviations = &unit.abbreviations.list;
    if unit.is_skeleton() {
        return Err("its DIEs are in a split file; compile without -gsplit-dwarf".into());
    } else if let Version::Unknown(_) = unit.vliw_version {
        return Err("its unit has a DW_AT_VLIW_version that is not known".into());
    } else if abbreviations
        .iter()
        .any(|abbreviation| abbreviation.has(DW_AT_LLVM_stmt_sequence))
    {
        return Err("its DIEs point into the line program with DW_AT_LLVM_stmt_sequence".into());
    }
    let header = unit.line_header()?.ok_or("its unit has no line table")?;
    if unit.version().min(header.encoding.version) < 4 {
        return Err("op_index needs DWARF 4 or later; compile with -gdwarf-5".into());
    }
    Sequence::read_all(header, sections)
}

/// A function with only its bundles' sizes and its operations' text.
fn texts(function: &Function) -> pieces::Function {
    let bundles = function.packets.iter().map(|packet| {
        let operations = packet.operations.iter().map(|operation| pieces::Operation {
            text: operation.text.clone(),
            ..Default::default()
        });
        pieces::Bundle {
            size: packet.size,
            operations: operations.collect(),
        }
    });
    pieces::Function {
        scope_parents: Vec::new(),
        bundles: bundles.collect(),
    }
}
