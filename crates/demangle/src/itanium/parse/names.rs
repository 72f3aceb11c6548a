//! `<name>` and its parts (5.1.2, 5.1.7 and 5.1.8).

use super::Parser;
use super::substitutions::Role;
use crate::itanium::operators::operator;
use crate::itanium::tree::{Node, NodeId, ObjectParameter};

/// A `<name>`, with the parts of it that are printed elsewhere, such as a member function's qualifiers.
pub struct Name {
    pub id: NodeId,
    pub object: ObjectParameter,
    /// Which of a function's local entities of this name it is, counted from 1.
    ordinal: u32,
}

impl Name {
    fn plain(id: NodeId) -> Self {
        Self {
            id,
            object: ObjectParameter::default(),
            ordinal: 1,
        }
    }

    /// For the name of anything but a function.
    pub fn without_object_parameter(&self) -> Option<NodeId> {
        (self.object == ObjectParameter::default()).then_some(self.id)
    }
}

impl<'a> Parser<'a> {
    /// `<name> ::= <nested-name> | <local-name> | <unscoped-name> [<template-args>]`
    pub(super) fn name(&mut self) -> Option<Name> {
        match self.peek()? {
            b'N' => self.nested_name(),
            b'Z' => self.nested(Self::local_name),
            _ => self.unscoped_name().map(Name::plain),
        }
    }

    pub(super) fn data_name(&mut self) -> Option<NodeId> {
        self.name()?.without_object_parameter()
    }

    pub(super) fn type_name(&mut self) -> Option<NodeId> {
        let enclosing = self.enclosing_templates.len();
        let name = self.name()?;
        self.enclosing_templates.truncate(enclosing);
        self.discriminate(&name)?;
        name.without_object_parameter()
    }

    /// `[St] <unqualified-name> [<template-args>] | <substitution> <template-args>`
    fn unscoped_name(&mut self) -> Option<NodeId> {
        let scope = self.optional("St", |parser| parser.add(Node::Identifier("std")))?;
        if self.peek()? == b'S' && !self.is_module_next() {
            let template = self.substitution(Role::Type)?;
            return self.with_template_args(template);
        }
        let name = self.unqualified_name(scope)?;
        if self.peek() == Some(b'I') {
            self.add_candidate(name);
        }
        self.with_template_args(name)
    }

    /// `<nested-name> ::= N [<CV-qualifiers>] [<ref-qualifier>] <prefix> <unqualified-name> E`
    /// and its forms for templates. `H` in place of the qualifiers marks an explicit object parameter.
    fn nested_name(&mut self) -> Option<Name> {
        self.expect("N")?;
        let object = ObjectParameter {
            is_explicit: self.eat("H"),
            qualifiers: self.cv_qualifiers(),
            reference: self.ref_qualifier(),
        };
        let mut prefix = match self.ahead() {
            [b'S', b't', ..] => {
                self.optional("St", |parser| parser.add(Node::Identifier("std")))?
            }
            [b'S', ..] if !self.is_module_next() => Some(self.substitution(Role::Scope)?),
            _ => None,
        };
        // A substitution for the variable whose initializer holds a closure is followed by `M` too.
        self.eat("M");
        loop {
            let name = match (prefix, self.ahead()) {
                (None, [b'T', ..]) => self.template_param()?,
                (None, [b'D', b't' | b'T', ..]) => self.decltype()?,
                (Some(template), [b'I', ..]) => {
                    let specialization = self.template_args(template)?;
                    self.enclosing_templates.push(specialization);
                    specialization
                }
                _ => self.unqualified_name(prefix)?,
            };
            if self.eat("E") {
                return Some(Name {
                    id: name,
                    object,
                    ordinal: 1,
                });
            }
            if !self.eat("M") {
                self.add_candidate(name);
            } else if self.dialect().substitutes_variable {
                self.add_variable_candidate(name);
            }
            prefix = Some(name);
        }
    }

