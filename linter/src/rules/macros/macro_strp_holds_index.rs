use gimli::constants::{DW_MACRO_define_strp, DW_MACRO_undef_strp};
use opdwarf_dwarf::tables::macros::{MacroDirective, MacroEntry, MacroText};

use super::context::MacroContext;
use super::section::MacroSection;
use super::strings::MacroStrings;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-strp-holds-index",
    severity: Severity::Warning,
    summary: "A split file's macro entries have a string's index where their opcode calls for its \
        offset.",
    why: "gdb and LLVM read an offset, and so lose the macros.",
    details: "GCC 12 always does this with `-g3 -gdwarf-4 -gsplit-dwarf`. With `-gdwarf-5` it \
        uses the opcodes that take an index. dwlint takes a split file's version 4 macro units \
        this way if they do not decode with offsets that lead to strings, and all decode with \
        ULEB128 indexes. It then checks them as usual. There is one finding for each split file.",
    reference: "DWARF 5 §6.3.2.1",
};

/// Reads a split file's section with offsets in its `strp` entries, or with indexes if only that
/// makes sense of it. The argument of `read` chooses indexes.
pub fn best_reading<'a>(
    read: impl Fn(bool) -> MacroSection<'a>,
    strings: &MacroStrings<'a>,
) -> MacroSection<'a> {
    let standard = read(false);
    let has_bad_offset = |entry: MacroEntry<'a>| match entry.directive {
        MacroDirective::Define(text @ MacroText::Offset(_))
        | MacroDirective::Undef(text @ MacroText::Offset(_)) => {
            matches!(strings.get(text, None), Some(Err(_)))
        }
        _ => false,
    };
    let has_bad_offsets = |unit| standard.entries(unit).any(has_bad_offset);
    if is_fully_decoded(&standard) && !standard.units.iter().any(has_bad_offsets) {
        return standard;
    }
    Some(read(true))
        .filter(is_fully_decoded)
        .unwrap_or(standard)
}

/// Whether undamaged units fill the section. Padding counts as a failure, because the high bytes of a
/// misread offset look like a terminator and padding.
fn is_fully_decoded(section: &MacroSection<'_>) -> bool {
    let end = section.units.iter().try_fold(0, |end, unit| {
        (unit.place.start == end && unit.damage.is_none()).then_some(unit.place.end)
    });
    end == Some(section.bytes.len())
}

pub fn find(context: &mut MacroContext<'_, '_>) {
    let section = context.section;
    let is_strp = |entry: &MacroEntry<'_>| {
        [DW_MACRO_define_strp, DW_MACRO_undef_strp].contains(&entry.opcode)
    };
    let first = section
        .units
        .iter()
        .enumerate()
        .find_map(|(position, unit)| {
            if !unit.header.as_ref()?.strp_holds_index {
                return None;
            }
            Some((position, section.entries(unit).find(is_strp)?.offset))
        });
    if let Some((unit, offset)) = first {
        let message = "the macro entries have string indexes in place of offsets, as GCC writes \
            them with -g3 -gdwarf-4 -gsplit-dwarf";
        context.add_once(unit, Fault::new(&RULE, offset, message));
    }
}
