//! Prints a `Tree` in the spelling of GNU `c++filt`, down to its spaces and parentheses, so that a name
//! can be searched for in the output of `nm -C`, `perf` and `objdump`. Each method returns `None` if the
//! budget runs out or a template parameter has no argument.

mod context;
mod expressions;
mod names;
mod templates;
mod types;

use super::tree::{List, Node, NodeId, Qualifiers, Tree};
use crate::budget::Budget;
use context::{Context, Frame};

pub fn print(tree: &Tree<'_>, root: NodeId, budget: &mut Budget) -> Option<String> {
    let mut printer = Printer {
        tree,
        text: String::with_capacity(256),
        budget,
        frames: Vec::new(),
        context: Context::default(),
        dropped_comma_at: None,
        bound_ends_at: None,
    };
    printer.node(root)?;
    Some(printer.text)
}

struct Printer<'t> {
    tree: &'t Tree<'t>,
    text: String,
    budget: &'t mut Budget,
    /// The templates whose signatures are being printed, innermost last.
    frames: Vec<Frame>,
    context: Context,
    /// Where the text ended after a list last lost its trailing empty packs.
    dropped_comma_at: Option<usize>,
    /// Where the bound of the enclosing array ended, since `[2][3]` has no space in it.
    bound_ends_at: Option<usize>,
}

impl Printer<'_> {
    #[inline]
    fn write(&mut self, text: &str) -> Option<()> {
        self.budget.spend(text.len())?;
        self.text.push_str(text);
        Some(())
    }

    fn number(&mut self, number: impl ToString) -> Option<()> {
        self.write(&number.to_string())
    }

    /// Prints one level deeper. Every cycle of methods passes through here.
    fn nested(&mut self, print: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.budget.enter()?;
        print(self)?;
        self.budget.leave();
        Some(())
    }

    fn surrounded(&mut self, before: &str, id: NodeId, after: &str) -> Option<()> {
        self.write(before)?;
        self.node(id)?;
        self.write(after)
    }

    /// An empty pack at the end of the list loses its separator. One before the end keeps it, as in `f<, int>`.
    fn joined(&mut self, list: List, separator: &str) -> Option<()> {
        let mut end = self.text.len();
        for (index, &item) in self.tree[list].iter().enumerate() {
            if index > 0 {
                self.write(separator)?;
            }
            let start = self.text.len();
            self.node(item)?;
            if self.text.len() > start {
                end = self.text.len();
            }
        }
        if end < self.text.len() {
            self.text.truncate(end);
            self.dropped_comma_at = Some(end);
        }
        Some(())
    }

    fn bracketed(&mut self, open: &str, list: List, close: &str) -> Option<()> {
        self.write(open)?;
        self.joined(list, ", ")?;
        self.write(close)
    }

    fn node(&mut self, id: NodeId) -> Option<()> {
        self.nested(|printer| match printer.tree[id] {
            Node::Identifier(text) | Node::Builtin(text) | Node::Abbreviation(text, _) => {
                printer.write(text)
            }
            Node::Number(number) => printer.number(number),
            Node::Surrounded(before, inner, after) => printer.surrounded(before, inner, after),
            Node::Joined(list, separator) => printer.joined(list, separator),
            Node::Decltype(expression) => printer.surrounded("decltype (", expression, ")"),
            Node::Nested { scope, name } => {
                printer.node(scope)?;
                printer.write("::")?;
                printer.node(name)
            }
            Node::Template {
                name, arguments, ..
            } => printer.template(name, arguments),
            Node::TemplateParameter { level, index } => {
                printer.template_parameter(id, level, index)
            }
            Node::ParameterDeclaration { kind, is_pack } => {
                printer.parameter_declaration(kind, is_pack)
            }
            Node::ArgumentPack(arguments) => printer.joined(arguments, ", "),
            Node::PackExpansion(pattern) => printer.pack_expansion(pattern),
            Node::Function { .. } => printer.function(id),
            Node::Qualified(..)
            | Node::Extended { .. }
            | Node::Pointer(_)
            | Node::Reference(..)
            | Node::MemberPointer { .. }
            | Node::Array { .. }
            | Node::FunctionType(_) => {
                printer.before_name(id, Qualifiers::default())?;
                printer.after_name(id)
            }
            Node::Local { .. }
            | Node::Discriminated { .. }
            | Node::Tagged { .. }
            | Node::Module { .. }
            | Node::InModule { .. }
            | Node::Operator(_)
            | Node::Conversion(_)
            | Node::Constructor(_)
            | Node::Destructor(_)
            | Node::Numbered(..)
            | Node::Closure { .. } => printer.name(id),
            _ => printer.expression(id),
        })
    }
}