    /// `<local-name> ::= Z <function encoding> E <entity name> [<discriminator>]`, and its forms for
    /// string literals and default arguments.
    fn local_name(&mut self) -> Option<Name> {
        self.expect("Z")?;
        let mut function = self.encoding()?;
        self.hide_result_type(function);
        self.expect("E")?;
        if let [b'd', b'0'..=b'9' | b'_', ..] = self.ahead() {
            self.take(1)?;
            let ordinal = self.ordinal()?;
            let entity = self.add(Node::Numbered("default arg", ordinal))?;
            function = self.add(Node::Local { function, entity })?;
        }
        let entity = if self.eat("s") {
            Name::plain(self.add(Node::Identifier("string literal"))?)
        } else {
            self.name()?
        };
        Some(Name {
            id: self.add(Node::Local {
                function,
                entity: entity.id,
            })?,
            object: entity.object,
            ordinal: self.discriminator()?,
        })
    }

    /// `[_ <digit> | __ <number> _]`, as an ordinal: the first entity has none, and the second has 0.
    fn discriminator(&mut self) -> Option<u32> {
        let number = match self.ahead() {
            // Old compilers write any number after a single `_`. That is unambiguous at the end.
            [b'_', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                self.take(1)?;
                self.number()?
            }
            [b'_', digit @ b'0'..=b'9', ..] => {
                self.take(2)?;
                u32::from(digit - b'0')
            }
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.take(2)?;
                self.index()? - 1
            }
            _ => return Some(1),
        };
        number.checked_add(2)
    }

    /// Marks the local class that the name's discriminator counts, which is the one declared directly
    /// in the function. Without the mark, the members of two classes would have one name.
    pub(super) fn discriminate(&mut self, name: &Name) -> Option<()> {
        if name.ordinal == 1 {
            return Some(());
        }
        let mut class = self.tree.local_entity(name.id);
        while let Node::Nested { scope: outer, .. } | Node::Template { name: outer, .. } =
            self.tree[class]
        {
            self.budget.spend(1)?;
            class = outer;
        }
        if let Node::Identifier(_) | Node::Tagged { .. } = self.tree[class] {
            let unmarked = self.add(self.tree[class])?;
            self.tree[class] = Node::Discriminated {
                name: unmarked,
                ordinal: name.ordinal,
            };
        }
        Some(())
    }

    /// `[<module-name>] [F] [L] <unqualified-name> [<abi-tags>]`, joined to its scope. `F` marks a
    /// constrained friend that is defined in the class, and `L` internal linkage.
    pub(super) fn unqualified_name(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        let known_module = if self.is_module_next() {
            Some(self.substitution(Role::Scope)?)
        } else {
            None
        };
        let module = self.module_name(known_module)?;
        let is_friend = self.eat("F");
        let is_internal = self.eat("L");
        let mut name = match self.ahead() {
            [b'0'..=b'9', ..] => self.source_name()?,
            [b'U', ..] => self.nested(Self::unnamed_type_name)?,
            [b'D', b'C', ..] => {
                self.take(2)?;
                self.surrounded("[", |parser| parser.comma_list(Self::source_name), "]")?
            }
            [b'C' | b'D', ..] => self.ctor_dtor_name(scope?)?,
            _ => self.operator_name()?,
        };
        if is_internal {
            self.discriminator()?;
        }
        if let Some(module) = module {
            name = self.add(Node::InModule { name, module })?;
        }
        name = self.abi_tags(name)?;
        if is_friend {
            name = self.add(Node::Surrounded("", name, "[friend]"))?;
        }
        match scope {
            Some(scope) => self.add(Node::Nested { scope, name }),
            None => Some(name),
        }
    }

    /// `(W [P] <source-name>)*`, which continues the module that a substitution gave.
    pub(super) fn module_name(&mut self, mut module: Option<NodeId>) -> Option<Option<NodeId>> {
        while self.eat("W") {
            let is_partition = self.eat("P");
            let name = self.identifier()?;
            let id = self.add(Node::Module {
                parent: module,
                name,
                is_partition,
            })?;
            self.add_candidate(id);
            self.has_module = true;
            module = Some(id);
        }
        Some(module)
    }

    /// `(B <source-name>)*`
    pub(super) fn abi_tags(&mut self, mut name: NodeId) -> Option<NodeId> {
        while self.eat("B") {
            let tag = self.identifier()?;
            name = self.add(Node::Tagged { name, tag })?;
        }
        Some(name)
    }

    /// The text of `<source-name> ::= <positive length number> <identifier>`.
    pub(super) fn identifier(&mut self) -> Option<&'a str> {
        match self.number()? {
            0 => None,
            length => self.take(length as usize),
        }
    }

    pub(super) fn source_name(&mut self) -> Option<NodeId> {
        let mut text = self.identifier()?;
        if let Some([b'_' | b'.' | b'$', b'N', ..]) = text.as_bytes().strip_prefix(b"_GLOBAL_") {
            text = "(anonymous namespace)";
        }
        // Only clang calls unnamed types `$_0`, `$_1` and so on.
        self.observed.is_implausible |= !self.dialect.is_clang && text.starts_with("$_");
        self.add(Node::Identifier(text))
    }

    /// `<operator-name>` (5.1.3).
    pub(super) fn operator_name(&mut self) -> Option<NodeId> {
        let node = match self.take(2)?.as_bytes() {
            b"cv" => {
                let was_in_conversion = std::mem::replace(&mut self.in_conversion, true);
                let target = self.type_()?;
                self.in_conversion = was_in_conversion;
                Node::Conversion(target)
            }
            b"li" => Node::Surrounded("operator\"\" ", self.source_name()?, ""),
            [b'v', b'0'..=b'9'] => Node::Surrounded("operator ", self.source_name()?, ""),
            code => Node::Operator(operator(code)?.0),
        };
        self.add(node)
    }

    /// `<ctor-dtor-name>` (5.1.4.3). Compilers add 4 for the declaration that all variants share, and
    /// 5 for their section group.
    fn ctor_dtor_name(&mut self, class: NodeId) -> Option<NodeId> {
        let node = match self.take(2)?.as_bytes() {
            [b'C', b'1'..=b'5'] => Node::Constructor(self.class_identifier(class)?),
            [b'D', b'0'..=b'5'] => Node::Destructor(self.class_identifier(class)?),
            // An inheriting constructor has the name of the base class, as in `using Base::Base`.
            b"CI" => {
                self.number_of_variant()?;
                let base = if self.dialect().substitutes_inherited_base {
                    self.type_()?
                } else {
                    self.nested(Self::type_name)?
                };
                Node::Constructor(self.class_identifier(base)?)
            }
            _ => return None,
        };
        self.add(node)
    }

    fn number_of_variant(&mut self) -> Option<()> {
        matches!(self.take(1)?.as_bytes(), [b'1'..=b'5']).then_some(())
    }

    /// What a constructor or destructor of this class is called.
    fn class_identifier(&mut self, class: NodeId) -> Option<NodeId> {
        let name = self.tree.unqualified(class);
        match self.tree[name] {
            Node::Abbreviation(_, identifier) => self.add(Node::Identifier(identifier)),
            _ => Some(name),
        }
    }

    /// `<unnamed-type-name> ::= Ut [<number>] _ | Ul <lambda-sig> E [<number>] _`. Clang adds `Ub` for a block.
    pub(super) fn unnamed_type_name(&mut self) -> Option<NodeId> {
        let node = match self.take(2)? {
            "Ut" => Node::Numbered("unnamed type", self.ordinal()?),
            "Ub" => Node::Numbered("block", self.ordinal()?),
            "Ul" => {
                let template_parameters = self.list_while(
                    |parser| parser.is_template_param_decl_next(),
                    Self::template_param_decl,
                )?;
                // The number tells closures apart, so their constraints need not be shown.
                self.requires_clause()?;
                let parameters = self.parameters()?;
                self.requires_clause()?;
                self.expect("E")?;
                Node::Closure {
                    template_parameters,
                    parameters,
                    ordinal: self.ordinal()?,
                }
            }
            _ => return None,
        };
        self.add(node)
    }
}
