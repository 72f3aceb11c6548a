//! The walk over a unit's DIEs, which finds where each starts and skips its values (§2.3, §7.5.2).

use gimli::Encoding;

use super::abbreviations::{Abbreviation, Abbreviations};
use crate::cursor::Cursor;
use crate::damage::DecodeError;

/// A DIE or a null entry. Offsets count from the start of the section.
#[derive(Clone, Copy)]
pub struct RawDie<'t> {
    /// The offset of its abbreviation code.
    pub offset: usize,
    /// The offset past that code, where its values start.
    pub values: usize,
    /// Its abbreviation with that one's index in the table. None for a null entry, which ends a list
    /// of children.
    pub abbreviation: Option<(usize, &'t Abbreviation)>,
}

/// The entries that [`DieWalk::skip_entries`] passes over, by the first byte of their code.
pub struct SkipTable {
    /// The size of the whole entry, or 0 if the walk stops at it.
    sizes: [u8; 256],
    depth_changes: [i8; 256],
}

impl SkipTable {
    /// Skips null entries, and the unwanted DIEs that have a fixed size and a code of one byte.
    /// Those are most of a unit: its types, members and parameters.
    pub fn new(abbreviations: &Abbreviations, is_wanted: impl Fn(&Abbreviation) -> bool) -> Self {
        let (mut sizes, mut depth_changes) = ([0; 256], [0; 256]);
        (sizes[0], depth_changes[0]) = (1, -1);
        for code in 1..0x80 {
            if let Some(abbreviation) = abbreviations.get(code as u64)
                && let Some(size) = abbreviation.fixed_size()
                && !is_wanted(abbreviation)
            {
                sizes[code] = u8::try_from(size + 1).unwrap_or(0);
                depth_changes[code] = abbreviation.has_children.into();
            }
        }
        Self {
            sizes,
            depth_changes,
        }
    }
}

/// The DIEs and null entries from some offset to the end of a unit, or to the first that is damaged.
#[derive(Clone)]
pub struct DieWalk<'t, 'a> {
    cursor: Cursor<'a>,
    abbreviations: &'t Abbreviations,
    encoding: Encoding,
    error: Option<DecodeError>,
}

impl<'t, 'a> DieWalk<'t, 'a> {
    /// Starts at the cursor, which must end where the unit does.
    #[inline]
    pub fn new(cursor: Cursor<'a>, abbreviations: &'t Abbreviations, encoding: Encoding) -> Self {
        Self {
            cursor,
            abbreviations,
            encoding,
            error: None,
        }
    }

    /// The offset of the next entry, or of the damaged one.
    #[inline]
    pub fn offset(&self) -> usize {
        self.cursor.offset()
    }

    /// Goes on from another offset, such as that of a sibling.
    #[inline]
    pub fn move_to(&mut self, offset: usize) {
        self.cursor.move_to(offset);
    }

    /// Moves to the next entry that `table` does not skip, and tells `passed` how each entry before it
    /// changes the depth. Unlike a jump to `DW_AT_sibling`, this trusts no attribute and misses no damage.
    #[inline(always)]
    pub fn skip_entries(&mut self, table: &SkipTable, mut passed: impl FnMut(isize)) {
        let mut rest = self.cursor.rest();
        while let Some(&code) = rest.first()
            && let size @ 1.. = table.sizes[usize::from(code)]
            && let Some(after) = rest.get(size.into()..)
        {
            passed(table.depth_changes[usize::from(code)].into());
            rest = after;
        }
        self.move_to(self.cursor.end() - rest.len());
    }

    /// Why the walk ended before the unit did.
    pub fn error(&self) -> Option<DecodeError> {
        self.error
    }

    /// A clause that says what is wrong with the entry at which the walk ended. `table` is the offset
    /// of the unit's abbreviation table.
    #[cold]
    pub fn explain_error(&self, table: usize) -> Option<String> {
        self.error?;
        let mut cursor = self.cursor;
        let Ok(code) = cursor.read_uleb128() else {
            return Some("its abbreviation code is cut short, or too large".to_owned());
        };
        let Some(abbreviation) = self.abbreviations.get(code) else {
            return Some(format!(
                "its abbreviation code {code} is not in the table at .debug_abbrev+{table:#x}"
            ));
        };
        abbreviation.attributes.iter().find_map(|spec| {
            let error = abbreviation.read(spec, &mut cursor, self.encoding).err()?;
            let known_name = spec.name.static_string();
            let name =
                known_name.map_or_else(|| format!("DW_AT_{:#x}", spec.name.0), str::to_owned);
            Some(match error {
                DecodeError::UnknownForm(form) => {
                    format!(
                        "{name} has the unknown form {:#x}, so its size is unknown",
                        form.0
                    )
                }
                DecodeError::Truncated => {
                    format!("the value of {name} runs past the end of the unit")
                }
                _ => format!("the value of {name} is invalid: {error}"),
            })
        })
    }

    #[inline(always)]
    fn read(&mut self) -> Result<RawDie<'t>, DecodeError> {
        let (offset, mut cursor) = (self.cursor.offset(), self.cursor);
        let code = cursor.read_uleb128()?;
        let mut die = RawDie {
            offset,
            values: cursor.offset(),
            abbreviation: None,
        };
        if code != 0 {
            let index = self.abbreviations.index_of(code);
            let index = index.ok_or(DecodeError::UnknownAbbreviation(code))?;
            let abbreviation = &self.abbreviations.list[index];
            abbreviation.skip_values(&mut cursor, self.encoding)?;
            die.abbreviation = Some((index, abbreviation));
        }
        self.cursor.move_to(cursor.offset());
        Ok(die)
    }
}

impl<'t> Iterator for DieWalk<'t, '_> {
    type Item = RawDie<'t>;

    #[inline(always)]
    fn next(&mut self) -> Option<RawDie<'t>> {
        if self.cursor.is_empty() {
            return None;
        }
        self.read().map_err(|error| self.error = Some(error)).ok()
    }
}
