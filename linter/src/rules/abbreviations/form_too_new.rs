use std::collections::HashSet;

use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "form-too-new",
    severity: Severity::Error,
    summary: "An attribute has a form that came after the unit's version of DWARF.",
    why: "A consumer of that version cannot skip the value, and loses the rest of the unit.",
    details: "Each form is reported once for a unit. Newer tags and attributes can be skipped, and \
        compilers use them on purpose, so they are not reported.",
    reference: "DWARF 5 §7.1 and §7.5.6",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (version, mut seen) = (context.unit.version(), HashSet::new());
    context.values().each_value(
        |_, form| introduced(form) > version,
        |die, value| {
            if value.declared_form == DW_FORM_null && seen.insert(value.form) {
                let message = format!(
                    "{} came with DWARF {}, and the unit's version is {version}",
                    value.form,
                    introduced(value.form)
                );
                report.attribute(die, value.name, message, value.form.to_string());
            }
        },
    );
}

/// The first version of DWARF that has this form. Vendors' forms count as known in every version.
pub fn introduced(form: DwForm) -> u16 {
    match form {
        DW_FORM_sec_offset | DW_FORM_exprloc | DW_FORM_flag_present | DW_FORM_ref_sig8 => 4,
        _ if (DW_FORM_strx..=DW_FORM_addrx4).contains(&form) => 5,
        _ => 2,
    }
}
