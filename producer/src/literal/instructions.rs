//! Reads `name operand ...`: the syntax of expressions, lists, line opcodes, CFI and raw data.

use std::sync::Arc;

use opdwarf_vocabulary::{Kind, Language, Operation};
use opdwarf_yaml::{Node, Span, Value, parse_hex};

use super::{Interpreter, Wanted};
use crate::dwarf::{Instruction, Operand};

const MAX_NESTING: usize = 32;

/// A slice of a scalar's text, with its span in the model.
#[derive(Clone, Copy)]
struct Piece<'p> {
    text: &'p str,
    span: Span,
}

impl<'p> Piece<'p> {
    /// `part` must be a slice of the text. Where quotes or joining moved it, it gets the whole span.
    fn part(self, part: &'p str) -> Self {
        let part = part.trim();
        let offset = part.as_ptr() as usize - self.text.as_ptr() as usize;
        let is_verbatim = self.span.range().len() == self.text.len();
        let span = if is_verbatim {
            Span::new(self.span.range().start + offset, part.len())
        } else {
            self.span
        };
        Self { text: part, span }
    }

    /// Splits at separators outside parentheses.
    fn split(self, is_separator: fn(char) -> bool) -> impl Iterator<Item = Self> {
        let mut depth = 0_isize;
        let parts = self.text.split(move |c: char| {
            depth += balance(c);
            depth == 0 && is_separator(c)
        });
        parts
            .map(move |part| self.part(part))
            .filter(|part| !part.text.is_empty())
    }

    /// The name, which a parenthesis may follow at once, and the rest.
    fn name_and_rest(self) -> (Self, Self) {
        let end = self
            .text
            .find(|c: char| c.is_whitespace() || c == '(' || c == ',');
        let (name, rest) = self.text.split_at(end.unwrap_or(self.text.len()));
        (self.part(name), self.part(rest))
    }

    fn inside(self) -> Option<Self> {
        Some(self.part(self.text.strip_prefix('(')?.strip_suffix(')')?))
    }
}

fn balance(c: char) -> isize {
    isize::from(c == '(') - isize::from(c == ')')
}

fn what(language: Language) -> &'static str {
    match language {
        Language::Expression => "operation",
        Language::RangeList => "range list entry",
        Language::LocationList => "location list entry",
        Language::Line => "line opcode",
        Language::Frame => "call frame instruction",
        Language::Section(_) => "kind of entry",
        Language::Data => "kind of data",
    }
}

