//! The state that decides what a template parameter stands for where it is printed.

use crate::itanium::tree::List;

/// What the template parameters in a part of the name stand for.
#[derive(Clone, Copy)]
pub enum Parameters {
    /// What they stand for outside that part.
    Inherited,
    /// These arguments.
    Bound(List),
    /// A generic lambda's own parameters: these declared ones, then one for each `auto`.
    OfClosure(List),
    /// Parameters whose arguments the name does not give.
    Unknown,
}

/// A template whose signature is being printed.
pub struct Frame {
    pub parameters: Parameters,
    /// Where its arguments were written.
    pub outer: Context,
    /// The length of the pack that the current expansion has met.
    pub pack_length: Option<usize>,
}

/// Where a node is printed, which decides what its template parameters mean.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// An index into `Printer::frames`.
    pub frame: Option<usize>,
    pub packs: PackUse,
}

/// What a parameter that is a pack stands for.
#[derive(Clone, Copy, Default)]
pub enum PackUse {
    /// Nothing: C++ allows a pack only where it is expanded.
    #[default]
    Forbidden,
    Element(usize),
    Whole,
}
