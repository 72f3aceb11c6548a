//! What the `proposal-` rules know about a unit. Without a proposal, none of this runs.

pub mod expressions;
mod find_uses;
pub mod in_force;
pub mod uses;
