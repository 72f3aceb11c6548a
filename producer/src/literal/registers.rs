//! Register names in a model's instructions, which the machine's description gives.

use std::sync::Arc;

use opdwarf_vocabulary::{
    Kind, Language, Operation, RegisterNames, Vocabulary, is_register_operand,
};
use opdwarf_yaml::{Field, Node, Span, parse_integer};

use super::{Interpreter, Wanted};
use crate::assembly::Number;
use crate::dwarf::{Instruction, Operand};

/// The registers below this number have opcodes of their own (DWARF 5 §2.5.1.2, §2.6.1.1.3).
const SHORT_FORMS: u32 = 32;

impl Interpreter<'_, '_, '_> {
    /// None unless the machine's registers are described.
    fn registers(&self) -> Option<&RegisterNames> {
        self.object.description.as_ref()?.described_registers()
    }

    /// Whether `word`, as this operand of the operation, is to be read as a register.
    pub(super) fn is_register(&self, operation: &Operation, index: usize, word: &str) -> bool {
        let Some(registers) = self.registers() else {
            return false;
        };
        // A proposal does not say which of its numbers are registers, so any unsigned one may be.
        let is_proposed = || {
            let known = Vocabulary::default();
            [Language::Expression, Language::Frame]
                .into_iter()
                .any(|language| {
                    let is_this = |other: &Arc<Operation>| **other == *operation;
                    let has = |vocabulary: &Vocabulary| {
                        vocabulary
                            .operations(language)
                            .named(&operation.name)
                            .is_some_and(is_this)
                    };
                    has(self.vocabulary) && !has(&known)
                })
        };
        is_register_operand(operation.prefix, &operation.name, index)
            || (matches!(operation.operands[index], Kind::Uleb128 | Kind::Unsigned(_))
                && registers.number(word).is_some()
                && is_proposed())
    }

    /// A register's name or number, and after either `:SIZE` for a padded LEB128.
    pub(super) fn register(&mut self, text: &str, span: Span) -> Option<Number> {
        let is_number = text.starts_with(|c: char| c.is_ascii_digit() || "+-(".contains(c));
        let description = self.object.description.clone();
        let Some(machine) = description.filter(|_| !is_number && self.registers().is_some()) else {
            let text = text
                .strip_prefix('(')
                .and_then(|inner| inner.strip_suffix(')'))
                .unwrap_or(text);
            return self.parse_number(text, span, Wanted::Address);
        };
        let registers = &machine.registers;
        let padded = || {
            let (name, size) = text.rsplit_once(':')?;
            Some((
                registers.number(name)?,
                size.parse().ok().filter(|&size| size > 0)?,
            ))
        };
        let Some((register, width)) = registers
            .number(text)
            .map(|number| (number, 0))
            .or_else(padded)
        else {
            let help = || {
                format!(
                    "give a number, or add it to the `registers` of {}",
                    machine.name
                )
            };
            let known = registers.all().map(|(name, _)| name);
            self.decoder
                .mistakes
                .unknown(span, "register", text, known, help);
            return None;
        };
        let mut number = Number::new(register.into()).at(span);
        number.width = width;
        Some(number)
    }

    /// The value of a key that holds a register.
    pub(super) fn optional_register(&mut self, field: &Field<Node>, key: &str) -> Option<Number> {
        let node = field.get()?;
        match self.decoder.scalar(node) {
            Some(text) if self.registers().is_some() && self.decoder.integer(node).is_none() => {
                self.register(text.trim(), node.span)
            }
            _ => self.number(node, key, Wanted::Address),
        }
    }

    /// Whether the name is `reg` or `breg`, which take a register and choose its shortest operation.
    pub(super) fn is_register_shorthand(&self, name: &str, language: Language) -> bool {
        language == Language::Expression
            && self.registers().is_some()
            && ["reg", "breg"].contains(&name)
            && self.vocabulary.operations(language).named(name).is_none()
    }

    /// `reg REGISTER` or `breg REGISTER OFFSET`, as `DW_OP_reg5` or `DW_OP_regx` and their like.
    pub(super) fn register_shorthand(
        &mut self,
        name: &str,
        words: &[(&str, Span)],
        span: Span,
    ) -> Option<Instruction> {
        let (register, offset) = match (name, words) {
            ("reg", &[register]) => (register, None),
            ("breg", &[register, offset]) => (register, Some(offset)),
            ("reg", _) => {
                return self
                    .mistake(span, "`reg` takes one operand (a register)")
                    .none();
            }
            _ => {
                return self
                    .mistake(span, "`breg` takes 2 operands (a register, sleb128)")
                    .none();
            }
        };
        let is_padded =
            parse_integer(register.0).is_none() && self.registers()?.number(register.0).is_none();
        let register = self.register(register.0, register.1);
        let offset = match offset {
            Some((text, span)) => Some(self.parse_number(text, span, Wanted::Address)?),
            None => None,
        };
        let register = register?;
        let short = u32::try_from(register.addend())
            .ok()
            .filter(|&number| number < SHORT_FORMS && !is_padded);
        let (name, register) = match short {
            Some(number) => (format!("{name}{number}"), None),
            None => (format!("{name}x"), Some(register)),
        };
        Some(Instruction {
            operation: Arc::clone(
                self.vocabulary
                    .operations(Language::Expression)
                    .named(&name)?,
            ),
            operands: register
                .into_iter()
                .chain(offset)
                .map(Operand::Number)
                .collect(),
            span,
        })
    }
}
