//! Finds the first faulty use of a proposal's operation in an expression (DWARF 5 §2.5, §7.7.1).

use std::ops::Range;

use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::operands::{Decoded, Instructions, Operand, Undecodable};
use opdwarf_vocabulary::{Kind, Language, Operation};

use super::uses::OperationFault;
use crate::context::Context;
use crate::targets::Target;

/// Real expressions nest once or twice. One that is nested deeper than this is not checked.
const MAX_NESTING: usize = 64;

/// An operation and its offset in the section.
type OperationAt<'p> = (&'p Operation, usize);

/// Checks the expressions of one section against the operands that proposals declare.
pub struct OperandChecker<'c, 'p, 'a> {
    pub context: &'c Context<'p, 'a>,
    pub section: Slice<'a>,
}

impl<'p> OperandChecker<'_, 'p, '_> {
    pub fn first_fault(&self, place: Range<usize>) -> Option<OperationFault<'p>> {
        self.check(place, None, 0).err()
    }

    /// A fault in a nested expression is blamed on the nearest declared operation around it, `outer`.
    fn check(
        &self,
        place: Range<usize>,
        outer: Option<OperationAt<'p>>,
        nesting: usize,
    ) -> Result<(), OperationFault<'p>> {
        let operations = self
            .context
            .file
            .vocabulary
            .operations(Language::Expression);
        let mut cursor =
            Instructions::new(self.section, place.clone(), self.context.unit.encoding());
        let mut read: Vec<Decoded<'p>> = Vec::new();
        let mut cut_short = None;
        while !cursor.rest().is_empty() {
            match cursor.next(operations) {
                Ok(decoded) => read.push(decoded),
                Err(Undecodable::Unknown) => break,
                Err(Undecodable::Operands(operation)) => {
                    cut_short = Some(operation);
                    break;
                }
            }
        }
        // The end is a target too. Past an unknown opcode, any byte may start an operation.
        let unread = cursor.offset()..=place.end;
        let is_target = |target: usize| {
            unread.contains(&target)
                || (read.binary_search_by_key(&target, |decoded| decoded.place.start)).is_ok()
        };
        for decoded in &read {
            let this = (decoded.operation, decoded.place.start);
            let blamed = self.declared(this).or(outer);
            for operand in &decoded.operands {
                if operand.kind == Kind::Expression && nesting == MAX_NESTING {
                    self.context
                        .past_limit("expressions nest more than 64 deep");
                } else if operand.kind == Kind::Expression {
                    self.check(operand.place.clone(), blamed, nesting + 1)?;
                } else if let Some(blamed) = blamed
                    && let Some(cause) = self.bad_target(decoded, operand, &place, is_target)
                {
                    return Err(fault(blamed, this, cause));
                }
            }
        }
        if let Some(operation) = cut_short
            && let this = (operation, cursor.offset())
            && let Some(blamed) = self.declared(this).or(outer)
        {
            let cause = format!("has no room for its operands ({})", operands(operation));
            return Err(fault(blamed, this, cause));
        }
        Ok(())
    }

    fn declared(&self, this: OperationAt<'p>) -> Option<OperationAt<'p>> {
        let declared = &self.context.file.vocabulary.declared().operations;
        declared.contains_key(&this.0.opcode).then_some(this)
    }

    /// If the operand is a branch or a reference with a bad target, the end of a sentence that says so
    /// (§2.5.1.5).
    fn bad_target(
        &self,
        decoded: &Decoded<'_>,
        &Operand { kind, value, .. }: &Operand,
        expression: &Range<usize>,
        is_target: impl Fn(usize) -> bool,
    ) -> Option<String> {
        let is_nothing = |target: Target<'_, '_>| matches!(target, Target::Nothing);
        match kind {
            Kind::Branch => match usize::try_from(decoded.place.end as i128 + value) {
                Ok(target) if is_target(target) => None,
                Ok(target) if expression.contains(&target) => Some(format!(
                    "branches by {value} into the middle of an operation"
                )),
                _ => Some(format!("branches by {value} out of its expression")),
            },
            // The generic type, as for DW_OP_convert (§2.5.1.6).
            Kind::ReferenceUleb128 if value == 0 => None,
            Kind::Reference(_) | Kind::ReferenceUleb128 => {
                is_nothing(self.context.in_unit(value as u64))
                    .then(|| format!("refers to {value:#x} in its unit, where no DIE starts"))
            }
            Kind::ReferenceInSection => is_nothing(self.context.in_section(value as u64))
                .then(|| format!("refers to .debug_info+{value:#x}, where no DIE starts")),
            _ => None,
        }
    }
}

fn fault<'p>(
    (operation, offset): OperationAt<'p>,
    faulty: OperationAt<'p>,
    cause: String,
) -> OperationFault<'p> {
    let cause = if faulty.1 == offset {
        cause
    } else {
        format!("holds an expression in which {} {cause}", faulty.0)
    };
    OperationFault {
        operation,
        offset,
        cause,
    }
}

/// The kinds of an operation's operands, as a proposal file has them.
pub fn operands(operation: &Operation) -> String {
    let words: Vec<&str> = operation.operands.iter().map(|kind| kind.word()).collect();
    match words[..] {
        [] => "none".to_owned(),
        _ => words.join(", "),
    }
}
