//! Template arguments, the parameters that stand for them, and pack expansions.

use super::Printer;
use super::context::{Context, Frame, PackUse, Parameters};
use crate::itanium::tree::{List, Node, NodeId, ParameterKind};

impl Printer<'_> {
    pub(super) fn within(
        &mut self,
        parameters: Parameters,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if let Parameters::Inherited = parameters {
            return print(self);
        }
        let context = Context {
            frame: Some(self.frames.len()),
            packs: PackUse::Forbidden,
        };
        self.frames.push(Frame {
            parameters,
            outer: self.context,
            pack_length: None,
        });
        self.in_context(context, print)?;
        self.frames.pop();
        Some(())
    }

    pub(super) fn in_context<T>(
        &mut self,
        context: Context,
        print: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let outer = std::mem::replace(&mut self.context, context);
        let result = print(self);
        self.context = outer;
        result
    }

    /// Prints each pack whole, as a fold expression needs.
    pub(super) fn with_whole_packs(
        &mut self,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.in_context(
            Context {
                packs: PackUse::Whole,
                ..self.context
            },
            print,
        )
    }

    /// The argument that a template parameter stands for, and the context to print it in. Any other
    /// node, and a parameter without a known argument, stands for itself.
    pub(super) fn resolve(
        &mut self,
        mut id: NodeId,
        mut context: Context,
    ) -> Option<(NodeId, Context)> {
        while let Node::TemplateParameter { level: 0, index } = self.tree[id] {
            self.budget.spend(1)?;
            let frame = &mut self.frames[context.frame?];
            let Parameters::Bound(arguments) = frame.parameters else {
                break;
            };
            id = *self.tree[arguments].get(index as usize)?;
            match (self.tree[id], context.packs) {
                (Node::ArgumentPack(_), PackUse::Forbidden) => return None,
                (Node::ArgumentPack(pack), PackUse::Element(index)) => {
                    let pack = &self.tree[pack];
                    if *frame.pack_length.get_or_insert(pack.len()) != pack.len() {
                        return None;
                    }
                    // An empty pack stands for itself, and the expansion then drops what it printed.
                    id = pack.get(index).copied().unwrap_or(id);
                }
                _ => {}
            }
            context = frame.outer;
        }
        Some((id, context))
    }

    pub(super) fn template_parameter(&mut self, id: NodeId, level: u32, index: u32) -> Option<()> {
        let (argument, context) = self.resolve(id, self.context)?;
        if argument != id || context.frame != self.context.frame {
            return self.in_context(context, |printer| printer.node(argument));
        }
        if level == 0
            && let Parameters::OfClosure(declared) = self.frames[context.frame?].parameters
        {
            return self.closure_parameter(declared, index);
        }
        self.write("$T")?;
        if level > 0 {
            self.number(level)?;
            self.write("_")?;
        }
        self.number(index)
    }

    /// The name that GNU tools invent for a generic lambda's template parameter.
    pub(super) fn closure_parameter(&mut self, declared: List, index: u32) -> Option<()> {
        let declaration = self.tree[declared].get(index as usize);
        let Some(Node::ParameterDeclaration { kind, .. }) = declaration.map(|&id| self.tree[id])
        else {
            self.write("auto:")?;
            return self.number(u64::from(index) + 1);
        };
        self.write(match kind {
            ParameterKind::Type { .. } => "$T",
            ParameterKind::Value { .. } => "$N",
            ParameterKind::Template { .. } => "$TT",
        })?;
        self.number(index)
    }

    pub(super) fn parameter_declaration(
        &mut self,
        kind: ParameterKind,
        is_pack: bool,
    ) -> Option<()> {
        match kind {
            ParameterKind::Type { concept: None } => self.write("typename")?,
            ParameterKind::Type { concept: Some(id) } | ParameterKind::Value { value_type: id } => {
                self.node(id)?
            }
            ParameterKind::Template { parameters } => {
                self.bracketed("template<", parameters, "> class")?
            }
        }
        self.write(if is_pack { "..." } else { "" })
    }

    pub(super) fn template(&mut self, name: NodeId, arguments: List) -> Option<()> {
        // The type in a conversion operator's name uses the arguments that follow it.
        let (scope, last) = match self.tree[name] {
            Node::Nested { scope, name } => (Some(scope), name),
            _ => (None, name),
        };
        if let Some(scope) = scope {
            self.surrounded("", scope, "::")?;
        }
        let parameters = match self.tree[last] {
            Node::Conversion(_) => Parameters::Bound(arguments),
            Node::Tagged { .. }
                if matches!(self.tree[self.tree.unqualified(last)], Node::Conversion(_)) =>
            {
                Parameters::Bound(arguments)
            }
            _ => Parameters::Inherited,
        };
        self.within(parameters, |printer| printer.node(last))?;
        self.write(if self.text.ends_with('<') { " <" } else { "<" })?;
        self.joined(arguments, ", ")?;
        // c++filt separates two closing brackets, unless an empty pack lies between them.
        let needs_space =
            self.text.ends_with('>') && self.dropped_comma_at != Some(self.text.len());
        self.write(if needs_space { " >" } else { ">" })
    }

    /// Prints the pattern once for each element of the packs in it, or with `...` if they are unknown.
    pub(super) fn pack_expansion(&mut self, pattern: NodeId) -> Option<()> {
        let start = self.text.len();
        if let Some(frame) = self.context.frame
            && let Parameters::Bound(_) = self.frames[frame].parameters
        {
            let outer_length = self.frames[frame].pack_length.take();
            let element = |printer: &mut Self, index| {
                let context = Context {
                    frame: Some(frame),
                    packs: PackUse::Element(index),
                };
                printer.in_context(context, |printer| printer.node(pattern))
            };
            // Printing the first element finds the packs, and so their length.
            let dropped_comma_at = self.dropped_comma_at;
            element(self, 0)?;
            let length = self.frames[frame].pack_length;
            for index in 1..length.unwrap_or(0) {
                self.write(", ")?;
                element(self, index)?;
            }
            self.frames[frame].pack_length = outer_length;
            if let None | Some(0) = length {
                self.text.truncate(start);
                self.dropped_comma_at = dropped_comma_at;
            }
            if length.is_some() {
                return Some(());
            }
        }
        self.with_whole_packs(|printer| printer.operand(pattern))?;
        self.write("...")
    }

    /// `sizeof...`, as a number if the name gives the length of every pack.
    pub(super) fn pack_size(&mut self, arguments: List) -> Option<()> {
        let whole_packs = Context {
            packs: PackUse::Whole,
            ..self.context
        };
        let mut size = 0;
        for &argument in &self.tree[arguments] {
            self.budget.spend(1)?;
            let (pattern, is_pack) = match self.tree[argument] {
                Node::PackExpansion(pattern) => (pattern, true),
                _ => (argument, self.tree[arguments].len() == 1),
            };
            let (pack, _) = self.resolve(pattern, whole_packs)?;
            size += match self.tree[pack] {
                Node::ArgumentPack(elements) => self.tree[elements].len(),
                _ if is_pack => {
                    return self.with_whole_packs(|printer| {
                        printer.bracketed("sizeof...(", arguments, ")")
                    });
                }
                _ => 1,
            };
        }
        self.number(size)
    }
}
