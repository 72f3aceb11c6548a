use gimli::SectionId;
use opdwarf_dwarf::tables::operands::{Instructions, Operand};
use opdwarf_vocabulary::Set;

use crate::context::Context;
use crate::excerpt::hex;
use crate::proposals::header_fields::first_wrong;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-header-invalid",
    severity: Severity::Error,
    summary: "A field that a proposal adds to a unit's or a line table's header has a value that it may not have.",
    why: "A reader that follows the proposal rejects the unit or the table.",
    details: "It needs `--proposal`, and compares each field with its `value`. A line table may lack the \
        proposal's fields altogether.",
    reference: "DWARF 5 §6.2.4 and §7.5.1, and the proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let home = context.unit.home;
    let faults = [
        unit_fault(context).map(|fault| (home, context.units.section(home), fault)),
        line_table_fault(context).map(|fault| {
            (
                SectionId::DebugLine,
                context.unit.section(SectionId::DebugLine),
                fault,
            )
        }),
    ];
    for (id, section, (field, message)) in faults.into_iter().flatten() {
        let offset = field.place.start;
        report
            .at(id, offset, message)
            .show(offset, hex(&section[field.place]), Some("the field"));
    }
}

fn unit_fault(context: &Context<'_, '_>) -> Option<(Operand, String)> {
    let (unit, vocabulary) = (context.unit, context.file.vocabulary);
    let (code, start) = unit.header.declared_type?;
    let fields = &vocabulary.extensions().unit_types.get(&code.0)?.fields;
    let values = Instructions::new(
        context.units.section(unit.home),
        start..unit.header.first_die,
        unit.encoding(),
    )
    .header_fields(fields)?;
    let proposal = vocabulary
        .declared()
        .proposal_of_code(Set::UnitType, code.0.into())?;
    let (field, clause) = first_wrong(fields, &values, proposal)?;
    Some((field.clone(), format!("the unit's {clause}")))
}

fn line_table_fault(context: &Context<'_, '_>) -> Option<(Operand, String)> {
    let (fields, proposal) = context
        .file
        .vocabulary
        .declared()
        .line_header_fields
        .as_ref()?;
    let header = context
        .unit
        .owns_line_table()
        .then(|| context.unit.line_header().ok()?)??;
    let values = header.declared_fields(fields)?;
    let (field, clause) = first_wrong(fields, &values, proposal)?;
    Some((field.clone(), format!("the line table's {clause}")))
}