impl Interpreter<'_, '_, '_> {
    /// Whether the value starts with an instruction of this language.
    pub(super) fn starts_with(&self, node: &Node, language: Language) -> bool {
        let first = match &node.value {
            Value::List(items) => items.first(),
            _ => Some(node),
        };
        let text = first
            .and_then(|first| self.decoder.scalar(first))
            .unwrap_or_default()
            .trim_start();
        let (name, rest) = Piece {
            text,
            span: node.span,
        }
        .name_and_rest();
        self.vocabulary
            .operations(language)
            .named(name.text)
            .is_some()
            // Alone, `reg` may be the label of a DIE.
            || (!rest.text.is_empty() && self.is_register_shorthand(name.text, language))
    }

    /// A scalar or a list of scalars, each with instructions between commas or line breaks.
    pub fn instructions(&mut self, node: &Node, key: &str, language: Language) -> Vec<Instruction> {
        match language {
            Language::Expression => self.with_local_labels(|this| this.items(node, key, language)),
            _ => self.items(node, key, language),
        }
    }

    fn items(&mut self, node: &Node, key: &str, language: Language) -> Vec<Instruction> {
        let items = match &node.value {
            Value::List(items) => &items[..],
            _ => std::slice::from_ref(node),
        };
        let mut all = Vec::with_capacity(items.len());
        // In `[a (b, c)]` YAML splits at the comma too, so items are joined until their parentheses balance.
        let (mut joined, mut depth, mut start) = (String::new(), 0, node.span);
        for item in items {
            let Some(text) = self.decoder.scalar(item) else {
                self.decoder
                    .expected::<()>(item, key, &format!("each {} as text", what(language)));
                continue;
            };
            if depth == 0 {
                start = item.span;
            }
            let mut lowest = 0;
            for c in text.chars() {
                depth += balance(c);
                lowest = depth.min(lowest);
            }
            if lowest < 0 {
                self.mistake(item.span, "a `)` here closes nothing");
                (joined, depth) = (String::new(), 0);
            } else if depth > 0 {
                joined.extend([text, ", "]);
            } else if joined.is_empty() {
                self.sequence(Piece { text, span: start }, language, 0, &mut all);
            } else {
                let text = std::mem::take(&mut joined) + text;
                self.sequence(
                    Piece {
                        text: &text,
                        span: start,
                    },
                    language,
                    0,
                    &mut all,
                );
            }
        }
        if depth > 0 {
            self.mistake(start, "a `(` here is never closed");
        }
        all
    }

    fn sequence(
        &mut self,
        piece: Piece<'_>,
        language: Language,
        nesting: usize,
        all: &mut Vec<Instruction>,
    ) {
        for piece in piece.split(|c| c == ',' || c == '\n') {
            all.extend(self.instruction(piece, language, nesting));
        }
    }

    fn instruction(
        &mut self,
        piece: Piece<'_>,
        language: Language,
        nesting: usize,
    ) -> Option<Instruction> {
        let (name, rest) = piece.name_and_rest();
        if self.is_register_shorthand(name.text, language) {
            let words = rest
                .split(char::is_whitespace)
                .map(|word| (word.text, word.span));
            return self.register_shorthand(name.text, &Vec::from_iter(words), piece.span);
        }
        let [own, data] =
            [language, Language::Data].map(|language| self.vocabulary.operations(language));
        let Some(operation) = own.named(name.text).or_else(|| data.named(name.text)) else {
            let known = own
                .all()
                .chain(data.all())
                .map(|operation| &*operation.name);
            let help = || {
                "`bytes (01 ff)` writes what has no name, and a proposal can declare new names"
                    .to_owned()
            };
            let prefix = own
                .all()
                .map(|operation| operation.prefix)
                .find(|prefix| !prefix.is_empty() && name.text.starts_with(prefix));
            self.decoder.mistakes.unknown(
                name.span,
                what(language),
                &name.text[prefix.map_or(0, str::len)..],
                known,
                help,
            );
            return None;
        };
        self.with_operands(operation, piece.span, rest, nesting)
    }

    /// Reads a scalar that has an operation's operands without its name.
    pub(super) fn operands_alone(
        &mut self,
        operation: &Arc<Operation>,
        node: &Node,
        key: &str,
    ) -> Option<Instruction> {
        let Some(text) = self.decoder.scalar(node) else {
            return self
                .decoder
                .expected(node, key, &format!("the operands of {operation}"));
        };
        if text.chars().map(balance).sum::<isize>() != 0 {
            return self
                .mistake(node.span, "the parentheses here do not pair up")
                .none();
        }
        let whole = Piece {
            text,
            span: node.span,
        };
        self.with_operands(operation, node.span, whole.part(text), 0)
    }

    /// Reads the operands in `rest`. `span` is that of the whole instruction.
    fn with_operands(
        &mut self,
        operation: &Arc<Operation>,
        span: Span,
        rest: Piece<'_>,
        nesting: usize,
    ) -> Option<Instruction> {
        // A lone operand needs no parentheses, whatever it holds.
        let words: Vec<Piece<'_>> = match operation.operands[..] {
            [
                Kind::Bytes
                | Kind::Block
                | Kind::String
                | Kind::StringOffset
                | Kind::Expression
                | Kind::ReferenceUleb128,
            ] if !rest.text.is_empty() => vec![rest],
            _ => rest.split(char::is_whitespace).collect(),
        };
        if words.len() != operation.operands.len() {
            let kinds: Vec<&str> = operation.operands.iter().map(|kind| kind.word()).collect();
            let takes = match kinds[..] {
                [] => "no operand".to_owned(),
                [kind] => format!("one operand ({kind})"),
                _ => format!("{} operands ({})", kinds.len(), kinds.join(", ")),
            };
            let help =
                "commas go between instructions, and parentheses around an operand that has spaces";
            self.mistake(
                span,
                format!(
                    "`{}` takes {takes}, but has {}",
                    operation.name,
                    words.len()
                ),
            )
            .help(help);
            return None;
        }
        let operands: Vec<_> = operation
            .operands
            .iter()
            .zip(words)
            .enumerate()
            .map(|(index, (&kind, word))| {
                if self.is_register(operation, index, word.text) {
                    self.register(word.text, word.span).map(Operand::Number)
                } else {
                    self.operand(kind, word, nesting)
                }
            })
            .collect();
        Some(Instruction {
            operation: Arc::clone(operation),
            operands: operands.into_iter().collect::<Option<_>>()?,
            span,
        })
    }

    fn operand(&mut self, kind: Kind, word: Piece<'_>, nesting: usize) -> Option<Operand> {
        let inner = word.inside().unwrap_or(word);
        let wanted = match kind {
            Kind::Label => {
                return Some(Operand::Number(self.define(inner.text, inner.span).into()));
            }
            Kind::StringOffset if inner.text.starts_with("raw ") => Wanted::Address,
            Kind::String | Kind::StringOffset if inner.text.contains('\0') => {
                return self
                    .decoder
                    .mistakes
                    .add(word.span, "a string cannot hold NUL")
                    .none();
            }
            Kind::String | Kind::StringOffset => return Some(Operand::Bytes(inner.text.into())),
            Kind::Bytes | Kind::Block | Kind::Block1 => {
                let bytes = parse_hex(inner.text).map(Operand::Bytes);
                return bytes.or_else(|| {
                    self.mistake(
                        word.span,
                        "this needs pairs of hexadecimal digits, such as `(01 ff)`",
                    )
                    .none()
                });
            }
            Kind::Expression if nesting == MAX_NESTING => {
                return self
                    .mistake(
                        word.span,
                        format!("expressions nest deeper than the limit of {MAX_NESTING} levels"),
                    )
                    .none();
            }
            Kind::Expression => {
                let mut expression = Vec::new();
                self.with_local_labels(|this| {
                    this.sequence(inner, Language::Expression, nesting + 1, &mut expression)
                });
                return Some(Operand::Expression(expression));
            }
            Kind::Branch => Wanted::Branch,
            Kind::ReferenceUleb128 => Wanted::Type,
            Kind::Reference(_) | Kind::ReferenceInSection => Wanted::Die,
            _ => Wanted::Address,
        };
        match inner.text.strip_prefix("raw ") {
            Some(raw) => self
                .parse_number(raw, inner.span, Wanted::Address)
                .map(Operand::Raw),
            None => self
                .parse_number(inner.text, inner.span, wanted)
                .map(Operand::Number),
        }
    }
}
