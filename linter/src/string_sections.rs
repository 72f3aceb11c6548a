//! The sections that hold strings, measured once so that an offset is judged in constant time.

use std::fmt;

use gimli::SectionId;
use gimli::constants::*;

use crate::contributions::names_supplementary;
use crate::file_context::{FileAnalysis, FileContext};

/// A section that string offsets point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringSection {
    Strings,
    LineStrings,
    Supplementary,
}

impl StringSection {
    /// Every section, in the order of their discriminants, so that `section as usize` is an index here.
    pub const ALL: [Self; 3] = [Self::Strings, Self::LineStrings, Self::Supplementary];

    /// The section into which a value of this form is an offset (DWARF 5 §7.5.5).
    #[inline]
    pub fn of(form: DwForm) -> Option<Self> {
        match form {
            DW_FORM_strp => Some(Self::Strings),
            DW_FORM_line_strp => Some(Self::LineStrings),
            DW_FORM_strp_sup | DW_FORM_GNU_strp_alt => Some(Self::Supplementary),
            _ => None,
        }
    }

    pub fn id(self) -> SectionId {
        match self {
            Self::Strings | Self::Supplementary => SectionId::DebugStr,
            Self::LineStrings => SectionId::DebugLineStr,
        }
    }
}

impl fmt::Display for StringSection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::Supplementary {
            f.write_str("the supplementary file's ")?;
        }
        f.write_str(self.id().name())
    }
}

/// Why an offset names no string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringFault {
    SectionMissing,
    OutOfBounds,
    Unterminated,
}

#[derive(Clone, Copy)]
struct SectionSize {
    /// The offset past the last NUL. Every string that starts before it has an end.
    terminated: u64,
    size: u64,
}

/// The size of each `StringSection`. None for a supplementary file that is named and was not found.
pub struct StringSections([Option<SectionSize>; 3]);

impl FileAnalysis for StringSections {
    fn new(file: &FileContext<'_, '_>) -> Self {
        Self(StringSection::ALL.map(|section| {
            let bytes = match section {
                StringSection::Supplementary if !names_supplementary(file.program) => {
                    return Some(SectionSize {
                        terminated: 0,
                        size: 0,
                    });
                }
                StringSection::Supplementary => file.units.supplementary()?.section(section.id()),
                StringSection::Strings | StringSection::LineStrings => file.section(section.id()),
            };
            let last_nul = bytes.iter().rposition(|&byte| byte == 0);
            Some(SectionSize {
                terminated: last_nul.map_or(0, |offset| offset as u64 + 1),
                size: bytes.len() as u64,
            })
        }))
    }
}

impl StringSections {
    /// Why no string starts at this offset. None if one does, or the section was not found.
    #[inline]
    pub fn fault(&self, section: StringSection, offset: u64) -> Option<StringFault> {
        match self.0[section as usize]? {
            bounds if offset < bounds.terminated => None,
            bounds if offset < bounds.size => Some(StringFault::Unterminated),
            SectionSize { size: 0, .. } => Some(StringFault::SectionMissing),
            _ => Some(StringFault::OutOfBounds),
        }
    }

    pub fn size(&self, section: StringSection) -> u64 {
        self.0[section as usize].map_or(0, |bounds| bounds.size)
    }
}
