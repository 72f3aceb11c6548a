//! `<type>` (5.1.5).

use super::Parser;
use super::substitutions::Role;
use crate::itanium::tree::{
    List, Node, NodeId, ObjectParameter, Qualifiers, ReferenceKind, Signature,
};

/// A `<builtin-type>` (5.1.5.2) that has a fixed code, and the length of that code.
fn builtin_type(code: &[u8]) -> Option<(&'static str, usize)> {
    let name = match code.first()? {
        b'v' => "void",
        b'w' => "wchar_t",
        b'b' => "bool",
        b'c' => "char",
        b'a' => "signed char",
        b'h' => "unsigned char",
        b's' => "short",
        b't' => "unsigned short",
        b'i' => "int",
        b'j' => "unsigned int",
        b'l' => "long",
        b'm' => "unsigned long",
        b'x' => "long long",
        b'y' => "unsigned long long",
        b'n' => "__int128",
        b'o' => "unsigned __int128",
        b'f' => "float",
        b'd' => "double",
        b'e' => "long double",
        b'g' => "__float128",
        b'z' => "...",
        b'D' if code.starts_with(b"DF16b") => return Some(("std::bfloat16_t", 5)),
        b'D' => {
            let name = match code.get(1)? {
                b'd' => "decimal64",
                b'e' => "decimal128",
                b'f' => "decimal32",
                b'h' => "half",
                b'i' => "char32_t",
                b's' => "char16_t",
                b'u' => "char8_t",
                b'a' => "auto",
                b'c' => "decltype(auto)",
                b'n' => "decltype(nullptr)",
                _ => return None,
            };
            return Some((name, 2));
        }
        _ => return None,
    };
    Some((name, 1))
}

