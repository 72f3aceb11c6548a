//! References to earlier parts of the name (5.1.10).

use super::Parser;
use super::candidates::{Candidate, CandidateKind};
use crate::itanium::tree::{Node, NodeId};

/// What the grammar expects where a substitution stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Type,
    Scope,
    /// A type or a template.
    TemplateArgument,
}

impl<'a> Parser<'a> {
    pub(super) fn add_candidate(&mut self, id: NodeId) {
        let kind = match self.peek() {
            Some(b'I') if !self.in_conversion => CandidateKind::Template,
            _ => CandidateKind::Unknown,
        };
        self.candidates.push(Candidate { id, kind });
    }

    pub(super) fn add_type_candidate(&mut self, id: NodeId, role: Role) {
        let kind = match role {
            Role::TemplateArgument => CandidateKind::Unknown,
            Role::Type | Role::Scope => CandidateKind::Type,
        };
        self.candidates.push(Candidate { id, kind });
    }

    pub(super) fn add_variable_candidate(&mut self, id: NodeId) {
        let kind = CandidateKind::Variable;
        self.candidates.push(Candidate { id, kind });
    }

    /// `[<seq-id>] _`, where `_` is 0 and `0_` is 1.
    pub(super) fn seq_id(&mut self) -> Option<u32> {
        let digits = self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())?;
        self.expect("_")?;
        if digits.is_empty() {
            return Some(0);
        }
        u32::from_str_radix(digits, 36).ok()?.checked_add(1)
    }

    /// What the next `S [<seq-id>] _` refers to, if that comes next.
    pub(super) fn peek_substitution(&mut self) -> Option<Node<'a>> {
        let start = self.rest;
        self.expect("S")?;
        let index = self.seq_id();
        self.rest = start;
        Some(self.tree[self.candidates.get(index? as usize)?.id])
    }

    /// Whether a substitution for a C++20 module comes next. It is followed by a name in that module.
    pub(super) fn is_module_next(&mut self) -> bool {
        self.has_module && matches!(self.peek_substitution(), Some(Node::Module { .. }))
    }

    /// `<substitution> ::= S [<seq-id>] _`, or an abbreviation other than `St`.
    pub(super) fn substitution(&mut self, role: Role) -> Option<NodeId> {
        self.expect("S")?;
        if self.peek()?.is_ascii_lowercase() {
            return self.abbreviation();
        }
        let index = self.seq_id()?;
        let candidate = *self.candidates.get(index as usize)?;
        self.observed.is_implausible |= !self.is_allowed_as(candidate, role);
        Some(candidate.id)
    }

    /// Whether C++ allows the candidate here. If not, the substitutions were numbered in the wrong dialect.
    fn is_allowed_as(&self, candidate: Candidate, role: Role) -> bool {
        let node = self.tree[candidate.id];
        let is_compound = matches!(
            node,
            Node::Qualified(..)
                | Node::Pointer(_)
                | Node::Reference(..)
                | Node::MemberPointer { .. }
                | Node::Array { .. }
                | Node::FunctionType(_)
                | Node::PackExpansion(_)
        );
        match candidate.kind {
            CandidateKind::Variable => role == Role::Scope,
            // A following `I` may have opened a pack, so it tells nothing about the candidate.
            _ if self.dialect.is_abi_2 => true,
            _ if self.peek() == Some(b'I') && !self.in_conversion => {
                let is_type = candidate.kind == CandidateKind::Type;
                !is_type && !is_compound && !matches!(node, Node::Template { .. })
            }
            CandidateKind::Template => role == Role::TemplateArgument,
            CandidateKind::Type | CandidateKind::Unknown => role != Role::Scope || !is_compound,
        }
    }

    /// Whether the `I` that follows the name opens its template arguments, in a dialect where it could
    /// also open a pack.
    pub(super) fn may_be_template(&mut self, name: NodeId) -> Option<bool> {
        match self.tree[name] {
            Node::Abbreviation(..) => return Some(true),
            Node::TemplateParameter { .. } => {
                return Some(!matches!(
                    self.ahead(),
                    [b'I', b'E', ..] | [b'I', b'D', b'p', ..]
                ));
            }
            _ => {}
        }
        self.budget.spend(self.candidates.len())?;
        Some(
            self.candidates
                .iter()
                .any(|candidate| candidate.id == name && candidate.kind == CandidateKind::Template),
        )
    }

    fn abbreviation(&mut self) -> Option<NodeId> {
        let (whole, class) = match self.take(1)? {
            "a" => ("std::allocator", "allocator"),
            "b" => ("std::basic_string", "basic_string"),
            "s" => (
                "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
                "basic_string",
            ),
            "i" => (
                "std::basic_istream<char, std::char_traits<char> >",
                "basic_istream",
            ),
            "o" => (
                "std::basic_ostream<char, std::char_traits<char> >",
                "basic_ostream",
            ),
            "d" => (
                "std::basic_iostream<char, std::char_traits<char> >",
                "basic_iostream",
            ),
            _ => return None,
        };
        let name = self.add(Node::Abbreviation(whole, class))?;
        // An abbreviation is no candidate, but one with tags is.
        let tagged = self.abi_tags(name)?;
        if tagged != name {
            self.add_candidate(tagged);
        }
        Some(tagged)
    }
}
