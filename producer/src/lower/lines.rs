//! Chooses a program's rows.

use crate::assembly::Number;
use crate::dwarf::{File, LineStep, Row, RowFlags};
use crate::program::{Code, Op, Part};

/// Appends a part's rows as one sequence, so that a linker can drop or move each alone. It has a row for every
/// operation, or only those that rule 7 of `spec/op-masks.md` needs.
pub fn sequence(code: &Code, part: &Part, slots: u8, every_op: bool, out: &mut Vec<LineStep>) {
    let row = |offset: u64, op_index: u8, op: &Op| Row {
        address: Number::from(part.label).add(offset.into()),
        op_index,
        file: File::Path(op.at.file.clone()),
        line: op.at.line,
        column: op.at.column,
        flags: op.flags,
        end_sequence: false,
    };
    let mut previous: Option<&Op> = None;
    let mut previous_flags = RowFlags::default();
    let mut follows_shared_bundle = false;
    for bundle in &code.bundles[part.bundles.clone()] {
        let ops = &bundle.ops[..bundle.ops.len().min(slots.into())];
        let left_out = if code.has_views {
            &[]
        } else {
            &bundle.ops[ops.len()..]
        };
        let is_shared = ops.iter().any(|op| *op != ops[0]);
        for (slot, op) in (0..slots).zip(ops) {
            let marks_bound = slot == 0 && (is_shared || follows_shared_bundle);
            // Each view needs its own row, and so does an operation with a flag that is reset after every row.
            let is_own_row = (code.has_views && ops.len() > 1)
                || op.flags.basic_block
                || op.flags.prologue_end
                || op.flags.epilogue_begin;
            let mut new = row(bundle.offset, if code.has_views { 0 } else { slot }, op);
            new.flags = with_breakpoints_of(left_out, op.flags);
            let differs = previous != Some(op) || new.flags != previous_flags;
            previous_flags = new.flags;
            if every_op || marks_bound || is_own_row || differs {
                out.push(LineStep::Row(new));
            }
            previous = Some(op);
        }
        follows_shared_bundle = is_shared;
    }
    out.extend(previous.map(|last| {
        let flags = RowFlags {
            is_stmt: last.flags.is_stmt,
            isa: last.flags.isa,
            ..RowFlags::default()
        };
        LineStep::Row(Row {
            flags,
            end_sequence: true,
            ..row(part.size, 0, last)
        })
    }));
}

/// Where one row stands for a whole bundle, it marks the breakpoints that the other operations ask for.
fn with_breakpoints_of(others: &[Op], mut flags: RowFlags) -> RowFlags {
    for other in others {
        if other.flags.is_stmt == Some(true) && flags.is_stmt.is_some() {
            flags.is_stmt = Some(true);
        }
        flags.prologue_end |= other.flags.prologue_end;
        flags.epilogue_begin |= other.flags.epilogue_begin;
    }
    flags
}
