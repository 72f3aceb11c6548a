//! A parsed name. A substitution shares the node that it refers to, so the tree is no larger than the
//! mangled name, however long its text is.

use std::ops::{Index, IndexMut};

use crate::budget::MAX_DEPTH;

#[derive(Clone, Copy, PartialEq)]
pub struct NodeId(u32);

/// A range of `Tree::items`.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct List {
    start: u32,
    end: u32,
}

/// `<CV-qualifiers>` (5.1.5.1).
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReferenceKind {
    Lvalue,
    Rvalue,
}

/// What a member function's type says of its object parameter.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct ObjectParameter {
    pub qualifiers: Qualifiers,
    pub reference: Option<ReferenceKind>,
    /// The first parameter is declared with `this`, as C++23 allows.
    pub is_explicit: bool,
}

/// `<function-type>` (5.1.5.3), or the type in a function's `<encoding>`.
#[derive(Clone, Copy, PartialEq)]
pub struct Signature {
    pub result: Option<NodeId>,
    pub parameters: List,
    pub object: ObjectParameter,
    pub exceptions: Option<NodeId>,
    pub is_transaction_safe: bool,
}

/// What a `<template-param-decl>` declares.
#[derive(Clone, Copy, PartialEq)]
pub enum ParameterKind {
    Type { concept: Option<NodeId> },
    Value { value_type: NodeId },
    Template { parameters: List },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Node<'a> {
    // Names.
    Identifier(&'a str),
    /// One of the abbreviations of 5.1.10, such as `Sa`: the whole name, and the class's own.
    Abbreviation(&'static str, &'static str),
    Nested {
        scope: NodeId,
        name: NodeId,
    },
    Template {
        name: NodeId,
        arguments: List,
        constraint: Option<NodeId>,
    },
    Local {
        function: NodeId,
        entity: NodeId,
    },
    /// The second or a later local class of one name in a function.
    Discriminated {
        name: NodeId,
        ordinal: u32,
    },
    Tagged {
        name: NodeId,
        tag: &'a str,
    },
    Module {
        parent: Option<NodeId>,
        name: &'a str,
        is_partition: bool,
    },
    InModule {
        name: NodeId,
        module: NodeId,
    },
    Operator(&'a str),
    Conversion(NodeId),
    Constructor(NodeId),
    Destructor(NodeId),
    /// `{unnamed type#1}` or `{default arg#1}`.
    Numbered(&'static str, u32),
    Closure {
        template_parameters: List,
        parameters: List,
        ordinal: u32,
    },
    /// `signature` is a `FunctionType`. `enable_if` holds the conditions of clang's attribute.
    Function {
        name: NodeId,
        signature: NodeId,
        enable_if: Option<NodeId>,
        constraint: Option<NodeId>,
    },

    // Types.
    Builtin(&'static str),
    Qualified(NodeId, Qualifiers),
    /// A type and the word that follows it: `_Complex`, `__vector(4)` or a vendor's qualifier.
    Extended {
        base: NodeId,
        qualifier: NodeId,
    },
    Pointer(NodeId),
    Reference(NodeId, ReferenceKind),
    MemberPointer {
        class: NodeId,
        member: NodeId,
    },
    Array {
        element: NodeId,
        bound: Option<NodeId>,
    },
    FunctionType(Signature),
    Decltype(NodeId),

    // Templates.
    /// It is looked up when it is printed, since a substitution can carry it into the signature of
    /// another template, where it means that template's parameter.
    TemplateParameter {
        level: u32,
        index: u32,
    },
    ParameterDeclaration {
        kind: ParameterKind,
        is_pack: bool,
    },
    ArgumentPack(List),
    PackExpansion(NodeId),
    /// `pack...[index]`, from C++26.
    PackElement {
        pack: NodeId,
        index: NodeId,
    },

    // Expressions.
    /// Counted from 1.
    FunctionParameter(u32),
    Literal {
        literal_type: NodeId,
        is_negative: bool,
        digits: &'a str,
    },
    Prefix(&'static str, NodeId),
    Postfix(NodeId, &'static str),
    Binary(NodeId, &'static str, NodeId),
    Conditional(NodeId, NodeId, NodeId),
    Subscript(NodeId, NodeId),
    Call(NodeId, List),
    Cast {
        target: NodeId,
        operand: NodeId,
    },
    NamedCast {
        keyword: &'static str,
        target: NodeId,
        operand: NodeId,
    },
    Parenthesized(List),
    Braced(Option<NodeId>, List),
    /// An element of a braced list. `designator` prints as `.field` or `[index]`.
    Designated {
        designator: NodeId,
        value: NodeId,
    },
    Fold {
        left: Option<NodeId>,
        operator: &'static str,
        right: Option<NodeId>,
    },
    /// `sizeof...` of these template arguments or packs.
    PackSize(List),

    // Constructs that are only printed, and that no other node looks into.
    /// A node between two fixed texts, as in `vtable for A` and `sizeof (A)`.
    Surrounded(&'static str, NodeId, &'static str),
    /// Nodes with this text between them.
    Joined(List, &'static str),
    Number(u32),
}

pub struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    items: Vec<NodeId>,
}

impl<'a> Tree<'a> {
    pub fn with_capacity(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            items: Vec::with_capacity(nodes),
        }
    }

    pub fn add(&mut self, node: Node<'a>) -> Option<NodeId> {
        let id = NodeId(self.nodes.len().try_into().ok()?);
        self.nodes.push(node);
        Some(id)
    }

    pub fn add_list(&mut self, items: &[NodeId]) -> Option<List> {
        let start = self.items.len().try_into().ok()?;
        self.items.extend_from_slice(items);
        let end = self.items.len().try_into().ok()?;
        Some(List { start, end })
    }

    /// The entity's name within the function, if `name` is a `<local-name>`, and else `name`.
    pub fn local_entity(&self, mut name: NodeId) -> NodeId {
        while let Node::Local { entity, .. } = self[name] {
            name = entity;
        }
        name
    }

    /// The last `<unqualified-name>` of a name, without its tags and template arguments. The search
    /// stops at the depth beyond which nothing is printed.
    pub fn unqualified(&self, mut id: NodeId) -> NodeId {
        for _ in 0..MAX_DEPTH {
            id = match self[id] {
                Node::Local { entity: name, .. }
                | Node::Nested { name, .. }
                | Node::Template { name, .. }
                | Node::Discriminated { name, .. }
                | Node::Tagged { name, .. }
                | Node::InModule { name, .. } => name,
                _ => break,
            };
        }
        id
    }
}

impl<'a> Index<NodeId> for Tree<'a> {
    type Output = Node<'a>;

    fn index(&self, id: NodeId) -> &Node<'a> {
        &self.nodes[id.0 as usize]
    }
}

impl<'a> IndexMut<NodeId> for Tree<'a> {
    fn index_mut(&mut self, id: NodeId) -> &mut Node<'a> {
        &mut self.nodes[id.0 as usize]
    }
}

impl Index<List> for Tree<'_> {
    type Output = [NodeId];

    fn index(&self, list: List) -> &[NodeId] {
        &self.items[list.start as usize..list.end as usize]
    }
}
