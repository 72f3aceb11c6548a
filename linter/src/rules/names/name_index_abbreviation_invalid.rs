use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_dwarf::tables::name_index::{NameAbbreviation, NameIndex};
use opdwarf_vocabulary::{Class, Classes, Set};

use crate::file_context::FileContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-abbreviation-invalid",
    severity: Severity::Error,
    summary: "An abbreviation of a name index cannot describe an entry.",
    why: "A consumer cannot read its entries, or cannot tell which DIE they stand for.",
    details: "Its code must be new to the table, its tag and attributes known or a vendor's, \
        and each attribute stated once, in a form of its class. Where the index lists several \
        compilation units, it must say which unit. `DW_IDX_parent` may also be a reference or a \
        flag, as LLVM writes it. An abbreviation without `DW_IDX_die_offset` is a warning: gdb 13 \
        writes and reads those, and LLDB finds nothing by them.",
    reference: "DWARF 5 §6.1.1.4.7 and §7.19",
};

/// Checks each abbreviation, and gives whether the entries can be decoded by them.
pub fn find(
    file: &FileContext<'_, '_>,
    index: &NameIndex<'_>,
    abbreviations: &[NameAbbreviation],
    found: &mut Vec<Fault>,
) -> bool {
    let (mut codes, mut warnings, before) = (HashSet::new(), Vec::new(), found.len());
    for abbreviation in abbreviations {
        let NameAbbreviation {
            offset,
            code,
            tag,
            attributes,
        } = abbreviation;
        let fault = |what: &str| {
            let specs: String = attributes
                .iter()
                .map(|(name, form)| format!(", {name} {form}"))
                .collect();
            Fault::new(
                &RULE,
                *offset,
                format!("abbreviation {code} of the name index {what}"),
            )
            .showing(format!("{code}: {tag}{specs}"), "this one")
        };
        let names_a_unit =
            abbreviation.has(DW_IDX_compile_unit) || abbreviation.has(DW_IDX_type_unit);
        let count = index.compile_units.len();
        if !codes.insert(code) {
            found.push(fault("is defined twice"));
        } else if *tag < DW_TAG_lo_user
            && (tag.0 == 0 || file.vocabulary.names(Set::Tag).name(tag.0).is_none())
        {
            found.push(fault(&format!("has the unknown tag {:#x}", tag.0)));
        } else if let Some(what) = (0..attributes.len())
            .find_map(|position| problem_of_last(index, &attributes[..=position]))
        {
            found.push(fault(&what));
        } else if count > 1 && !names_a_unit {
            found.push(fault(&format!(
                "has no DW_IDX_compile_unit to choose among {count} units"
            )));
        } else if !abbreviation.has(DW_IDX_die_offset) {
            warnings.push(fault("has no DW_IDX_die_offset").graded(Severity::Warning));
        }
    }
    let is_sound = found.len() == before;
    found.extend(warnings);
    is_sound
}

/// What is wrong with the last of these attributes.
fn problem_of_last(index: &NameIndex<'_>, attributes: &[(DwIdx, DwForm)]) -> Option<String> {
    let (&(name, form), earlier) = attributes.split_last()?;
    if earlier.iter().any(|&(other, _)| other == name) {
        return Some(format!("has {name} twice"));
    }
    if !index.can_read_form(form) {
        return Some(format!(
            "has the form {:#x}, whose size in an index is unknown",
            form.0
        ));
    }
    let is_number = Classes::of_form(form, 5).has(Class::Constant) && form != DW_FORM_data16;
    let is_offset = matches!(
        form,
        DW_FORM_ref1 | DW_FORM_ref2 | DW_FORM_ref4 | DW_FORM_ref8 | DW_FORM_ref_udata
    );
    let (is_allowed, wanted) = match name {
        DW_IDX_compile_unit | DW_IDX_type_unit => (is_number, "a constant"),
        DW_IDX_die_offset => (is_offset || form == DW_FORM_ref_addr, "a reference"),
        DW_IDX_parent => (
            is_number || is_offset || form == DW_FORM_flag_present,
            "a constant",
        ),
        DW_IDX_type_hash => (form == DW_FORM_data8, "DW_FORM_data8"),
        _ if (DW_IDX_lo_user..=DW_IDX_hi_user).contains(&name) => return None,
        _ => return Some(format!("has the unknown index attribute {:#x}", name.0)),
    };
    (!is_allowed).then(|| format!("gives {name} the form {form}, which is not {wanted}"))
}
