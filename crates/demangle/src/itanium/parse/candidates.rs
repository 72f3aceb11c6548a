//! The entries of the substitution table (5.1.10).

use crate::itanium::tree::NodeId;

/// A part of the name that a later `<substitution>` may refer to.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub id: NodeId,
    pub kind: CandidateKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CandidateKind {
    /// Written where only a type can stand.
    Type,
    /// Written as a scope or a template argument, so it may also be a namespace or a template.
    Unknown,
    /// A template without its arguments.
    Template,
    /// The variable in a `<closure-prefix>`.
    Variable,
}
