//! C++20 constraints. They are written as they were declared, with the parameters of every enclosing
//! template, while the rest of a name has only the function's own.

use super::Parser;
use crate::itanium::tree::{Node, NodeId};

impl Parser<'_> {
    /// `[Q <constraint expression>]`
    pub(super) fn requires_clause(&mut self) -> Option<Option<NodeId>> {
        self.optional("Q", |parser| parser.constraint(Self::expression))
    }

    pub(super) fn constraint(
        &mut self,
        production: fn(&mut Self) -> Option<NodeId>,
    ) -> Option<NodeId> {
        let was_in_constraint = std::mem::replace(&mut self.in_constraint, true);
        let constraint = production(self);
        self.in_constraint = was_in_constraint;
        constraint
    }

    /// Whether the type, in a constraint, is an enclosing class template's name for itself. Clang makes
    /// that two substitution candidates: the injected class name, and the template with its parameters.
    pub(super) fn is_injected_class_name(&mut self, id: NodeId) -> Option<bool> {
        let tree = &self.tree;
        let Node::Template {
            name, arguments, ..
        } = tree[id]
        else {
            return Some(false);
        };
        let identifier = tree[tree.unqualified(name)];
        for (level, &class) in (0..).zip(&self.enclosing_templates) {
            self.budget.spend(1 + tree[arguments].len())?;
            if let Node::Template {
                name,
                arguments: actual,
                ..
            } = tree[class]
                && tree[tree.unqualified(name)] == identifier
                && self.is_pattern_of(&tree[arguments], &tree[actual], level)
            {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Whether `patterns` are the parameters of the template at this level, in order, or else look like
    /// the arguments of a partial specialization that `actual` matches.
    fn is_pattern_of(&self, patterns: &[NodeId], actual: &[NodeId], level: u32) -> bool {
        let tree = &self.tree;
        let (mut is_in_order, mut is_specialized, mut is_dependent) = (true, false, false);
        for (position, (&pattern, &actual)) in (0..).zip(patterns.iter().zip(actual)) {
            let mut pattern = tree[pattern];
            if let Node::ArgumentPack(elements) = pattern
                && let [only] = tree[elements]
                && let Node::PackExpansion(pack) = tree[only]
            {
                pattern = tree[pack];
            }
            match pattern {
                Node::TemplateParameter {
                    level: own_level,
                    index,
                } if own_level == level => {
                    is_in_order &= index == position;
                    is_dependent = true;
                }
                _ if pattern == tree[actual] => is_specialized = true,
                Node::TemplateParameter { .. }
                | Node::Builtin(_)
                | Node::Identifier(_)
                | Node::Nested { .. } => return false,
                _ if std::mem::discriminant(&pattern) != std::mem::discriminant(&tree[actual]) => {
                    return false;
                }
                Node::Literal { .. } => is_specialized = true,
                _ => (is_specialized, is_dependent) = (true, true),
            }
        }
        patterns.len() == actual.len() && is_dependent && (is_in_order || is_specialized)
    }
}
