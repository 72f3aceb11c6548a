//! A claim of a row that is not true.

use opdwarf_machine::{Register, Value};

/// The rule that reports a fault.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Cfa,
    ReturnAddress,
    SavedRegister,
    MissingRule,
}

/// What a row states.
#[derive(Clone, Copy)]
pub enum Claim {
    /// The CFA is this register plus this offset.
    Cfa(Register, i64),
    /// The register's entry value is at this offset from the CFA.
    InSlot(Register, i32),
    /// The first register's entry value is in the second, which is itself if it has no rule.
    InRegister(Register, Register),
}

/// What is true in place of a claim.
#[derive(Clone, Copy)]
pub enum Found {
    /// The register or slot holds this.
    Value(Value),
    /// The stack pointer's distance from the CFA differs from run to run.
    Moved,
    /// The register or slot belongs to the function that was just called.
    Clobbered,
    /// The return address has been signed, and no row says so.
    Signed,
}

impl From<Value> for Found {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// A row's claim that is not true.
pub struct Fault {
    pub kind: Kind,
    /// The instruction before which it is not true.
    pub address: u64,
    /// The last instructions on the way there, in the order in which they run.
    pub path: Vec<u64>,
    pub claim: Claim,
    /// What the register or slot that the claim names really holds.
    pub found: Found,
    /// The slot that really holds the entry value that the claim is about.
    pub saved_at: Option<i32>,
}
