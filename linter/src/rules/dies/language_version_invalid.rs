use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "language-version-invalid",
    severity: Severity::Warning,
    summary: "A `DW_AT_language_version` does not follow its language's scheme.",
    why: "Consumers compare the number with the dates of the standards, so they choose the wrong one.",
    details: "The schemes that hold a date are checked: `YYYY`, as for Fortran, `YYYYMM`, as for C and \
        C++, and SYCL's `YYYYRR`. The year must be from 1950 to 2199. The month may be 0, as Clang and \
        GCC write it for a standard that is not out yet. The version 0 means that none is stated.",
    reference: "DWARF 6 draft §3.1.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    if let Some(root) = context.tree.root()
        && let Some(version) = root.unsigned(DW_AT_language_version)
        && let Some(Ok(name)) = root.unsigned(DW_AT_language_name).map(u16::try_from)
        && let Some(scheme) = fault(DwLname(name), version)
    {
        let message = format!(
            "DW_AT_language_version is {version}, but the versions of {} have the form {scheme}",
            DwLname(name)
        );
        report.attribute(
            root,
            DW_AT_language_version,
            message,
            format!("not {scheme}"),
        );
    }
}

/// The language's scheme, if `version` breaks it. Any number fits the schemes `VVMM` and `VVMMPP`.
#[rustfmt::skip]
pub(super) fn fault(language: DwLname, version: u64) -> Option<&'static str> {
    let is_year = |year: u64| (1950..2200).contains(&year);
    let (scheme, fits) = match language {
        DW_LNAME_Ada | DW_LNAME_Algol68 | DW_LNAME_Cobol | DW_LNAME_Fortran | DW_LNAME_HLSL
        | DW_LNAME_Pascal => ("YYYY", is_year(version)),
        DW_LNAME_C | DW_LNAME_C_plus_plus | DW_LNAME_Move | DW_LNAME_ObjC | DW_LNAME_ObjC_plus_plus
        | DW_LNAME_Odin => ("YYYYMM", is_year(version / 100) && version % 100 <= 12),
        DW_LNAME_SYCL => ("YYYYRR", is_year(version / 100)),
        _ => return None,
    };
    (version != 0 && !fits).then_some(scheme)
}
