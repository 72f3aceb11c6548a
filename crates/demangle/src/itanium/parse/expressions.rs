//! `<expression>` (5.1.6).

use super::Parser;
use super::substitutions::Role;
use crate::itanium::operators::{Arity, operator};
use crate::itanium::tree::{List, Node, NodeId};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<NodeId> {
        let was_in_conversion = std::mem::take(&mut self.in_conversion);
        let expression = self.nested(|parser| match parser.ahead() {
            [b'L', ..] => parser.expr_primary(),
            [b'T', ..] => {
                let parameter = parser.template_param()?;
                parser.with_template_args(parameter)
            }
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => parser.function_param(),
            [b'f', ..] => parser.fold(),
            [b'0'..=b'9', ..] | [b's', b'r', ..] | [b'o' | b'd', b'n', ..] => {
                parser.unresolved_name()
            }
            [b'n', b'w' | b'a', ..] => parser.new_expression(),
            [b'r', b'q' | b'Q', ..] => parser.requires_expression(),
            [b'u', ..] => parser.vendor_expression(),
            _ => parser.operation(),
        });
        self.in_conversion = was_in_conversion;
        expression
    }

    /// An expression that starts with a two-letter code, which its operands follow.
    fn operation(&mut self) -> Option<NodeId> {
        let code = self.take(2)?;
        let node = match operator(code.as_bytes()) {
            Some((symbol, Arity::Unary)) => Node::Prefix(symbol, self.expression()?),
            Some((symbol, Arity::Binary)) => {
                Node::Binary(self.expression()?, symbol, self.expression()?)
            }
            _ => return self.special_operation(code),
        };
        self.add(node)
    }

    fn special_operation(&mut self, code: &str) -> Option<NodeId> {
        let node = match code {
            "pp" if self.eat("_") => Node::Prefix("++", self.expression()?),
            "mm" if self.eat("_") => Node::Prefix("--", self.expression()?),
            "pp" => Node::Postfix(self.expression()?, "++"),
            "mm" => Node::Postfix(self.expression()?, "--"),
            "qu" => Node::Conditional(self.expression()?, self.expression()?, self.expression()?),
            "ix" => Node::Subscript(self.expression()?, self.expression()?),
            "dt" => Node::Binary(self.expression()?, ".", self.member_name()?),
            "pt" => Node::Binary(self.expression()?, "->", self.member_name()?),
            "cl" => Node::Call(self.expression()?, self.list(Self::expression)?),
            "cp" => Node::Call(
                self.surrounded("", Self::expression, "")?,
                self.list(Self::expression)?,
            ),
            "cv" => Node::Cast {
                target: self.type_()?,
                operand: self.cast_operand()?,
            },
            "dc" => return self.named_cast("dynamic_cast"),
            "sc" => return self.named_cast("static_cast"),
            "cc" => return self.named_cast("const_cast"),
            "rc" => return self.named_cast("reinterpret_cast"),
            "tl" => Node::Braced(Some(self.type_()?), self.list(Self::expression)?),
            "il" => Node::Braced(None, self.list(Self::expression)?),
            "di" | "dx" | "dX" => Node::Designated {
                designator: self.designator(code)?,
                value: self.expression()?,
            },
            "gs" => return self.surrounded("::", Self::expression, ""),
            "ti" => return self.surrounded("typeid (", Self::type_, ")"),
            "te" => return self.surrounded("typeid (", Self::expression, ")"),
            "st" => return self.surrounded("sizeof (", Self::type_, ")"),
            "at" => return self.surrounded("alignof (", Self::type_, ")"),
            "nx" => return self.surrounded("noexcept(", Self::expression, ")"),
            "sz" => Node::Prefix("sizeof", self.expression()?),
            "az" => Node::Prefix("alignof", self.expression()?),
            "tw" => Node::Prefix("throw", self.expression()?),
            "tr" => Node::Builtin("throw"),
            "sp" => Node::PackExpansion(self.expression()?),
            "sy" => Node::PackElement {
                pack: self.expression()?,
                index: self.expression()?,
            },
            "sP" => Node::PackSize(self.list(Self::template_arg)?),
            "sZ" => {
                let pack = self.expression()?;
                Node::PackSize(self.tree.add_list(&[pack])?)
            }
            "so" => return self.subobject(),
            "mc" => {
                let cast = Node::Cast {
                    target: self.type_()?,
                    operand: self.expression()?,
                };
                self.byte_offset()?;
                self.expect("E")?;
                cast
            }
            _ => return None,
        };
        self.add(node)
    }

    fn named_cast(&mut self, keyword: &'static str) -> Option<NodeId> {
        let (target, operand) = (self.type_()?, self.expression()?);
        self.add(Node::NamedCast {
            keyword,
            target,
            operand,
        })
    }

    /// `<expression> | _ <expression>* E`
    fn cast_operand(&mut self) -> Option<NodeId> {
        if self.eat("_") {
            self.parenthesized()
        } else {
            self.expression()
        }
    }

    fn parenthesized(&mut self) -> Option<NodeId> {
        let expressions = self.list(Self::expression)?;
        self.add(Node::Parenthesized(expressions))
    }

    /// What follows `di`, `dx` or `dX` in a `<braced-expression>`, before the value.
    fn designator(&mut self, code: &str) -> Option<NodeId> {
        match code {
            "di" => self.surrounded(".", |parser| parser.unqualified_name(None), ""),
            "dx" => self.surrounded("[", Self::expression, "]"),
            _ => {
                let bounds = [self.expression()?, self.expression()?];
                self.surrounded("[", |parser| parser.joined(&bounds, " ... "), "]")
            }
        }
    }

    /// `so <type> <expression> [<offset>] (_ [<union member>])* [p] E`, which clang writes for a
    /// template argument that points into an object.
    fn subobject(&mut self) -> Option<NodeId> {
        let (part_type, object) = (self.type_()?, self.expression()?);
        let offset = self.byte_offset()?;
        self.take_while(|byte| byte.is_ascii_digit() || matches!(byte, b'_' | b'p'))?;
        self.expect("E")?;
        let part = self.joined(&[part_type, offset], " at offset ")?;
        let part = self.add(Node::Surrounded("<", part, ">"))?;
        self.joined(&[object, part], ".")
    }

    /// `[<number>]`, which may be negative.
    fn byte_offset(&mut self) -> Option<NodeId> {
        let literal = Node::Literal {
            literal_type: self.add(Node::Builtin("int"))?,
            is_negative: self.eat("n"),
            digits: match self.take_while(u8::is_ascii_digit)? {
                "" => "0",
                digits => digits,
            },
        };
        self.add(literal)
    }

    /// `u <source-name> <template-arg>* E`
    fn vendor_expression(&mut self) -> Option<NodeId> {
        self.expect("u")?;
        let call = Node::Call(self.source_name()?, self.list(Self::template_arg)?);
        self.add(call)
    }

    /// `(nw | na) <expression>* _ <type> (E | <initializer>)`
    fn new_expression(&mut self) -> Option<NodeId> {
        let (keyword, _) = operator(self.take(2)?.as_bytes())?;
        let mut words = vec![self.add(Node::Identifier(keyword))?];
        let placement = self.list_while(|parser| !parser.eat("_"), Self::expression)?;
        if !self.tree[placement].is_empty() {
            words.push(self.add(Node::Parenthesized(placement))?);
        }
        let mut object = self.type_()?;
        if !self.eat("E") {
            let initializer = if self.eat("pi") {
                self.parenthesized()?
            } else {
                self.expression()?
            };
            object = self.joined(&[object, initializer], "")?;
        }
        words.push(object);
        self.joined(&words, " ")
    }

    /// `(fl | fr) <operator-name> <expression> | (fL | fR) <operator-name> <expression> <expression>`
    fn fold(&mut self) -> Option<NodeId> {
        let code = self.take(2)?;
        let (operator, _) = operator(self.take(2)?.as_bytes())?;
        let first = Some(self.expression()?);
        let (left, right) = match code {
            "fl" => (None, first),
            "fr" => (first, None),
            "fL" | "fR" => (first, Some(self.expression()?)),
            _ => return None,
        };
        self.add(Node::Fold {
            left,
            operator,
            right,
        })
    }

    /// `<function-param> ::= fpT | (fp | fL <level - 1> p) <CV-qualifiers> [<index - 1>] _`
    fn function_param(&mut self) -> Option<NodeId> {
        if self.eat("fpT") {
            return self.add(Node::Identifier("this"));
        }
        if self.take(2)? == "fL" {
            self.number()?;
            self.expect("p")?;
        }
        self.cv_qualifiers();
        let ordinal = self.ordinal()?;
        self.add(Node::FunctionParameter(ordinal))
    }

    /// `<expr-primary> ::= L <type> [<value>] E | L _Z <encoding> E`
    fn expr_primary(&mut self) -> Option<NodeId> {
        self.expect("L")?;
        let primary = if self.eat("_Z") || (self.dialect.is_abi_2 && self.eat("Z")) {
            self.inner_encoding()?
        } else {
            let literal = Node::Literal {
                literal_type: self.type_()?,
                is_negative: self.eat("n"),
                digits: self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_'))?,
            };
            self.add(literal)?
        };
        self.expect("E")?;
        Some(primary)
    }

    /// `rq <requirement>+ E | rQ <bare-function-type> _ <requirement>+ E`
    fn requires_expression(&mut self) -> Option<NodeId> {
        let mut parameters = List::default();
        if self.take(2)? == "rQ" && !self.eat("_") {
            parameters = self.parameters()?;
            self.expect("_")?;
        }
        let mut words = vec![self.add(Node::Identifier("requires"))?];
        if !self.tree[parameters].is_empty() {
            words.push(self.add(Node::Parenthesized(parameters))?);
        }
        let requirements = self.list(Self::requirement)?;
        let requirements = self.add(Node::Joined(requirements, "; "))?;
        words.push(self.add(Node::Surrounded("{ ", requirements, "; }"))?);
        self.joined(&words, " ")
    }

    /// `X <expression> [N] [R <concept name>] | T <type> | Q <constraint expression>`
    fn requirement(&mut self) -> Option<NodeId> {
        match self.take(1)? {
            "T" => return self.surrounded("typename ", Self::type_, ""),
            "Q" => return self.surrounded("requires ", Self::expression, ""),
            "X" => {}
            _ => return None,
        }
        let mut requirement = self.expression()?;
        if let Some(b'N' | b'R') = self.peek() {
            let after = if self.eat("N") { "} noexcept" } else { "}" };
            requirement = self.add(Node::Surrounded("{", requirement, after))?;
        }
        match self.optional("R", Self::type_name)? {
            Some(concept) => self.joined(&[requirement, concept], " -> "),
            None => Some(requirement),
        }
    }

    /// What follows `.` or `->`. GCC writes a member that it has resolved as an `<expr-primary>`.
    fn member_name(&mut self) -> Option<NodeId> {
        match self.ahead() {
            [b'L', ..] | [b'g', b's', ..] => self.expression(),
            _ => self.unresolved_name(),
        }
    }

    /// `<unresolved-name> ::= [sr <scope>] <base-unresolved-name>`
    fn unresolved_name(&mut self) -> Option<NodeId> {
        let scope = self.optional("sr", Self::unresolved_scope)?;
        if !self.eat("dn") {
            self.eat("on");
            return self.simple_id(scope);
        }
        let class = if self.peek()?.is_ascii_digit() {
            self.simple_id(None)?
        } else {
            self.type_()?
        };
        let name = self.add(Node::Destructor(class))?;
        match scope {
            Some(scope) => self.add(Node::Nested { scope, name }),
            None => Some(name),
        }
    }

    /// `<unresolved-type> | N <unresolved-type> <simple-id>+ E | <simple-id>+ E`, where no
    /// `<simple-id>` is a substitution candidate. GCC always writes a `<type>` instead, and clang does
    /// so where an alias template has put a type in the place of a parameter.
    fn unresolved_scope(&mut self) -> Option<NodeId> {
        let has_levels = match self.ahead() {
            [b'0'..=b'9', ..] => self.dialect().has_qualifier_levels,
            [b'N', b'N', ..] => true,
            [b'N', ..] if self.is_nested_unresolved_type_next() => {
                self.dialect().has_levels_after_type
            }
            _ => false,
        };
        if !has_levels {
            return self.type_as(Role::Scope);
        }
        let mut scope = self.optional("N", |parser| parser.type_as(Role::Scope))?;
        while self.peek()?.is_ascii_digit() {
            scope = Some(self.simple_id(scope)?);
        }
        self.expect("E")?;
        scope
    }

    /// Whether `N` and then a template parameter, a `decltype` or a substitution for one come next.
    fn is_nested_unresolved_type_next(&mut self) -> bool {
        let start = self.rest;
        self.eat("N");
        let is_next = match self.peek() {
            Some(b'T' | b'D') => true,
            _ => matches!(
                self.peek_substitution(),
                Some(Node::TemplateParameter { .. } | Node::Decltype(_))
            ),
        };
        self.rest = start;
        is_next
    }

    /// `<simple-id> ::= <source-name> [<template-args>]`, or the same with an operator.
    fn simple_id(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        let name = self.unqualified_name(scope)?;
        self.with_template_args(name)
    }
}
