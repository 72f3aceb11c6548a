//! The language of a `DICompileUnit`, as the attributes of a model's unit of DWARF 5.

use gimli::{DW_LANG_BLISS, DwLang, DwLname};
use opdwarf_yaml::write::Mapping;

use crate::metadata::Node;

/// None if the unit states no language that DWARF 5 or the registry of language names has.
pub fn attributes(unit: Node<'_>) -> Option<Mapping> {
    let mut dwarf_5_languages = (1..=DW_LANG_BLISS.0).map(DwLang);
    let Some(stated) = unit.field("sourceLanguageName") else {
        let stated = unit.field("language")?;
        let is_in_dwarf_5 = dwarf_5_languages.any(|code| code.static_string() == Some(stated));
        return is_in_dwarf_5.then(|| Mapping::default().with("language", stated));
    };
    // With `-gdwarf-6` the IR has only a name and a version. A unit of DWARF 5 needs `DW_AT_language`
    // beside them, and the latest of its own codes that is no later is the one that consumers know.
    let name = (1..=0xff)
        .map(DwLname)
        .find(|name| name.static_string() == Some(stated))?;
    let version = unit.number("sourceLanguageVersion");
    let version_of = |code: &DwLang| code.language_version().unwrap_or(0);
    let codes = dwarf_5_languages.filter(|code| code.language_name() == Some(name));
    let language = (codes
        .clone()
        .filter(|code| version_of(code) <= version)
        .max_by_key(version_of))
    .or_else(|| codes.min_by_key(version_of))
    .or_else(|| name.language(version))?;
    let mut attributes = Mapping::default()
        .with("language", language.static_string()?)
        .with("language_name", stated);
    attributes.put_if(version != 0, "language_version", u64::from(version));
    Some(attributes)
}
