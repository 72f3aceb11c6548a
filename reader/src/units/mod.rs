//! What the DWARF of single units says about an address, before the symbol table is consulted.
//!
//! [`UnitFinder`] finds the units that describe an address and indexes each when it is first needed.
//! A [`UnitLookup`] has one unit's scopes and line sequences at that address, and builds chains from them.

mod chains;
mod definitions;
mod entry_index;
mod finder;
mod lookup;
mod names;
mod owners;
mod tables;
mod view_index;

pub(crate) use definitions::{Definition, SourceStart, source_start};
pub(crate) use finder::UnitFinder;
pub(crate) use lookup::UnitLookup;
pub(crate) use owners::Claims;
pub(crate) use view_index::Touching;
