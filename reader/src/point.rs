//! The scope that a lookup found, for the crates that go on to read its variables.

use opdwarf_dwarf::meaning::{ScopeId, Scopes, Unit, Units};

/// An address, and a scope that holds it.
#[derive(Clone, Copy)]
pub struct Point<'u, 'a> {
    /// All the units of the file that has `unit`.
    pub units: &'u Units<'a>,
    /// The unit that has the scope's DIE.
    pub unit: &'u Unit<'a>,
    /// The scopes of that unit.
    pub scopes: &'u Scopes<'a>,
    /// The scope, as an index in `scopes`.
    pub scope: ScopeId,
    /// The address, in the file's layout.
    pub pc: u64,
}
