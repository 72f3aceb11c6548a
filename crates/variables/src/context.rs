//! What a function's expressions may refer to at one address.

use crate::location::Term;

/// The CFA and the frame base at one address of a function. The default knows neither, which is
/// enough for a global variable.
#[derive(Clone, Debug, Default)]
pub struct EvaluationContext {
    /// The address.
    pub pc: u64,
    /// The canonical frame address, if call frame information covers `pc` (DWARF 5 §6.4).
    pub cfa: Option<Term>,
    /// The value of the function's `DW_AT_frame_base`, if it has one at `pc` (§3.3.5).
    pub frame_base: Option<Term>,
    /// Whether `pc` is the first instruction of the out-of-line function.
    pub is_entry: bool,
}