impl Parser<'_> {
    pub(super) fn type_(&mut self) -> Option<NodeId> {
        self.type_as(Role::Type)
    }

    /// Every type becomes a substitution candidate, except a builtin one and a substitution itself.
    pub(super) fn type_as(&mut self, role: Role) -> Option<NodeId> {
        if let Some((name, length)) = builtin_type(self.ahead()) {
            let id = self.add(Node::Builtin(name))?;
            if self.take(length)? == "Dn" && self.dialect.is_abi_2 {
                self.add_candidate(id);
            }
            return Some(id);
        }
        self.nested(|parser| {
            let id = match parser.ahead() {
                [b'D', b'F', ..] => return parser.float_type(),
                [b'S', b't', ..] => parser.type_name()?,
                [b'S', ..] if !parser.is_module_next() => {
                    let known = parser.substitution(role)?;
                    if !parser.has_own_template_args(known)? {
                        return Some(known);
                    }
                    parser.template_args(known)?
                }
                [b'T', b'_' | b'0'..=b'9' | b'L', ..] => {
                    let parameter = parser.template_param()?;
                    parser.add_candidate(parameter);
                    if !parser.has_own_template_args(parameter)? {
                        return Some(parameter);
                    }
                    parser.template_args(parameter)?
                }
                [b'N' | b'Z' | b'S' | b'W' | b'L' | b'0'..=b'9', ..]
                | [b'U', b't' | b'l' | b'b', ..] => parser.type_name()?,
                [b'r' | b'V' | b'K' | b'U' | b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..] => {
                    parser.qualified_or_function_type()?
                }
                [b'D', b't' | b'T', ..] => parser.decltype()?,
                [b'D' | b'T', ..] => parser.type_with_two_letter_code()?,
                _ => parser.type_with_one_letter_code()?,
            };
            parser.add_type_candidate(id, role);
            if parser.in_constraint && parser.is_injected_class_name(id)? {
                parser.add_type_candidate(id, role);
            }
            Some(id)
        })
    }

    /// Whether template arguments follow that belong to this substitution or template parameter.
    ///
    /// In `cv T_ I i E` they belong to the conversion operator instead. There a parameter is a template
    /// only if a second list follows.
    fn has_own_template_args(&mut self, name: NodeId) -> Option<bool> {
        if self.peek() != Some(b'I') {
            return Some(false);
        }
        if !self.in_conversion {
            return Some(!self.dialect.is_abi_2 || self.may_be_template(name)?);
        }
        match self.tree[name] {
            Node::TemplateParameter { .. } => {}
            Node::Identifier(_)
            | Node::Nested { .. }
            | Node::Tagged { .. }
            | Node::Abbreviation(..) => return Some(true),
            _ => return Some(false),
        }
        let (start, candidates) = (self.rest, self.candidates.len());
        self.template_args(name)?;
        let has_second_list = self.peek() == Some(b'I');
        // Input that is parsed twice costs extra steps, which keeps the tree in proportion to the name.
        self.budget
            .spend((start.len() - self.rest.len()).saturating_mul(64))?;
        self.rest = start;
        self.candidates.truncate(candidates);
        Some(has_second_list)
    }

    fn type_with_one_letter_code(&mut self) -> Option<NodeId> {
        let node = match self.take(1)? {
            "P" => Node::Pointer(self.type_()?),
            "R" => Node::Reference(self.type_()?, ReferenceKind::Lvalue),
            "O" => Node::Reference(self.type_()?, ReferenceKind::Rvalue),
            "C" => Node::Extended {
                base: self.type_()?,
                qualifier: self.add(Node::Identifier("_Complex"))?,
            },
            "G" => Node::Extended {
                base: self.type_()?,
                qualifier: self.add(Node::Identifier("_Imaginary"))?,
            },
            "M" => Node::MemberPointer {
                class: self.type_()?,
                member: self.type_()?,
            },
            "A" if self.eat("_") => Node::Array {
                bound: None,
                element: self.type_()?,
            },
            "A" => Node::Array {
                bound: Some(self.dimension()?),
                element: self.type_()?,
            },
            // A vendor's type. With arguments it is one of clang's traits, such as `__decay(T)`.
            "u" => {
                let name = self.source_name()?;
                if !self.eat("I") {
                    return Some(name);
                }
                Node::Call(name, self.list(Self::template_arg)?)
            }
            _ => return None,
        };
        if let Node::Pointer(target) | Node::Reference(target, _) = node {
            self.observed.is_implausible |= matches!(
                self.tree[target],
                Node::Reference(..) | Node::PackExpansion(_)
            );
        }
        self.add(node)
    }

    fn type_with_two_letter_code(&mut self) -> Option<NodeId> {
        let node = match self.take(2)? {
            "Dp" => Node::PackExpansion(self.type_()?),
            "Dy" => Node::PackElement {
                pack: self.type_()?,
                index: self.expression()?,
            },
            "Dv" => {
                self.eat("_");
                let qualifier = self.surrounded("__vector(", Self::dimension, ")")?;
                Node::Extended {
                    base: self.type_()?,
                    qualifier,
                }
            }
            // The ABI lists these as builtin, but clang, which alone has them in C++, substitutes them.
            "DB" => Node::Surrounded("_BitInt(", self.dimension()?, ")"),
            "DU" => Node::Surrounded("unsigned _BitInt(", self.dimension()?, ")"),
            "Dk" => Node::Surrounded("", self.type_name()?, " auto"),
            "DK" => Node::Surrounded("", self.type_name()?, " decltype(auto)"),
            "Ts" => Node::Surrounded("struct ", self.type_name()?, ""),
            "Tu" => Node::Surrounded("union ", self.type_name()?, ""),
            "Te" => Node::Surrounded("enum ", self.type_name()?, ""),
            _ => return None,
        };
        self.add(node)
    }

    /// `DF <number> _ | DF <number> x`
    fn float_type(&mut self) -> Option<NodeId> {
        self.expect("DF")?;
        let bits = self.number()?;
        let bits = self.add(Node::Number(bits))?;
        match self.take(1)? {
            "_" => self.add(Node::Surrounded("_Float", bits, "")),
            "x" => self.add(Node::Surrounded("_Float", bits, "x")),
            _ => None,
        }
    }

    /// `<number> _ | <expression> _`
    fn dimension(&mut self) -> Option<NodeId> {
        let dimension = match self.take_while(u8::is_ascii_digit)? {
            "" => self.expression()?,
            digits => self.add(Node::Identifier(digits))?,
        };
        self.expect("_")?;
        Some(dimension)
    }

    /// `<decltype> ::= Dt <expression> E | DT <expression> E`
    pub(super) fn decltype(&mut self) -> Option<NodeId> {
        self.take(2)?;
        let expression = self.expression()?;
        self.expect("E")?;
        self.add(Node::Decltype(expression))
    }

    /// `<CV-qualifiers> ::= [r] [V] [K]`
    pub(super) fn cv_qualifiers(&mut self) -> Qualifiers {
        Qualifiers {
            is_restrict: self.eat("r"),
            is_volatile: self.eat("V"),
            is_const: self.eat("K"),
        }
    }

    /// `<ref-qualifier> ::= R | O`
    pub(super) fn ref_qualifier(&mut self) -> Option<ReferenceKind> {
        if self.eat("R") {
            return Some(ReferenceKind::Lvalue);
        }
        self.eat("O").then_some(ReferenceKind::Rvalue)
    }

    /// `<qualified-type> ::= (U <source-name> [<template-args>])* <CV-qualifiers> <type>`. All the
    /// qualifiers make one substitution candidate, and those before a function type are part of it.
    fn qualified_or_function_type(&mut self) -> Option<NodeId> {
        if let [b'U', b'0'..=b'9', ..] = self.ahead() {
            self.take(1)?;
            let name = self.source_name()?;
            let qualifier = self.with_template_args(name)?;
            let base = match self.ahead() {
                [b'r' | b'V' | b'K', ..] | [b'U', b'0'..=b'9', ..] => {
                    self.nested(Self::qualified_or_function_type)?
                }
                _ => self.type_()?,
            };
            return self.add(Node::Extended { base, qualifier });
        }
        let qualifiers = self.cv_qualifiers();
        match self.ahead() {
            [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..] => self.function_type(qualifiers),
            _ if qualifiers == Qualifiers::default() => None,
            _ => {
                let base = self.type_()?;
                self.observed.is_implausible |= matches!(
                    self.tree[base],
                    Node::Reference(..) | Node::Qualified(..) | Node::PackExpansion(_)
                );
                self.add(Node::Qualified(base, qualifiers))
            }
        }
    }

    /// `[<exception-spec>] [Dx] F [Y] <bare-function-type> [<ref-qualifier>] E`
    fn function_type(&mut self, qualifiers: Qualifiers) -> Option<NodeId> {
        let exceptions = self.exception_spec()?;
        let is_transaction_safe = self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        let result = Some(self.type_()?);
        let parameters = self.parameters()?;
        let object = ObjectParameter {
            qualifiers,
            reference: self.ref_qualifier(),
            is_explicit: false,
        };
        self.expect("E")?;
        self.add(Node::FunctionType(Signature {
            result,
            parameters,
            object,
            exceptions,
            is_transaction_safe,
        }))
    }

    /// `[Do | DO <expression> E | Dw <type>+ E]`
    fn exception_spec(&mut self) -> Option<Option<NodeId>> {
        let specification = if self.eat("Do") {
            self.add(Node::Identifier("noexcept"))?
        } else if self.eat("DO") {
            self.surrounded(
                "noexcept(",
                |parser| parser.comma_list(Self::expression),
                ")",
            )?
        } else if self.eat("Dw") {
            self.surrounded("throw(", |parser| parser.comma_list(Self::type_), ")")?
        } else {
            return Some(None);
        };
        Some(Some(specification))
    }

    /// The parameter types of a `<bare-function-type>`, where `v` alone means none.
    pub(super) fn parameters(&mut self) -> Option<List> {
        let continues = |parser: &mut Self| {
            !matches!(
                parser.ahead(),
                [] | [b'E' | b'.' | b'Q' | b'_', ..] | [b'R' | b'O', b'E', ..]
            )
        };
        let parameters = self.list_while(continues, Self::type_)?;
        match self.tree[parameters] {
            [] => None,
            [only] if self.tree[only] == Node::Builtin("void") => Some(List::default()),
            _ => Some(parameters),
        }
    }
}
