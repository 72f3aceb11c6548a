//! Finds the text of a define or undef entry (DWARF 5 §6.3.2.1).

use gimli::SectionId::DebugStr;
use opdwarf_dwarf::meaning::{Unit, Units};

use super::entries::Text;
use crate::contributions::names_supplementary;

/// Only a name and its parameters are checked, and many entries can share one long string.
pub const MAX_READ: usize = 1024;

/// Each string section, up to its last NUL.
pub struct Strings<'a> {
    own: &'a [u8],
    supplementary: Option<&'a [u8]>,
    names_supplementary: bool,
}

impl<'a> Strings<'a> {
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

    /// Its first `MAX_READ` bytes, or why there is none. None where that cannot be known.
    pub fn get(
        &self,
        text: Text<'a>,
        owner: Option<&Unit<'a>>,
    ) -> Option<Result<&'a [u8], String>> {
        Some(match text {
            Text::Inline(text) => Ok(&text[..text.len().min(MAX_READ)]),
            Text::Offset(offset) => at(self.own, offset, ".debug_str"),
            Text::Supplementary(_) if !self.names_supplementary => {
                Err("is in a supplementary file, but the file names none".into())
            }
            Text::Supplementary(offset) => {
                at(self.supplementary?, offset, "the supplementary .debug_str")
            }
            Text::Index(index) => {
                let owner = owner?;
                // gimli multiplies the index by the size of an offset.
                let small = u32::try_from(index).ok();
                match small.and_then(|index| owner.string_offset(index.into()).ok()) {
                    // A wrong offset there is a fault of that table.
                    Some(offset) => Ok(at(self.own, offset, "").ok()?),
                    None => Err(format!(
                        "has the index {index}, past the end of .debug_str_offsets"
                    )),
                }
            }
        })
    }
}

fn at<'a>(strings: &'a [u8], offset: u64, name: &str) -> Result<&'a [u8], String> {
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
        .take(MAX_READ)
        .take_while(|&&byte| byte != 0)
        .count();
    Ok(&rest[..length])
}
