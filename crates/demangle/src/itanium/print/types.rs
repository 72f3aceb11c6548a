//! Types. C++ writes a type on both sides of the name that it declares, as in `int (*name) [4]`, so each
//! type is printed in two halves.

use super::Printer;
use super::context::Context;
use crate::itanium::tree::{Node, NodeId, ObjectParameter, Qualifiers, ReferenceKind, Signature};

/// The types that a pointer or reference needs parentheses for.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Function,
    Array,
    Other,
}

fn reference_symbol(kind: ReferenceKind) -> &'static str {
    match kind {
        ReferenceKind::Lvalue => "&",
        ReferenceKind::Rvalue => "&&",
    }
}

/// A qualifier that is absent has an empty word.
fn qualifier_words(qualifiers: Qualifiers) -> [&'static str; 3] {
    [
        if qualifiers.is_const { " const" } else { "" },
        if qualifiers.is_volatile {
            " volatile"
        } else {
            ""
        },
        if qualifiers.is_restrict {
            " restrict"
        } else {
            ""
        },
    ]
}

impl Printer<'_> {
    /// The half of a type that stands before the name. `outer` are the qualifiers that the caller will
    /// print: `T const` has one `const`, though `T` is `int const`.
    pub(super) fn before_name(&mut self, id: NodeId, outer: Qualifiers) -> Option<()> {
        let (id, context) = self.resolve(id, self.context)?;
        self.in_context(context, |printer| {
            printer.nested(|printer| printer.resolved_before_name(id, outer))
        })
    }

    fn resolved_before_name(&mut self, id: NodeId, outer: Qualifiers) -> Option<()> {
        match self.tree[id] {
            Node::Qualified(base, own) => {
                let all = Qualifiers {
                    is_const: own.is_const || outer.is_const,
                    is_volatile: own.is_volatile || outer.is_volatile,
                    is_restrict: own.is_restrict || outer.is_restrict,
                };
                self.before_name(base, all)?;
                let shape = self.shape(base)?;
                if shape == Shape::Function {
                    self.open_parenthesis()?;
                }
                let mut words = qualifier_words(Qualifiers {
                    is_const: own.is_const && !outer.is_const,
                    is_volatile: own.is_volatile && !outer.is_volatile,
                    is_restrict: own.is_restrict && !outer.is_restrict,
                });
                if shape == Shape::Array {
                    words.reverse();
                }
                words.into_iter().try_for_each(|word| self.write(word))
            }
            Node::Extended { base, qualifier } => {
                self.before_name(base, Qualifiers::default())?;
                if self.shape(base)? == Shape::Function {
                    self.open_parenthesis()?;
                }
                self.surrounded(" ", qualifier, "")
            }
            Node::Pointer(target) => self.indirection_before_name(target, "*"),
            Node::Reference(target, kind) => {
                let (target, kind, context) = self.collapse(target, kind)?;
                self.in_context(context, |printer| {
                    printer.indirection_before_name(target, reference_symbol(kind))
                })
            }
            Node::MemberPointer { class, member } => {
                self.before_name(member, Qualifiers::default())?;
                match self.shape(member)? {
                    Shape::Other => self.write(" ")?,
                    _ => self.open_parenthesis()?,
                }
                self.surrounded("", class, "::*")
            }
            Node::Array { element, .. } => self.before_name(element, outer),
            Node::FunctionType(signature) => self.result_before_name(&signature),
            _ => self.node(id),
        }
    }

    fn indirection_before_name(&mut self, target: NodeId, symbol: &str) -> Option<()> {
        self.before_name(target, Qualifiers::default())?;
        match self.shape(target)? {
            Shape::Function if self.text.ends_with('*') => self.write("(")?,
            Shape::Function | Shape::Array => self.open_parenthesis()?,
            Shape::Other => {}
        }
        self.write(symbol)
    }

    fn open_parenthesis(&mut self) -> Option<()> {
        self.write(if self.text.ends_with(' ') { "(" } else { " (" })
    }

    /// The half of a type that stands after the name.
    pub(super) fn after_name(&mut self, id: NodeId) -> Option<()> {
        let (id, context) = self.resolve(id, self.context)?;
        self.in_context(context, |printer| {
            printer.nested(|printer| printer.resolved_after_name(id))
        })
    }

    fn resolved_after_name(&mut self, id: NodeId) -> Option<()> {
        match self.tree[id] {
            Node::Qualified(base, _) | Node::Extended { base, .. } => {
                if self.shape(base)? == Shape::Function {
                    self.write(")")?;
                }
                self.after_name(base)
            }
            Node::Pointer(target) | Node::MemberPointer { member: target, .. } => {
                self.indirection_after_name(target)
            }
            Node::Reference(target, kind) => {
                let (target, _, context) = self.collapse(target, kind)?;
                self.in_context(context, |printer| printer.indirection_after_name(target))
            }
            Node::Array { element, bound } => {
                let follows_bound = self.bound_ends_at == Some(self.text.len());
                self.write(if follows_bound { "[" } else { " [" })?;
                if let Some(bound) = bound {
                    self.node(bound)?;
                }
                self.write("]")?;
                self.bound_ends_at = Some(self.text.len());
                self.after_name(element)?;
                self.bound_ends_at = None;
                Some(())
            }
            Node::FunctionType(signature) => self.signature_after_name(&signature),
            _ => Some(()),
        }
    }

    fn indirection_after_name(&mut self, target: NodeId) -> Option<()> {
        if self.shape(target)? != Shape::Other {
            self.write(")")?;
        }
        self.after_name(target)
    }

    /// A qualified array is an array of qualified elements. A qualified function type is `Other`, since
    /// its qualifier has opened the parenthesis.
    fn shape(&mut self, id: NodeId) -> Option<Shape> {
        let (mut id, mut context) = self.resolve(id, self.context)?;
        if let Node::FunctionType(_) = self.tree[id] {
            return Some(Shape::Function);
        }
        while let Node::Qualified(base, _) | Node::Extended { base, .. } = self.tree[id] {
            self.budget.spend(1)?;
            (id, context) = self.resolve(base, context)?;
        }
        match self.tree[id] {
            Node::Array { .. } => Some(Shape::Array),
            _ => Some(Shape::Other),
        }
    }

    /// A reference to a reference is one reference, and an rvalue reference only if both are.
    fn collapse(
        &mut self,
        target: NodeId,
        mut kind: ReferenceKind,
    ) -> Option<(NodeId, ReferenceKind, Context)> {
        let (mut target, mut context) = self.resolve(target, self.context)?;
        while let Node::Reference(inner, inner_kind) = self.tree[target] {
            self.budget.spend(1)?;
            if inner_kind == ReferenceKind::Lvalue {
                kind = inner_kind;
            }
            (target, context) = self.resolve(inner, context)?;
        }
        Some((target, kind, context))
    }

    /// Whether the type has a half after the name.
    fn surrounds_name(&mut self, mut id: NodeId) -> Option<bool> {
        let mut context = self.context;
        loop {
            self.budget.spend(1)?;
            (id, context) = self.resolve(id, context)?;
            id = match self.tree[id] {
                Node::Array { .. } | Node::FunctionType(_) => return Some(true),
                Node::Qualified(inner, _)
                | Node::Extended { base: inner, .. }
                | Node::Pointer(inner)
                | Node::Reference(inner, _)
                | Node::MemberPointer { member: inner, .. } => inner,
                _ => return Some(false),
            };
        }
    }

    pub(super) fn result_before_name(&mut self, signature: &Signature) -> Option<()> {
        let Some(result) = signature.result else {
            return Some(());
        };
        self.before_name(result, Qualifiers::default())?;
        let touches_name = self.text.ends_with(['*', '&']) && self.surrounds_name(result)?;
        self.write(if touches_name { "" } else { " " })
    }

    pub(super) fn signature_after_name(&mut self, signature: &Signature) -> Option<()> {
        let open = if signature.object.is_explicit {
            "(this "
        } else {
            "("
        };
        self.bracketed(open, signature.parameters, ")")?;
        if signature.is_transaction_safe {
            self.write(" transaction_safe")?;
        }
        if let Some(exceptions) = signature.exceptions {
            self.surrounded(" ", exceptions, "")?;
        }
        self.object_qualifiers(signature.object)?;
        match signature.result {
            Some(result) => self.after_name(result),
            None => Some(()),
        }
    }

    pub(super) fn object_qualifiers(&mut self, object: ObjectParameter) -> Option<()> {
        for word in qualifier_words(object.qualifiers) {
            self.write(word)?;
        }
        if let Some(kind) = object.reference {
            self.write(" ")?;
            self.write(reference_symbol(kind))?;
        }
        Some(())
    }
}
