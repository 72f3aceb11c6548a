//! One function's operations, from which its rows, ranges and masks follow as a model's do.

use std::ops::Range;

use super::piece::Unencodable;
use super::rows::RowState;
use crate::assembly::Label;
use crate::dwarf::LineStep;
use crate::lower;
use crate::program::{self, Code, Op, Part, Position, Scope};

/// A function whose code is contiguous.
#[derive(Default)]
pub struct Function {
    /// The parent of each inlined copy and lexical block, which comes before it. None is the function.
    pub scope_parents: Vec<Option<usize>>,
    /// The bundles in order, with no gap between them.
    pub bundles: Vec<Bundle>,
}

/// One VLIW instruction.
pub struct Bundle {
    /// The size in bytes.
    pub size: u64,
    /// At least one operation.
    pub operations: Vec<Operation>,
}

/// One operation of a bundle.
#[derive(Default)]
pub struct Operation {
    /// Its position and flags.
    pub state: RowState,
    /// Its innermost scope, as an index in [`Function::scope_parents`].
    pub scope: Option<usize>,
    /// Its assembly text.
    pub text: String,
}

/// The code of one scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedCode {
    /// The range entries, as offsets from the function's start.
    pub ranges: Vec<Range<u64>>,
    /// The block of `DW_AT_VLIW_op_masks`. None if the scope shares no bundle.
    pub masks: Option<Vec<u8>>,
}

impl Function {
    pub(super) fn owned_code(
        &self,
        start: Label,
        max_ops: u8,
    ) -> Result<Vec<Option<OwnedCode>>, Unencodable> {
        let (code, mut ranges_left) = (self.code(start), lower::MAX_RANGES);
        let scopes = lower::owned_scopes(&code, max_ops, &mut ranges_left)
            .map_err(|_| Unencodable("its scopes need too many address ranges"))?;
        let mut all = vec![None; self.scope_parents.len()];
        for owned in scopes {
            let ranges = owned.entries.iter().map(|entry| {
                let start = code.bundles[entry.bundles.start].offset;
                start..start + code.size(&entry.bundles)
            });
            all[owned.scope] = Some(OwnedCode {
                ranges: ranges.collect(),
                masks: owned.masks(&code, max_ops),
            });
        }
        Ok(all)
    }

    pub(super) fn operations_with_rows(
        &self,
        start: Label,
        max_ops: u8,
        every_op: bool,
    ) -> Vec<(u64, u8)> {
        let (code, mut steps) = (self.code(start), Vec::new());
        lower::sequence(&code, &code.parts[0], max_ops, every_op, &mut steps);
        let operations = steps.iter().filter_map(|step| match step {
            LineStep::Row(row) if !row.end_sequence => {
                Some((row.address.addend() as u64, row.op_index))
            }
            _ => None,
        });
        operations.collect()
    }

    pub(super) fn code(&self, start: Label) -> Code {
        let mut scopes: Vec<Scope> = Vec::new();
        for &parent in &self.scope_parents {
            scopes.push(Scope {
                inline: None,
                parent,
                depth: parent.map_or(0, |parent| scopes[parent].depth) + 1,
                variables: Vec::new(),
                overlay: None,
            });
        }
        let (mut bundles, mut size) = (Vec::new(), 0);
        for bundle in &self.bundles {
            let operations = bundle.operations.iter();
            bundles.push(program::Bundle {
                part: 0,
                offset: size,
                size: bundle.size,
                ops: operations.clone().map(Operation::lowered).collect(),
                texts: operations.map(|op| Some(op.text.as_str().into())).collect(),
            });
            size += bundle.size;
        }
        Code {
            function: 0,
            parts: vec![Part {
                name: "".into(),
                label: start,
                address: 0,
                size,
                bundles: 0..bundles.len(),
                bytes: Vec::new(),
            }],
            bundles,
            scopes,
            calls: Vec::new(),
            entry: None,
            entry_points: Vec::new(),
            frame_base: None,
            has_views: false,
            most_views: 0,
            frames: Vec::new(),
        }
    }
}

impl Operation {
    fn lowered(&self) -> Op {
        Op {
            at: Position {
                // Choosing the rows only compares files, so an index serves as the path.
                file: self.state.file.to_le_bytes().into(),
                line: self.state.line,
                column: self.state.column,
            },
            owner: self.scope,
            flags: self.state.flags(),
        }
    }
}
