//! What a function's expressions may refer to at one address: its CFA and its frame base.

use opdwarf_reader::internal::{Die, Units};

use crate::cfi::Cfi;
use crate::location::{Location, Term};
use crate::raw::Raw;

/// The default resolves nothing, which is enough for a global.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub pc: u64,
    pub cfa: Option<Term>,
    pub frame_base: Option<Term>,
    /// `pc` is the real function's first instruction.
    pub is_entry: bool,
}

impl Context {
    pub fn new<'u, 'a>(
        units: &'u Units<'a>,
        subprogram: Die<'u, 'a>,
        pc: u64,
        cfi: &Cfi<'a>,
    ) -> Self {
        let ranges = subprogram.range_entries().unwrap_or_default();
        let mut context = Self {
            pc,
            cfa: cfi.cfa(pc).ok(),
            frame_base: None,
            is_entry: subprogram.entry_address(&ranges) == Some(pc),
        };
        let base = Raw::of(units, subprogram, gimli::DW_AT_frame_base);
        // DWARF 5 §3.3.5: a register here stands for its contents.
        context.frame_base = match base.map(|base| base.at(&context)) {
            Ok(Location::Register(register)) => Some(Term::Register {
                register,
                offset: 0,
            }),
            Ok(Location::Memory(term) | Location::Value(term)) => Some(term),
            _ => None,
        };
        context
    }
}
