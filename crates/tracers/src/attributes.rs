//! Reads a DIE's attributes as tracers do, which is mostly without following its origins.

use gimli::constants::*;
use opdwarf_dwarf::meaning::Die;

/// libdw, through which perf and SystemTap read, takes an expression in a block form only before
/// DWARF 4. Go writes one there too.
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

/// Tracers mostly read a DIE's own attributes, and not those of its origins.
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
        .is_some_and(|it| String::from_utf8_lossy(it).contains(word))
}
