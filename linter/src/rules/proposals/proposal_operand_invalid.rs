use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::tables::line_program::{LineOpcode, LineProgram};
use opdwarf_dwarf::tables::lists::{ListEntryKind, ListFormat, ListKind};
use opdwarf_dwarf::tables::operands::{Decoded, Instructions, Operand};
use opdwarf_vocabulary::{Kind, Language, Set};

use crate::context::Context;
use crate::indexed_tables::unit_tables::entry_count;
use crate::lists::{List, ListFlaw, Lists};
use crate::proposals::expressions::OperandChecker;
use crate::proposals::operands::string_fault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-operand-invalid",
    severity: Severity::Error,
    summary: "An operand of a proposal's form, list entry or line opcode leads nowhere.",
    why: "A reader that follows the proposal finds no DIE, string, address, list or row there.",
    details: "It needs `--proposal`. A reference must be to the start of a DIE, a `strp` or `strp_udata` to a string, an \
        `address_index` or `list_index` to an entry of the unit's table, a `list` to a list entry, and a `row` to a row that comes earlier in the \
        line table. An `expression` must decode. A value in a form with `like` is checked as one \
        in that standard form is. Each list and each line table has at most one finding.",
    reference: "DWARF 5 §6.2.5, §7.5.6 and §7.25, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if !context.file.has_proposals {
        return;
    }
    check_forms(context, report);
    let declared = context.file.vocabulary.declared();
    for (kind, language) in [
        (ListKind::Ranges, Language::RangeList),
        (ListKind::Locations, Language::LocationList),
    ] {
        if declared.has_opcodes(language) {
            let lists = context.analysis::<Lists>();
            let is_read = |list: &&List| {
                list.kind == kind && matches!(list.flaw, None | Some(ListFlaw::Opaque))
            };
            for list in lists.lists.iter().filter(is_read) {
                if let Some((offset, message)) = list_fault(context, list, language) {
                    list.report(context, report, offset, message);
                }
            }
        }
    }
    if declared.has_opcodes(Language::Line)
        && context.unit.owns_line_table()
        && let Some((place, message)) = line_program_fault(context)
    {
        let bytes = &context.unit.section(SectionId::DebugLine)[place.clone()];
        report.line_bytes(place.start, bytes, message, "the opcode".to_owned());
    }
}

fn check_forms<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (vocabulary, section) = (
        context.file.vocabulary,
        context.units.section(context.unit.home),
    );
    context.values().each_value(
        |_, form| form == gimli::DW_FORM_null,
        |die, value| {
            let find = || {
                let layout = &vocabulary.declared_form(value.declared_form)?.layout;
                let place = value.offset..value.offset + value.bytes.len();
                let decoded = Instructions::new(section, place, context.unit.encoding())
                    .decode(layout, 0, &layout.operands)
                    .ok()?;
                let cause = OperandChecker::in_unit(context, section).first_fault_of(&decoded)?;
                let proposal = vocabulary
                    .declared()
                    .proposal_of_code(Set::Form, value.declared_form.0)?;
                Some(format!(
                    "in {}, {layout} of the proposal `{proposal}` {cause}",
                    context.names.attribute(value.name)
                ))
            };
            if let Some(message) = find() {
                report.attribute(die, value.name, message, "the value");
            }
        },
    );
}

/// An entry or an opcode of a proposal, with what is wrong with it. None if no proposal declares it.
fn message(
    context: &Context<'_, '_>,
    language: Language,
    decoded: &Decoded<'_>,
    fault: impl Fn(&Operand) -> Option<String>,
) -> Option<String> {
    let proposal = context
        .file
        .vocabulary
        .declared()
        .proposal_of_opcode(language, decoded.operation.opcode)?;
    let cause = decoded.operands.iter().find_map(fault)?;
    Some(format!(
        "{} of the proposal `{proposal}` {cause}",
        decoded.operation
    ))
}

