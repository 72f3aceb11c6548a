//! Finds the text of a define or undef entry (DWARF 5 §6.3.2.1).

use gimli::SectionId::{DebugStr, DebugStrOffsets};
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::tables::macros::MacroText;

use crate::contributions::names_supplementary;

/// How much of a macro's text is read. Only its name and parameters are checked, and many entries can
/// share one long string.
pub const MAX_TEXT_READ: usize = 1024;

/// Each string section, up to its last NUL.
pub struct MacroStrings<'a> {
    own: &'a [u8],
    supplementary: Option<&'a [u8]>,
    names_supplementary: bool,
}

impl<'a> MacroStrings<'a> {
    pub fn new(units: &Units<'a>) -> Self {
        let terminated = |units: &Units<'a>| {
            let bytes = units.section(DebugStr).slice();
            &bytes[..bytes
                .iter()
                .rposition(|&byte| byte == 0)
                .map_or(0, |last| last + 1)]
        };
        Self {
            own: terminated(units),
            supplementary: units.supplementary().map(terminated),
            names_supplementary: names_supplementary(units),
        }
    }

    /// The first `MAX_TEXT_READ` bytes of the text, or a predicate that says why there is none. None
    /// where the answer depends on a missing file, a missing `owner` or a fault in another table.
    pub fn get(
        &self,
        text: MacroText<'a>,
        owner: Option<&Unit<'a>>,
    ) -> Option<Result<&'a [u8], String>> {
        Some(match text {
            MacroText::Inline(text) => Ok(&text[..text.len().min(MAX_TEXT_READ)]),
            MacroText::Offset(offset) => string_at(self.own, offset, ".debug_str"),
            MacroText::Supplementary(_) if !self.names_supplementary => {
                Err("is in a supplementary file, but the file names none".into())
            }
            MacroText::Supplementary(offset) => {
                string_at(self.supplementary?, offset, "the supplementary .debug_str")
            }
            MacroText::Index(index) => {
                let owner = owner?;
                let (section, base) = (owner.section(DebugStrOffsets), owner.bases.str_offsets);
                let table = IndexedTable::with_base(IndexedTableKind::StringOffsets, section, base);
                match owner.string_offset(index) {
                    Ok(_) if table.is_some_and(|table| index >= table.entry_count) => Err(format!(
                        "has the index {index}, past the end of its unit's table of string offsets"
                    )),
                    // `string-offset-out-of-bounds` reports a wrong offset in that table.
                    Ok(offset) => Ok(string_at(self.own, offset, "").ok()?),
                    Err(_) => Err(format!(
                        "has the index {index}, past the end of .debug_str_offsets"
                    )),
                }
            }
        })
    }
}

fn string_at<'a>(strings: &'a [u8], offset: u64, name: &str) -> Result<&'a [u8], String> {
    let rest = usize::try_from(offset)
        .ok()
        .and_then(|offset| strings.get(offset..));
    let rest = rest.filter(|rest| !rest.is_empty()).ok_or_else(|| {
        format!(
            "is at {offset:#x}, but the strings of {name} end at {:#x}",
            strings.len()
        )
    })?;
    let length = rest
        .iter()
        .take(MAX_TEXT_READ)
        .take_while(|&&byte| byte != 0)
        .count();
    Ok(&rest[..length])
}
