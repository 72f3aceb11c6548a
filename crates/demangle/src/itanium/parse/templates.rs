//! Template parameters (5.1.5.8) and arguments (5.1.5.10). The declarations of parameters and the
//! constraints after `Q` are what clang and GCC write for C++20.

use super::Parser;
use super::substitutions::Role;
use crate::itanium::tree::{Node, NodeId, ParameterKind};

impl Parser<'_> {
    /// `<template-param> ::= T [L <level - 1> _] [<index - 1>] _`
    pub(super) fn template_param(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        let level = if self.eat("L") { self.index()? } else { 0 };
        let index = self.index()?;
        self.add(Node::TemplateParameter { level, index })
    }

    /// The name with its `<template-args>`, if any follow.
    pub(super) fn with_template_args(&mut self, name: NodeId) -> Option<NodeId> {
        if self.peek() == Some(b'I') {
            self.template_args(name)
        } else {
            Some(name)
        }
    }

    /// `<template-args> ::= I <template-arg>+ [Q <constraint expression>] E`
    pub(super) fn template_args(&mut self, name: NodeId) -> Option<NodeId> {
        self.expect("I")?;
        let was_in_conversion = std::mem::take(&mut self.in_conversion);
        let arguments = self.list_while(
            |parser| !matches!(parser.peek(), Some(b'E' | b'Q')),
            Self::template_arg,
        )?;
        let constraint = self.requires_clause()?;
        self.expect("E")?;
        self.in_conversion = was_in_conversion;
        self.add(Node::Template {
            name,
            arguments,
            constraint,
        })
    }

    /// `<template-arg> ::= <type> | X <expression> E | <expr-primary> | J <template-arg>* E`, after
    /// the declaration of its parameter where the argument does not imply that.
    pub(super) fn template_arg(&mut self) -> Option<NodeId> {
        if self.is_template_param_decl_next() {
            self.template_param_decl()?;
        }
        match self.peek()? {
            b'X' => {
                self.take(1)?;
                let expression = self.expression()?;
                self.expect("E")?;
                Some(expression)
            }
            b'L' => self.expression(),
            // GCC before 4.7 opens a pack with `I`, and libstdc++ still exports such names.
            b'J' | b'I' => {
                self.observed.has_old_pack |= self.take(1)? == "I";
                let arguments = self.nested(|parser| parser.list(Self::template_arg))?;
                self.add(Node::ArgumentPack(arguments))
            }
            _ => self.type_as(Role::TemplateArgument),
        }
    }

    pub(super) fn is_template_param_decl_next(&self) -> bool {
        matches!(self.ahead(), [b'T', b'y' | b'k' | b'n' | b't' | b'p', ..])
    }

    /// `<template-param-decl> ::= [Tp] (Ty | Tk <concept name> | Tn <type> | Tt <template-param-decl>* E)`
    pub(super) fn template_param_decl(&mut self) -> Option<NodeId> {
        // Every compiler that writes parameter declarations also makes a closure's variable a
        // candidate.
        self.observed.is_implausible |= !self.dialect.substitutes_variable;
        let is_pack = self.eat("Tp");
        let kind = self.nested(|parser| {
            Some(match parser.take(2)? {
                "Ty" => ParameterKind::Type { concept: None },
                "Tk" => ParameterKind::Type {
                    concept: Some(parser.constraint(Self::type_name)?),
                },
                "Tn" => ParameterKind::Value {
                    value_type: parser.type_()?,
                },
                "Tt" => {
                    let parameters = parser.list_while(
                        |parser| parser.is_template_param_decl_next(),
                        Self::template_param_decl,
                    )?;
                    parser.requires_clause()?;
                    parser.expect("E")?;
                    ParameterKind::Template { parameters }
                }
                _ => return None,
            })
        })?;
        self.add(Node::ParameterDeclaration { kind, is_pack })
    }
}
