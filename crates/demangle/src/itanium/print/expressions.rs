//! Expressions. c++filt knows no precedence: it puts every operand but the simplest in parentheses.

use super::Printer;
use crate::itanium::tree::{Node, NodeId, ObjectParameter};

impl Printer<'_> {
    pub(super) fn expression(&mut self, id: NodeId) -> Option<()> {
        match self.tree[id] {
            Node::FunctionParameter(ordinal) => {
                self.write("{parm")?;
                self.ordinal(ordinal)
            }
            Node::Literal {
                literal_type,
                is_negative,
                digits,
            } => self.literal(literal_type, is_negative, digits),
            Node::Prefix(symbol, operand) => self.prefix(symbol, operand),
            Node::Postfix(operand, symbol) => {
                self.operand(operand)?;
                self.write(symbol)
            }
            Node::Binary(left, symbol, right) => {
                // A bare `>` would end a list of template arguments.
                let (open, close) = if symbol == ">" { ("(", ")") } else { ("", "") };
                self.write(open)?;
                self.operand(left)?;
                self.write(symbol)?;
                self.operand(right)?;
                self.write(close)
            }
            Node::Conditional(condition, if_true, if_false) => {
                self.operand(condition)?;
                self.write("?")?;
                self.operand(if_true)?;
                self.write(" : ")?;
                self.operand(if_false)
            }
            Node::Subscript(array, index) => {
                self.operand(array)?;
                self.surrounded("[", index, "]")
            }
            Node::Call(callee, arguments) => {
                self.callee(callee)?;
                self.bracketed("(", arguments, ")")
            }
            Node::Cast { target, operand } => {
                self.surrounded("(", target, ")")?;
                self.operand(operand)
            }
            Node::NamedCast {
                keyword,
                target,
                operand,
            } => {
                self.write(keyword)?;
                self.surrounded("<", target, ">")?;
                self.surrounded("(", operand, ")")
            }
            Node::Parenthesized(expressions) => self.bracketed("(", expressions, ")"),
            Node::Braced(braced_type, elements) => {
                if let Some(braced_type) = braced_type {
                    self.node(braced_type)?;
                }
                self.bracketed("{", elements, "}")
            }
            Node::Designated { designator, value } => {
                self.node(designator)?;
                if let Node::Designated { .. } = self.tree[value] {
                    return self.node(value);
                }
                self.write("=")?;
                self.operand(value)
            }
            Node::Fold {
                left,
                operator,
                right,
            } => self.with_whole_packs(|printer| printer.fold(left, operator, right)),
            Node::PackElement { pack, index } => {
                self.with_whole_packs(|printer| printer.operand(pack))?;
                self.surrounded("...[", index, "]")
            }
            Node::PackSize(arguments) => self.pack_size(arguments),
            _ => None,
        }
    }

    pub(super) fn operand(&mut self, id: NodeId) -> Option<()> {
        match self.tree[id] {
            Node::Identifier(_)
            | Node::Nested { .. }
            | Node::FunctionParameter(_)
            | Node::Braced(..)
            | Node::Parenthesized(_) => self.node(id),
            _ => self.surrounded("(", id, ")"),
        }
    }

    /// The name and object parameter of a function that an expression names by its `<encoding>`.
    fn named_function(&self, id: NodeId) -> Option<(NodeId, ObjectParameter)> {
        if let Node::Function {
            name, signature, ..
        } = self.tree[id]
            && let Node::FunctionType(signature) = self.tree[signature]
        {
            return Some((name, signature.object));
        }
        None
    }

    fn prefix(&mut self, symbol: &str, operand: NodeId) -> Option<()> {
        self.write(symbol)?;
        if symbol.starts_with(char::is_alphabetic) {
            self.write(" ")?;
        }
        // The address of a member is written as in the source, without the parameters.
        if symbol == "&"
            && let Some((name, object)) = self.named_function(operand)
            && matches!(self.tree[name], Node::Nested { .. })
            && object == ObjectParameter::default()
        {
            return self.node(name);
        }
        self.operand(operand)
    }

    /// A function that is called is shown with its arguments, and so without its parameters.
    fn callee(&mut self, callee: NodeId) -> Option<()> {
        match self.named_function(callee) {
            None => self.operand(callee),
            Some((name, object)) if object == ObjectParameter::default() => self.operand(name),
            Some((name, object)) => {
                self.surrounded("(", name, "")?;
                self.object_qualifiers(object)?;
                self.write(")")
            }
        }
    }

    fn fold(&mut self, left: Option<NodeId>, operator: &str, right: Option<NodeId>) -> Option<()> {
        self.write("(")?;
        if let Some(left) = left {
            self.operand(left)?;
            self.write(operator)?;
        }
        self.write("...")?;
        if let Some(right) = right {
            self.write(operator)?;
            self.operand(right)?;
        }
        self.write(")")
    }

    fn literal(&mut self, literal_type: NodeId, is_negative: bool, digits: &str) -> Option<()> {
        let builtin = match self.tree[literal_type] {
            Node::Builtin(name) => name,
            _ => "",
        };
        let suffix = match (builtin, is_negative, digits) {
            ("decltype(nullptr)", _, "") => return self.write(builtin),
            // The name does not hold the text of a string or the body of a lambda.
            (_, _, "") => return self.surrounded("{literal ", literal_type, "}"),
            ("bool", false, "0") => return self.write("false"),
            ("bool", false, "1") => return self.write("true"),
            ("int", ..) => Some(""),
            ("unsigned int", ..) => Some("u"),
            ("long", ..) => Some("l"),
            ("unsigned long", ..) => Some("ul"),
            ("long long", ..) => Some("ll"),
            ("unsigned long long", ..) => Some("ull"),
            _ => None,
        };
        if suffix.is_none() {
            self.surrounded("(", literal_type, ")")?;
        }
        // A floating-point value is given by its bits, in hexadecimal.
        let is_float = matches!(
            builtin,
            "float" | "double" | "long double" | "__float128" | "half" | "std::bfloat16_t"
        );
        let (open, close) = if is_float {
            ("[", "]")
        } else {
            ("", suffix.unwrap_or(""))
        };
        self.write(if is_negative { "-" } else { "" })?;
        self.write(open)?;
        self.write(digits)?;
        self.write(close)
    }
}
