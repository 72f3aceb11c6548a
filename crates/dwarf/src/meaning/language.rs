//! A unit's source language. DWARF 5 has one code for a language and its version (§3.1.1). The draft
//! of DWARF 6 has `DW_AT_language_name` and `DW_AT_language_version`, which older units may add.

use gimli::constants::*;

use super::unit::Unit;

/// What [`Unit::language`] gives for a language that is stated but not known. No language has code 0.
pub const UNKNOWN_LANGUAGE: DwLname = DwLname(0);

impl Unit<'_> {
    /// The source language, without its version. None if the first DIE states none.
    ///
    /// A known `DW_AT_language_name` comes first, because a producer that writes both attributes may
    /// keep an older language in `DW_AT_language` for the sake of older consumers.
    pub fn language(&self) -> Option<DwLname> {
        let root = self.root().entry()?;
        let code = |attribute| Some(u16::try_from(root.unsigned(attribute)?).unwrap_or(0));
        let name = code(DW_AT_language_name).map(DwLname);
        if name.is_some_and(|name| name.default_lower_bound().is_some()) {
            return name;
        }
        match code(DW_AT_language).map(DwLang) {
            // gimli takes Delphi for ISO Pascal, whose arrays start at 1. Delphi's start at 0.
            Some(DW_LANG_BORLAND_Delphi) => Some(UNKNOWN_LANGUAGE),
            Some(language) => Some(language.language_name().unwrap_or(UNKNOWN_LANGUAGE)),
            None => name.and(Some(UNKNOWN_LANGUAGE)),
        }
    }

    /// Whether the unit's source is assembly language.
    pub fn is_assembly(&self) -> bool {
        self.language() == Some(DW_LNAME_Assembly)
    }
}
