//! Finds the scopes that own each location view of an address (`spec/view-masks.md`).

mod chains;
mod inferred;
mod stated;

pub(crate) use chains::Views;
