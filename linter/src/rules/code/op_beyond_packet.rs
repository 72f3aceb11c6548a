use std::iter::successors;

use foldhash::HashSet;
use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks, Slots};
use opdwarf_machine::outline::InstructionSet;
use opdwarf_machine::outline::hexagon::Packet;
use opdwarf_text::counted;

use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-beyond-packet",
    severity: Severity::Warning,
    summary: "A row's `op_index` or a scope's op mask names an operation that its Hexagon packet lacks.",
    why: "The DWARF numbers the packet's operations in another way than its code, so they get each \
        other's lines and inlined calls.",
    details: "Each half of a duplex or of a compound word is an operation, and a constant extender \
        or a `nop` is none. A mask may have bits for a packet's empty slots if it also has the \
        last operation, since those slots go with it. There is one finding for a function.",
    reference: "DWARF 5 §6.2.2, and rule 6 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let Some(code) = ProgramCode::of(context).filter(|code| code.set == InstructionSet::Hexagon)
    else {
        return;
    };
    let (outlines, mut reported) = (context.analysis::<Outlines>(), HashSet::default());
    // The function of the packet that starts at an address, and the packet's number of operations.
    let packet_at = |address: u64| {
        let outline = outlines
            .at(context, address)
            .filter(|outline| outline.is_start(address))?;
        Some((
            outline,
            Packet::read(code.bytes(address))?.operation_count(),
        ))
    };
    let max_ops = context.unit.max_ops().unwrap_or(1);
    let rows = context.lines.sequences().flat_map(|sequence| sequence.0);
    for row in rows.filter(|row| (1..max_ops).contains(&row.op_index) && !row.end_sequence) {
        if let Some((outline, count)) = packet_at(row.address)
            && row.op_index >= count
            && reported.insert(outline.code().start)
        {
            let message = format!(
                "the row for line {} has op_index {}, but the packet at {} has {}",
                row.line,
                row.op_index,
                context.address(row.address),
                counted(count, "operation")
            );
            let finding = report
                .row(row, message)
                .show_row(row, Some("no such operation"));
            code.show(finding, row.address, None);
        }
    }

    if !context.unit.has_op_masks() {
        return;
    }
    for (&id, pieces) in &context.ownership().pieces {
        if !matches!(context.scopes.list[id].masks(), Masks::Valid { .. }) {
            continue;
        }
        // A mask that has the first slots and no gap fits any packet.
        let has_gap = |slots: Slots| slots != Slots::below(slots.iter().count() as u8);
        for piece in pieces.iter().filter(|piece| has_gap(piece.slots)) {
            let next =
                |&address: &u64| Some(outlines.at(context, address)?.instruction_at(address)?.end);
            for address in successors(Some(piece.range.start), next)
                .take_while(|&address| address < piece.range.end)
            {
                let Some((outline, count)) = packet_at(address) else {
                    break;
                };
                let empty = piece.slots.without(Slots::below(count));
                if !empty.is_empty()
                    && !piece.slots.contains(count - 1)
                    && reported.insert(outline.code().start)
                {
                    let message = format!(
                        "{} claims {empty} of the packet at {}, which has {}",
                        context.describe(id),
                        context.address(address),
                        counted(count, "operation")
                    );
                    let label = "an empty slot goes with the last operation";
                    let finding = report.scope(id, message).underline(
                        context.die(id),
                        &[DW_AT_VLIW_op_masks],
                        label,
                    );
                    code.show(finding, address, None);
                }
            }
        }
    }
}
