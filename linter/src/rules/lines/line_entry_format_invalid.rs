use gimli::constants::*;
use opdwarf_dwarf::tables::indexed::IndexedTableKind;
use opdwarf_vocabulary::{Class, Classes};

use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-entry-format-invalid",
    severity: Severity::Error,
    summary: "A line table describes its directories or files with a content type or a form that \
        is not allowed.",
    why: "Consumers reject the table, or lose that part of each entry.",
    details: "Each standard content type has its own few forms: a path is a string, a directory \
        index is `data1`, `data2` or `udata`, and an MD5 digest is `data16`. No content type is \
        given twice, and one that the standard does not define lies in the vendors' range. \
        Only a table in `.debug_line.dwo` may give a path as an index.",
    reference: "DWARF 5 §6.2.4.1, §6.2.4.2 and §7.22",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let lists = [
        ("directory", &table.header.directories),
        ("file", &table.header.files),
    ];
    lists.into_iter().find_map(|(noun, list)| {
        list.format.iter().enumerate().find_map(|(index, field)| {
            let (content, form) = (field.content, field.form);
            let is_indexed = IndexedTableKind::indexed_by(form).is_some();
            // A proposal's content type has a rule of its own, and nothing is known of an opaque form.
            let is_declared = table
                .vocabulary
                .declared()
                .line_content_types
                .contains_key(&content.0)
                || (form == DW_FORM_null && field.stored_form != form);
            let predicate = match if is_declared {
                Some(true)
            } else {
                allows(content, form)
            } {
                Some(true) if content == DW_LNCT_path && is_indexed && !table.is_split => {
                    format!("gives {content} the form {form}, which only .debug_line.dwo may use")
                }
                _ if list.format[..index]
                    .iter()
                    .any(|earlier| earlier.content == content) =>
                {
                    format!("has {content} twice")
                }
                Some(true) => return None,
                Some(false) => format!("gives {content} the form {form}"),
                None => format!("has the undefined content type {:#x}", content.0),
            };
            Some(LineFault {
                offset: field.place.start,
                message: format!("the {noun} entry format {predicate}"),
                text: table.bytes(field.place.clone()),
                label: "a content type and its form",
            })
        })
    })
}

/// Whether a content type may have this form (§6.2.4.1).
/// None for a content type that is neither the standard's nor a vendor's.
#[rustfmt::skip]
fn allows(content: DwLnct, form: DwForm) -> Option<bool> {
    Some(match content {
        DW_LNCT_path => Classes::of_form(form, 5).has(Class::String),
        DW_LNCT_directory_index => matches!(form, DW_FORM_data1 | DW_FORM_data2 | DW_FORM_udata),
        DW_LNCT_timestamp => matches!(form, DW_FORM_udata | DW_FORM_data4 | DW_FORM_data8 | DW_FORM_block),
        DW_LNCT_size => matches!(form, DW_FORM_udata | DW_FORM_data1 | DW_FORM_data2 | DW_FORM_data4 | DW_FORM_data8),
        DW_LNCT_MD5 => form == DW_FORM_data16,
        _ if (DW_LNCT_lo_user..=DW_LNCT_hi_user).contains(&content) => true,
        _ => return None,
    })
}
