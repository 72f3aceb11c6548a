//! What the `proposal-` rules know about a unit. Without a proposal, none of this runs.

pub mod attributes;
pub mod expressions;
mod find_uses;
pub mod header_fields;
pub mod in_force;
pub mod operands;
pub mod sections;
pub mod taken_over;
pub mod uses;
