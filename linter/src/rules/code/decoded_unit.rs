//! What the rules need that ask what a call does to a variable's register or stack slot.

use std::rc::Rc;

use opdwarf_machine::Machine;

use super::callees::Callees;
use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::Context;

/// A unit's code on a machine whose instructions are decoded, with its functions and their callees.
pub struct DecodedUnit<'f, 'a> {
    pub code: ProgramCode<'f, 'a>,
    pub machine: Machine,
    pub outlines: Rc<Outlines>,
    pub callees: Rc<Callees>,
}

impl<'f, 'a> DecodedUnit<'f, 'a> {
    /// None on Hexagon, and wherever [`ProgramCode::of`] gives none.
    pub fn of(context: &Context<'f, 'a>) -> Option<Self> {
        let code = ProgramCode::of(context)?;
        Some(Self {
            code,
            machine: code.machine()?,
            outlines: context.analysis(),
            callees: context.analysis(),
        })
    }
}
