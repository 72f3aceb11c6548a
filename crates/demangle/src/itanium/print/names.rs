//! Functions and the parts of names.

use super::Printer;
use super::context::Parameters;
use crate::itanium::tree::{List, Node, NodeId};

impl Printer<'_> {
    pub(super) fn name(&mut self, id: NodeId) -> Option<()> {
        match self.tree[id] {
            Node::Local { function, entity } => {
                self.node(function)?;
                self.surrounded("::", entity, "")
            }
            Node::Discriminated { name, ordinal } => {
                self.surrounded("", name, "{")?;
                self.ordinal(ordinal)
            }
            Node::Tagged { name, tag } => {
                self.surrounded("", name, "[abi:")?;
                self.write(tag)?;
                self.write("]")
            }
            Node::Module {
                parent,
                name,
                is_partition,
            } => {
                if let Some(parent) = parent {
                    self.surrounded("", parent, if is_partition { ":" } else { "." })?;
                }
                self.write(name)
            }
            Node::InModule { name, module } => {
                self.node(name)?;
                self.surrounded("@", module, "")
            }
            Node::Operator(symbol) => {
                let is_keyword = symbol.starts_with(char::is_alphabetic);
                self.write(if is_keyword { "operator " } else { "operator" })?;
                self.write(symbol)
            }
            Node::Conversion(target) => self.surrounded("operator ", target, ""),
            Node::Constructor(class) => self.node(class),
            Node::Destructor(class) => self.surrounded("~", class, ""),
            Node::Numbered(kind, ordinal) => {
                self.write("{")?;
                self.write(kind)?;
                self.ordinal(ordinal)
            }
            Node::Closure {
                template_parameters,
                parameters,
                ordinal,
            } => {
                self.within(Parameters::OfClosure(template_parameters), |printer| {
                    printer.closure(template_parameters, parameters)
                })?;
                self.ordinal(ordinal)
            }
            _ => None,
        }
    }

    /// The end of `{lambda()#1}` and its like.
    pub(super) fn ordinal(&mut self, ordinal: u32) -> Option<()> {
        self.write("#")?;
        self.number(ordinal)?;
        self.write("}")
    }

    fn closure(&mut self, template_parameters: List, parameters: List) -> Option<()> {
        self.write("{lambda")?;
        let declarations = &self.tree[template_parameters];
        for (index, &declaration) in (0..).zip(declarations) {
            self.surrounded(if index == 0 { "<" } else { ", " }, declaration, " ")?;
            self.closure_parameter(template_parameters, index)?;
        }
        if !declarations.is_empty() {
            self.write(">")?;
        }
        self.bracketed("(", parameters, ")")
    }

    /// A function's `<encoding>`.
    pub(super) fn function(&mut self, id: NodeId) -> Option<()> {
        let tree = self.tree;
        let Node::Function {
            name,
            signature,
            enable_if,
            constraint,
        } = tree[id]
        else {
            return None;
        };
        let Node::FunctionType(signature) = tree[signature] else {
            return None;
        };
        let (parameters, template_constraint) = match tree[tree.local_entity(name)] {
            Node::Template {
                arguments,
                constraint,
                ..
            } => (Parameters::Bound(arguments), constraint),
            _ => (Parameters::Inherited, None),
        };
        self.within(parameters, |printer| printer.result_before_name(&signature))?;
        // The function's own template arguments are outside the scope of its parameters.
        self.node(name)?;
        self.within(parameters, |printer| {
            printer.signature_after_name(&signature)?;
            match enable_if {
                Some(conditions) => printer.surrounded(" [enable_if:", conditions, "]"),
                None => Some(()),
            }
        })?;
        for constraint in [template_constraint, constraint].into_iter().flatten() {
            // A constraint numbers the parameters of the enclosing templates too. Their arguments
            // cannot be told from the name, which does not show a partial specialization's parameters.
            let parameters = match parameters {
                Parameters::Bound(_) if self.count_templates(name)? == 1 => parameters,
                _ => Parameters::Unknown,
            };
            self.within(parameters, |printer| {
                printer.surrounded(" requires ", constraint, "")
            })?;
        }
        Some(())
    }

    /// How many of the name's components, and of its enclosing functions', have template arguments.
    fn count_templates(&mut self, name: NodeId) -> Option<usize> {
        let (mut count, mut pending) = (0, vec![name]);
        while let Some(id) = pending.pop() {
            self.budget.spend(1)?;
            match self.tree[id] {
                Node::Template { name, .. } => {
                    count += 1;
                    pending.push(name);
                }
                Node::Nested { scope: outer, .. } | Node::Function { name: outer, .. } => {
                    pending.push(outer)
                }
                Node::Local { function, entity } => pending.extend([function, entity]),
                _ => {}
            }
        }
        Some(count)
    }
}
