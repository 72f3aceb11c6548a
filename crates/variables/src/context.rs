//! What a function's expressions may refer to at one address: its CFA and its frame base.

use opdwarf_dwarf::meaning::{Die, Units};

use crate::cfi::Cfi;
use crate::location::{Location, Term};
use crate::raw::{LocationIndex, Raw};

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
        FrameBase::new(units, subprogram).context(pc, cfi)
    }
}

/// What a function's DIE adds to the context of each of its addresses.
pub struct FrameBase<'u, 'a> {
    /// The address of the function's first instruction.
    pub entry: Option<u64>,
    locations: LocationIndex<'u, 'a>,
}

impl<'u, 'a> FrameBase<'u, 'a> {
    pub fn new(units: &'u Units<'a>, subprogram: Die<'u, 'a>) -> Self {
        let ranges = subprogram.range_entries().unwrap_or_default();
        let raw = Raw::of(units, subprogram, gimli::DW_AT_frame_base);
        Self {
            entry: subprogram.entry_address(&ranges),
            locations: LocationIndex::new(raw.unwrap_or(Raw::Absent)),
        }
    }

    /// The register that is the frame base of the whole function, if there is one.
    pub(crate) fn register(&self) -> Option<u16> {
        let Raw::Single(expression) = self.locations.raw else {
            return None;
        };
        match expression.interpret(&Context::default()) {
            Location::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn context(&self, pc: u64, cfi: &Cfi<'a>) -> Context {
        let mut context = Context {
            pc,
            cfa: cfi.cfa(pc).ok(),
            frame_base: None,
            is_entry: self.entry == Some(pc),
        };
        // DWARF 5 §3.3.5: a register here stands for its contents.
        context.frame_base = match self.locations.at(&context) {
            Location::Register(register) => Some(Term::Register {
                register,
                offset: 0,
            }),
            Location::Memory(term) | Location::Value(term) => Some(term),
            _ => None,
        };
        context
    }
}