fn list_fault(
    context: &Context<'_, '_>,
    list: &List,
    language: Language,
) -> Option<(usize, String)> {
    let (unit, vocabulary) = (context.unit, context.file.vocabulary);
    let format = ListFormat::new(
        list.kind,
        unit.encoding(),
        unit.is_split(),
        Some(vocabulary.extensions()),
    );
    let section = unit.section(list.section);
    let mut cursor = Cursor::at(section, list.start);
    let entries = std::iter::from_fn(|| format.read_entry(&mut cursor).ok());
    let entries = entries.take_while(|entry| entry.kind != ListEntryKind::EndOfList);
    entries.filter(|entry| entry.is_declared).find_map(|entry| {
        let offset = entry.place.start;
        let decoded = Instructions::new(section, entry.place, unit.encoding())
            .next(vocabulary.operations(language))
            .ok()?;
        // A location list entry's first expression is its location, which other rules check.
        let is_expression = |operand: &&Operand| operand.kind == Kind::Expression;
        let location = (decoded.operands.iter().find(is_expression))
            .filter(|_| list.kind == ListKind::Locations);
        Some((
            offset,
            message(context, language, &decoded, |operand| match operand.kind {
                Kind::List => {
                    let mut other = Cursor::at(
                        section,
                        usize::try_from(operand.value).unwrap_or(usize::MAX),
                    );
                    format.read_entry(&mut other).is_err().then(|| {
                        format!(
                            "refers to {}+{:#x}, where there is no list",
                            list.section.name(),
                            operand.value
                        )
                    })
                }
                Kind::ListIndex => entry_count(context, list.section)
                    .filter(|&count| operand.value >= count.into())
                    .map(|count| {
                        format!(
                            "has the list index {}, and the unit's offset_entry_count is {count}",
                            operand.value
                        )
                    }),
                _ if location.is_some_and(|location| std::ptr::eq(location, operand)) => None,
                _ => OperandChecker::in_unit(context, section).fault_of(&decoded, operand),
            })?,
        ))
    })
}

/// Damage ends the search, and has a rule of its own.
fn line_program_fault(context: &Context<'_, '_>) -> Option<(Range<usize>, String)> {
    let (header, operations) = (
        context.unit.line_header().ok()??,
        context.file.vocabulary.operations(Language::Line),
    );
    let declared = context.file.vocabulary.declared();
    let fields = declared.line_header_fields.as_ref();
    let fields = fields.and_then(|(fields, _)| header.declared_fields(fields));
    // In a header without the proposal's fields, strings count from the section's start.
    let string_base = |decoded: &Decoded<'_>| {
        let index = declared.line_string_bases.get(&decoded.operation.opcode);
        index
            .zip(fields.as_ref())
            .map_or(0, |(&index, fields)| fields[index].value)
    };
    let (mut program, mut rows) = (LineProgram::new(header), 0);
    loop {
        let executed = program.step().ok()??;
        rows += i128::from(executed.appends_row);
        let mut cursor = Instructions::new(header.section, executed.place.clone(), header.encoding);
        let decoded = match executed.opcode {
            LineOpcode::Extended(_) => cursor.next_extended(operations)?,
            LineOpcode::Standard(_) => cursor.next(operations),
            LineOpcode::Special { .. } | LineOpcode::Padding => continue,
        };
        let Ok(decoded) = decoded else {
            continue;
        };
        let fault = |operand: &Operand| match operand.kind {
            Kind::Row if operand.value > rows => Some(format!(
                "refers to row {}, and only {rows} come before it",
                operand.value
            )),
            Kind::StringOffsetUleb128 => {
                string_fault(context.file, string_base(&decoded) + operand.value)
            }
            _ => OperandChecker::in_file(context.file, header.section, header.encoding)
                .fault_of(&decoded, operand),
        };
        if let Some(message) = message(context, Language::Line, &decoded, fault) {
            return Some((executed.place, message));
        }
    }
}
