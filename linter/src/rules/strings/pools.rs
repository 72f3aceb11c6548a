//! The sections that hold strings, measured once so that an offset is judged in constant time.

use std::fmt;

use gimli::SectionId;
use gimli::constants::*;

use crate::file_context::{FileAnalysis, FileContext};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Strings,
    LineStrings,
    Supplementary,
}

impl Pool {
    /// In the order of their numbers, so that one indexes an array made from this.
    pub const ALL: [Self; 3] = [Self::Strings, Self::LineStrings, Self::Supplementary];

    /// Where a form that is an offset points (DWARF 5 §7.5.5).
    #[inline]
    pub fn of(form: DwForm) -> Option<Self> {
        match form {
            DW_FORM_strp => Some(Self::Strings),
            DW_FORM_line_strp => Some(Self::LineStrings),
            DW_FORM_strp_sup | DW_FORM_GNU_strp_alt => Some(Self::Supplementary),
            _ => None,
        }
    }

    pub fn section(self) -> SectionId {
        match self {
            Self::Strings | Self::Supplementary => SectionId::DebugStr,
            Self::LineStrings => SectionId::DebugLineStr,
        }
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::Supplementary {
            f.write_str("the supplementary file's ")?;
        }
        f.write_str(self.section().name())
    }
}

/// Why an offset names no string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    SectionMissing,
    OutOfBounds,
    Unterminated,
}

#[derive(Clone, Copy)]
struct Bounds {
    /// Just past the last NUL.
    terminated: u64,
    size: u64,
}

/// By `Pool`. None for a supplementary file that was not found.
pub struct Pools([Option<Bounds>; 3]);

impl FileAnalysis for Pools {
    fn new(file: &FileContext<'_, '_>) -> Self {
        Self(Pool::ALL.map(|pool| {
            let bytes = match pool {
                Pool::Supplementary => file.units.supplementary()?.section(pool.section()),
                Pool::Strings | Pool::LineStrings => file.section(pool.section()),
            };
            let last_nul = bytes.iter().rposition(|&byte| byte == 0);
            Some(Bounds {
                terminated: last_nul.map_or(0, |at| at as u64 + 1),
                size: bytes.len() as u64,
            })
        }))
    }
}

impl Pools {
    #[inline]
    pub fn flaw(&self, pool: Pool, offset: u64) -> Option<Flaw> {
        match self.0[pool as usize]? {
            bounds if offset < bounds.terminated => None,
            bounds if offset < bounds.size => Some(Flaw::Unterminated),
            Bounds { size: 0, .. } => Some(Flaw::SectionMissing),
            _ => Some(Flaw::OutOfBounds),
        }
    }

    pub fn size(&self, pool: Pool) -> u64 {
        self.0[pool as usize].map_or(0, |bounds| bounds.size)
    }
}
