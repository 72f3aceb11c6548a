//! Reads a DIE's attributes as tracers do, which is mostly without following its origins.

use gimli::constants::*;
use opdwarf_dwarf::meaning::Die;

/// Checks that libdw, through which perf and SystemTap read DWARF, accepts an expression's form. It
/// takes a block form only before DWARF 4, and Go writes one in later versions too.
pub(crate) fn check_form(die: Die<'_, '_>, attribute: DwAt) -> Result<(), String> {
    let form = (die.entry()).and_then(|entry| Some(entry.value(attribute)?.form));
    match (form, die.unit.encoding().version) {
        (
            Some(form @ (DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4)),
            version @ 4..,
        ) => Err(format!(
            "libdw takes no {attribute} as a {form} in DWARF {version}"
        )),
        _ => Ok(()),
    }
}

/// Whether the DIE has this attribute itself.
pub(crate) fn has(die: Die<'_, '_>, name: DwAt) -> bool {
    die.entry().is_some_and(|entry| entry.has(name))
}

/// One of the DIE's own strings.
pub(crate) fn string<'a>(die: Die<'_, 'a>, name: DwAt) -> Option<&'a [u8]> {
    die.entry()?.string(name)
}

/// Whether the unit's `DW_AT_producer` has this word.
pub(crate) fn producer_has(die: Die<'_, '_>, word: &str) -> bool {
    string(die.unit.root(), DW_AT_producer)
        .is_some_and(|producer| String::from_utf8_lossy(producer).contains(word))
}
