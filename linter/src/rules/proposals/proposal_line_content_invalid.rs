use opdwarf_dwarf::tables::line_header::PathList;
use opdwarf_vocabulary::{DeclaredLineContent, Set};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::string_sections::{StringSection, StringSections};

pub static RULE: Rule = Rule {
    name: "proposal-line-content-invalid",
    severity: Severity::Error,
    summary: "A proposal's content type in a line table has a form that it may not have, or leads to no string.",
    why: "A reader that follows the proposal rejects the table, or loses that part of an entry.",
    details: "It needs `--proposal`, and compares the form with the content type's `forms`. An offset in \
        `.debug_str` or `.debug_line_str` must lead to a string. Each content type has at most one finding \
        for the directories, and one for the files.",
    reference: "DWARF 5 §6.2.4.1 and §6.2.4.2, and the proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let vocabulary = context.file.vocabulary;
    let declared = &vocabulary.declared().line_content_types;
    let has_table = !declared.is_empty() && context.unit.owns_line_table();
    let Some(Ok(Some(header))) = has_table.then(|| context.unit.line_header()) else {
        return;
    };
    for (noun, list) in [("directory", &header.directories), ("file", &header.files)] {
        for (column, field) in list.format.iter().enumerate() {
            let Some(DeclaredLineContent { proposal, forms }) = declared.get(&field.content.0)
            else {
                continue;
            };
            let content = vocabulary
                .names(Set::LineContent)
                .full_name(field.content.0);
            let subject = format!("{content} of the proposal `{proposal}`");
            if !forms.contains(&field.stored_form) {
                let name = |form: &gimli::DwForm| context.names.form(*form);
                let message = format!(
                    "the {noun} entry format gives {subject} the form {}",
                    name(&field.stored_form)
                );
                let label = format!(
                    "must be {}",
                    Vec::from_iter(forms.iter().map(name)).join(" or ")
                );
                report.line_bytes(
                    field.place.start,
                    &header.section[field.place.clone()],
                    message,
                    label,
                );
            } else if let Some((position, value, section)) =
                first_without_string(context, list, column)
            {
                let index = header.first_index() + position as u64;
                let message = format!(
                    "{subject} of {noun} {index} is at {section}+{:#x}, where there is no string",
                    value.number
                );
                report.line_bytes(value.offset, value.bytes, message, "the offset".to_owned());
            }
        }
    }
}

/// The first entry whose field in this column is an offset that leads to no string.
fn first_without_string<'a>(
    context: &Context<'_, '_>,
    list: &PathList<'a>,
    column: usize,
) -> Option<(
    usize,
    opdwarf_dwarf::tables::value::Value<'a>,
    StringSection,
)> {
    let section = StringSection::of(list.format[column].form)?;
    let strings = context.file.analysis::<StringSections>();
    (0..list.len()).find_map(|position| {
        let value = list.fields(position).nth(column)?;
        strings
            .fault(section, value.number)
            .map(|_| (position, value, section))
    })
}
