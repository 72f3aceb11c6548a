use std::sync::Arc;

use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::lines::faults::OwnTable;

pub static RULE: Rule = Rule {
    name: "row-inside-instruction",
    severity: Severity::Warning,
    summary: "A row's address lies inside an instruction, or inside a Hexagon packet.",
    why: "A breakpoint on that line overwrites the middle of the instruction, so the program \
        computes something else or crashes.",
    details: "Each function is decoded from its symbol's address. One whose bytes do not read as \
        a function is skipped, as are bytes in assembly code that no jump leads to. The usual \
        cause is a prefix such as `lock` on an assembly line of its own. There is one finding \
        for a function.",
    reference: "DWARF 5 §6.2.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let Some(code) = ProgramCode::of(context) else {
        return;
    };
    if context.analysis::<OwnTable>().with_whole_rows().is_none() {
        return;
    }
    let outlines = context.analysis::<Outlines>();
    let rows = context.lines.sequences().flat_map(|sequence| sequence.0);
    let inside: Vec<_> = (rows.filter(|row| !row.end_sequence))
        .filter_map(|row| Some((row, outlines.split_by(context, code.set, row.address)?)))
        .collect();
    for in_function in inside.chunk_by(|(_, a), (_, b)| Arc::ptr_eq(&a.0, &b.0)) {
        let mut count = FirstFault::default();
        in_function
            .iter()
            .for_each(|(row, _)| count.add(row.offset, ()));
        let (row, (_, instruction)) = &in_function[0];
        let message = format!(
            "the row for line {} is at {}{}",
            row.line,
            code.inside(row.address, instruction),
            count.in_all("rows in this function")
        );
        let finding = report
            .row(row, message)
            .show_row(row, Some("no instruction starts here"));
        finding.function = (finding.function.take())
            .or_else(|| Some(code.symbols().at(row.address)?.name.to_owned()));
        code.show(finding, instruction.start, None);
    }
}
