use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "language-inconsistent",
    severity: Severity::Warning,
    summary: "A unit's language attributes contradict each other, or one lacks another that it needs.",
    why: "Newer consumers go by `DW_AT_language_name` and older ones by `DW_AT_language`, so they \
        disagree on array bounds, names and the syntax of expressions.",
    details: "`DW_AT_language_version` needs `DW_AT_language_name`, which before DWARF 6 needs \
        `DW_AT_language`. That attribute may understate the language for older consumers. It may give \
        an earlier version, as GCC gives `DW_LANG_C11` for C23. It may give C or C++ for a dialect \
        such as OpenCL C, and any language for one that DWARF 5 lacks.",
    reference: "DWARF 6 draft §3.1.1, and DWARF issue 241209.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(root) = context.tree.root() else {
        return;
    };
    let version = root.unsigned(DW_AT_language_version).unwrap_or(0);
    if !root.has(DW_AT_language_name) {
        if version != 0 {
            let message = "the unit has DW_AT_language_version, but no DW_AT_language_name";
            report.attribute(
                root,
                DW_AT_language_version,
                message.into(),
                "of no language",
            );
        }
        return;
    }
    if !root.has(DW_AT_language) && context.unit.version() < 6 {
        let message = format!(
            "a unit of DWARF {} has DW_AT_language_name, but no DW_AT_language",
            context.unit.version()
        );
        report.attribute(
            root,
            DW_AT_language_name,
            message,
            "older consumers skip it",
        );
    }
    let code = |attribute| u16::try_from(root.unsigned(attribute)?).ok();
    if let (Some(name), Some(language)) = (code(DW_AT_language_name), code(DW_AT_language))
        && let Some(message) = contradiction(DwLname(name), version, DwLang(language))
    {
        report.attribute(root, DW_AT_language, message, "disagrees");
    }
}

/// Why `language` cannot stand for this name and version. None if it can, or a code is not known.
fn contradiction(name: DwLname, version: u64, language: DwLang) -> Option<String> {
    let implied_name = language.language_name()?;
    if implied_name != name {
        return (!may_stand_in(implied_name, name))
            .then(|| format!("DW_AT_language is {language}, but DW_AT_language_name is {name}"));
    }
    // C++03 kept the `__cplusplus` of C++98, so it has no version of its own.
    let implied_version = match language {
        DW_LANG_C_plus_plus_03 => DW_LANG_C_plus_plus.language_version()?,
        _ => language.language_version()?,
    };
    // Drafts of a standard have earlier dates than the standard, and gimli maps them to it.
    let stated = name
        .language(version.try_into().ok()?)?
        .language_version()?;
    let is_earlier = version != 0 && stated < implied_version;
    (is_earlier && super::language_version_invalid::fault(name, version).is_none()).then(|| {
        format!("DW_AT_language is {language}, but DW_AT_language_version is the earlier {version}")
    })
}

/// Whether a producer has reason to tell consumers of DWARF 5 that `language` is `older`.
fn may_stand_in(older: DwLname, language: DwLname) -> bool {
    let is_dialect = matches!(
        language,
        DW_LNAME_ObjC
            | DW_LNAME_ObjC_plus_plus
            | DW_LNAME_OpenCL_C
            | DW_LNAME_RenderScript
            | DW_LNAME_UPC
    );
    // The last language of DWARF 5 is BLISS (§7.12).
    let is_in_dwarf_5 =
        (1..=DW_LANG_BLISS.0).any(|code| DwLang(code).language_name() == Some(language));
    !is_in_dwarf_5 || (is_dialect && matches!(older, DW_LNAME_C | DW_LNAME_C_plus_plus))
}
