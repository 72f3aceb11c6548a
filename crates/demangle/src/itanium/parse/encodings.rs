//! Whole names: functions, data (5.1.2) and special entities (5.1.4).

use super::Parser;
use crate::itanium::tree::{List, Node, NodeId, Signature};

impl Parser<'_> {
    /// `<mangled-name> ::= _Z <encoding> [. <vendor-specific suffix>]`
    pub fn mangled_name(&mut self) -> Option<NodeId> {
        self.expect("_Z")?;
        let encoding = self.encoding()?;
        if self.rest.is_empty() {
            return Some(encoding);
        }
        let clones = self.list_while(|parser| !parser.rest.is_empty(), Self::clone_suffix)?;
        let clones = self.add(Node::Joined(clones, " "))?;
        self.joined(&[encoding, clones], " ")
    }

    /// A word and the numbers after it, such as `.cold` or `.isra.0`.
    fn clone_suffix(&mut self) -> Option<NodeId> {
        let start = self.rest;
        self.expect(".")?;
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')?;
        if word.is_empty() {
            return None;
        }
        self.observed.is_implausible |= match word {
            "isra" | "part" | "constprop" | "lto_priv" => self.dialect.is_clang,
            "llvm" | "__uniq" => !self.dialect.is_clang,
            _ => false,
        };
        while let [b'.', b'0'..=b'9', ..] = self.ahead() {
            self.take(1)?;
            self.take_while(u8::is_ascii_alphanumeric)?;
        }
        let suffix = self.add(Node::Identifier(&start[..start.len() - self.rest.len()]))?;
        self.add(Node::Surrounded("[clone ", suffix, "]"))
    }

    /// `<encoding> ::= <function name> <bare-function-type> | <data name> | <special-name>`
    pub(super) fn encoding(&mut self) -> Option<NodeId> {
        let outer_templates = std::mem::take(&mut self.enclosing_templates);
        let encoding = self.nested(|parser| match parser.peek()? {
            b'T' | b'G' => parser.special_name(),
            _ => parser.function_or_data(),
        });
        self.enclosing_templates = outer_templates;
        encoding
    }

    /// An `<encoding>` within a thunk's name or an expression. c++filt shows no result type there for
    /// a member of a local class.
    pub(super) fn inner_encoding(&mut self) -> Option<NodeId> {
        let is_local = self.peek()? == b'Z';
        let encoding = self.encoding()?;
        if is_local {
            self.hide_result_type(encoding);
        }
        Some(encoding)
    }

    pub(super) fn hide_result_type(&mut self, encoding: NodeId) {
        if let Node::Function { signature, .. } = self.tree[encoding]
            && let Node::FunctionType(signature) = &mut self.tree[signature]
        {
            signature.result = None;
        }
    }

    fn function_or_data(&mut self) -> Option<NodeId> {
        let name = self.name()?;
        if let None | Some(b'E' | b'.') = self.peek() {
            return name.without_object_parameter();
        }
        self.discriminate(&name)?;
        let enable_if = self.optional("Ua9enable_ifI", |parser| {
            parser.comma_list(Self::template_arg)
        })?;
        let result = if self.has_result_type(name.id) {
            Some(self.type_()?)
        } else {
            None
        };
        let parameters = self.parameters()?;
        self.check_call_operator(name.id, parameters);
        let signature = self.add(Node::FunctionType(Signature {
            result,
            parameters,
            object: name.object,
            exceptions: None,
            is_transaction_safe: false,
        }))?;
        let constraint = self.requires_clause()?;
        self.add(Node::Function {
            name: name.id,
            signature,
            enable_if,
            constraint,
        })
    }

    /// Only a template's name is followed by its result type, and not that of a constructor, a
    /// destructor or a conversion operator (5.1.5.3).
    fn has_result_type(&self, name: NodeId) -> bool {
        let tree = &self.tree;
        matches!(tree[tree.local_entity(name)], Node::Template { .. })
            && !matches!(
                tree[tree.unqualified(name)],
                Node::Constructor(_) | Node::Destructor(_) | Node::Conversion(_)
            )
    }

    /// A closure's `operator()` has the parameters that the closure's name lists. A reading in which
    /// they differ has numbered the substitutions wrongly.
    fn check_call_operator(&mut self, name: NodeId, parameters: List) {
        let tree = &self.tree;
        let mut name = tree.local_entity(name);
        if let Node::Template { name: template, .. } = tree[name] {
            name = template;
        }
        if self.observed.depends_on_dialect
            && let Node::Nested { scope, name } = tree[name]
            && tree[name] == Node::Operator("()")
            && let Node::Closure {
                parameters: listed, ..
            } = tree[tree.unqualified(scope)]
        {
            let types = |list: List| tree[list].iter().map(|&id| tree[id]);
            self.observed.is_implausible |= !types(listed).eq(types(parameters));
        }
    }

    /// `<special-name>` (5.1.4), with those that GCC and clang add.
    fn special_name(&mut self) -> Option<NodeId> {
        if let [b'T', b'h' | b'v', ..] = self.ahead() {
            self.take(1)?;
            let kind = if self.peek()? == b'h' {
                "non-virtual thunk to "
            } else {
                "virtual thunk to "
            };
            self.call_offset()?;
            return self.surrounded(kind, Self::inner_encoding, "");
        }
        let (description, subject): (_, fn(&mut Self) -> Option<NodeId>) = match self.take(2)? {
            "TV" => ("vtable for ", Self::type_),
            "TT" => ("VTT for ", Self::type_),
            "TI" => ("typeinfo for ", Self::type_),
            "TS" => ("typeinfo name for ", Self::type_),
            "TF" => ("typeinfo fn for ", Self::type_),
            "TC" => ("construction vtable for ", Self::base_in_derived),
            "TH" => ("TLS init function for ", Self::data_name),
            "TW" => ("TLS wrapper function for ", Self::data_name),
            "TA" => ("template parameter object for ", Self::template_arg),
            "Tc" => {
                self.call_offset()?;
                self.call_offset()?;
                ("covariant return thunk to ", Self::inner_encoding)
            }
            "GV" => ("guard variable for ", Self::data_name),
            "GR" => ("reference temporary #", Self::temporary),
            "GA" => ("hidden alias for ", Self::inner_encoding),
            "GI" => ("initializer for module ", |parser| {
                parser.module_name(None)?
            }),
            "GT" if self.eat("t") => ("transaction clone for ", Self::inner_encoding),
            "GT" if self.eat("n") => ("non-transaction clone for ", Self::inner_encoding),
            _ => return None,
        };
        self.surrounded(description, subject, "")
    }

    /// `<call-offset> ::= h <offset> _ | v <offset> _ <virtual offset> _`
    fn call_offset(&mut self) -> Option<()> {
        if self.eat("v") {
            self.offset()?;
        } else {
            self.expect("h")?;
        }
        self.offset()
    }

    fn offset(&mut self) -> Option<()> {
        self.eat("n");
        self.take_while(u8::is_ascii_digit)?;
        self.expect("_")
    }

    /// `<derived type> <offset> _ <base type>`
    fn base_in_derived(&mut self) -> Option<NodeId> {
        let derived = self.type_()?;
        self.offset()?;
        let base = self.type_()?;
        self.joined(&[base, derived], "-in-")
    }

    /// `<object name> [<seq-id>] _`. Old compilers end after the name.
    fn temporary(&mut self) -> Option<NodeId> {
        let name = self.data_name()?;
        let index = if self.rest.is_empty() {
            0
        } else {
            self.seq_id()?
        };
        let index = self.add(Node::Number(index))?;
        self.joined(&[index, name], " for ")
    }
}
