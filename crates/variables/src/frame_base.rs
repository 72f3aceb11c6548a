//! A function's entry address and frame base (DWARF 5 §3.3.5).

use opdwarf_dwarf::meaning::{Die, Units};

use crate::cfi::Cfi;
use crate::context::EvaluationContext;
use crate::description::{LocationDescription, LocationIndex};
use crate::expression::Expression;
use crate::location::{Location, Term};

/// What the DIE of an out-of-line function adds to the [`EvaluationContext`] of each of its addresses.
pub struct FrameBase<'u, 'a> {
    /// The address of the function's first instruction.
    pub entry: Option<u64>,
    locations: LocationIndex<'u, 'a>,
}

impl<'u, 'a> FrameBase<'u, 'a> {
    /// Reads the function's entry address and its `DW_AT_frame_base`.
    pub fn new(units: &'u Units<'a>, subprogram: Die<'u, 'a>) -> Self {
        let ranges = subprogram.range_entries().unwrap_or_default();
        let description = LocationDescription::of(units, subprogram, gimli::DW_AT_frame_base);
        Self {
            entry: subprogram.entry_address(&ranges),
            locations: LocationIndex::new(description.unwrap_or(LocationDescription::Absent)),
        }
    }

    /// The register that is the frame base of the whole function, if there is one.
    pub(crate) fn register(&self) -> Option<u16> {
        let LocationDescription::Single(expression) = self.locations.description else {
            return None;
        };
        match expression.interpret(&EvaluationContext::default()) {
            Location::Register(register) => Some(register),
            _ => None,
        }
    }

    /// The frame base's expression at an address.
    pub fn expression_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        self.locations.expression_at(pc)
    }

    /// The CFA and the frame base at an address of the function.
    pub fn context(&self, pc: u64, cfi: &Cfi<'a>) -> EvaluationContext {
        let mut context = EvaluationContext {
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
