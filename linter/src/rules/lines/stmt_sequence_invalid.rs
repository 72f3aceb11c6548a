use opdwarf_dwarf::address_mask;
use opdwarf_vocabulary::{Class, DW_AT_LLVM_stmt_sequence};

use super::faults::OwnTable;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::indexed_tables::attribute_use::AttributeUse;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "stmt-sequence-invalid",
    severity: Severity::Error,
    summary: "`DW_AT_LLVM_stmt_sequence` is not the start of a sequence in the unit's line table.",
    why: "A consumer uses it to tell apart the lines of functions that the linker folded, and gets \
        none.",
    details: "A sequence starts at the program's first opcode, or at the one after a \
        `DW_LNE_end_sequence`. A value with all bits set means that there is no sequence. Split \
        units and dropped code are skipped. There is one finding for each unit.",
    reference: "DWARF 5 §6.2.5, and LLVM's `-emit-func-debug-line-table-offsets`",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (own, unit) = (context.analysis::<OwnTable>(), context.unit);
    if unit.is_split() {
        return;
    }
    let Some(table) = own.with_whole_rows() else {
        return;
    };
    let mut astray = FirstFault::default();
    context
        .values()
        .each_attribute(DW_AT_LLVM_stmt_sequence, |die, value| {
            if value.is(Class::Offset, unit.version())
                && context.names.is_in_force(value.name)
                && value.number != address_mask(unit.encoding().format.word_size())
                && !context.is_discarded(die)
                && table.sequences.binary_search(&value.number).is_err()
            {
                astray.add(value.offset, AttributeUse::new(die, &value));
            }
        });
    if let Some((_, first)) = astray.first() {
        let predicate = format!(
            "is {:#x}, where no sequence of the unit's line table starts{}",
            first.number,
            astray.in_all("values")
        );
        first.report(context, report, &predicate, "not a sequence's first opcode");
    }
}
