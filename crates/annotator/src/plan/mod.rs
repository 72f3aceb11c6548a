//! Decides what each function's rows and scopes become. Nothing is changed here, so a function that
//! does not fit the compiler's DWARF costs no other.

mod addresses;
mod files;
mod function;
mod rows;
mod scopes;
mod sequences;
mod unit;

pub use addresses::CodeSections;
pub use files::{Files, source_of};
pub use function::FunctionPlan;
pub use scopes::{Origin, is_function};
pub use sequences::CompilerRow;
pub use unit::{Outcome, UnitPlan};
