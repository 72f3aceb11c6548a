//! What one function's rows and scopes become.

use std::collections::HashSet;
use std::ops::Range;

use opdwarf_dwarf::meaning::Die;
use opdwarf_importer::recovered::Function;
use opdwarf_producer::pieces::RowState;

use super::rows::Operations;
use super::scopes::ScopeTree;
use super::sequences::{CompilerRow, continued};
use crate::anchor::Word;

pub struct FunctionPlan<'u, 'a> {
    pub recovered: &'u Function,
    pub start: Word,
    pub size: u64,
    /// None where `-gline-tables-only` wrote no DIE, as for a function without inlined calls.
    pub die: Option<Die<'u, 'a>>,
    pub tree: ScopeTree<'u, 'a>,
    pub operations: Operations,
    /// The index of the sequence that has the function, and the indexes of its rows there.
    pub sequence: usize,
    pub replaced_rows: Range<usize>,
    /// The compiler's row for the bytes after the function, if no other row starts there.
    pub padding: Option<RowState>,
}

impl FunctionPlan<'_, '_> {
    /// The function's new rows, at offsets from its start. `needed` has the bundle's offset and the slot
    /// of each operation that the encoding gives a row.
    pub fn rows(&self, needed: &HashSet<(u64, u8)>) -> Vec<CompilerRow> {
        let (mut rows, mut offset) = (Vec::new(), 0);
        let mut empty_rows = self.operations.empty_rows.iter().peekable();
        for bundle in &self.operations.function.bundles {
            let before = rows.len();
            rows.extend(
                std::iter::from_fn(|| empty_rows.next_if(|row| row.offset == offset)).copied(),
            );
            let follows_empty_row = rows.len() > before;
            for (op_index, operation) in (0..).zip(&bundle.operations) {
                if needed.contains(&(offset, op_index)) || (op_index == 0 && follows_empty_row) {
                    rows.push(CompilerRow {
                        offset,
                        op_index,
                        state: operation.state,
                    });
                }
            }
            offset += bundle.size;
        }
        // The row marks the end of the last bundle (`spec/op-masks.md`, rule 7).
        rows.extend(self.padding.map(|state| CompilerRow {
            offset,
            op_index: 0,
            state: continued(state),
        }));
        rows
    }
}
