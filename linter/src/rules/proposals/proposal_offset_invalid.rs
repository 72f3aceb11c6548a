use crate::context::Context;
use crate::proposals::attributes;
use crate::proposals::sections::DeclaredSections;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-offset-invalid",
    severity: Severity::Error,
    summary: "A proposal's attribute has an offset that leads to no table or entry of its section.",
    why: "A reader that follows the proposal reads other bytes as an entry, or finds none.",
    details: "It needs `--proposal`, and the attribute's `section`. The offset must be that of a table, of \
        the end of a table's header, or of an entry. Split units are skipped, since no proposal can say \
        where their section is.",
    reference: "DWARF 5 §7.5.5, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if context.unit.is_split() {
        return;
    }
    attributes::each_value(
        context,
        |declared| declared.section.is_some(),
        |die, value, declared| {
            let (Some(index), Some(offset)) = (
                declared.section,
                value.section_offset(context.unit.encoding()),
            ) else {
                return;
            };
            let (sections, name) = (
                context.file.analysis::<DeclaredSections>(),
                context.file.vocabulary.declared().sections[index].name,
            );
            let contents = &sections.0[index];
            let clause = match contents.size {
                None => "and the file has no such section".to_owned(),
                Some(_) if contents.places.binary_search(&offset).is_ok() => return,
                Some(size) if offset >= size => format!("and the section has {size:#x} bytes"),
                Some(_) if contents.is_whole => "where no table or entry starts".to_owned(),
                Some(_) => return,
            };
            let message = format!(
                "{} is {name}+{offset:#x}, {clause}",
                attributes::describe(context, value.name, declared)
            );
            let finding = report.attribute(die, value.name, message, "leads nowhere");
            if contents.size.is_none() {
                finding.caused_by(gimli::SectionId::DebugInfo, 0, index as u64);
            }
        },
    );
}
