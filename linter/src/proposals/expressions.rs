//! Finds the first faulty use of a proposal's operation in an expression (DWARF 5 §2.5, §7.7.1).

use std::ops::Range;

use gimli::Encoding;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::operands::{Decoded, Instructions, Operand};
use opdwarf_vocabulary::{Kind, Language, Operation};

use super::operands::{DecodingFault, fault_in_file, fault_in_unit};
use super::uses::OperationFault;
use crate::context::Context;
use crate::file_context::FileContext;

/// Real expressions nest once or twice. One that is nested deeper than this is not checked.
const MAX_NESTING: usize = 64;

/// An operation and its offset in the section.
type OperationAt<'p> = (&'p Operation, usize);

/// Checks the expressions of one section against the operands that proposals declare.
pub struct OperandChecker<'c, 'p, 'a, 's> {
    file: &'c FileContext<'p, 'a>,
    /// None where operands belong to no unit, as in a line table.
    unit: Option<&'c Context<'p, 'a>>,
    section: Slice<'s>,
    encoding: Encoding,
}

impl<'c, 'p, 'a, 's> OperandChecker<'c, 'p, 'a, 's> {
    pub fn in_unit(context: &'c Context<'p, 'a>, section: Slice<'s>) -> Self {
        Self {
            unit: Some(context),
            ..Self::in_file(context.file, section, context.unit.encoding())
        }
    }

    pub fn in_file(file: &'c FileContext<'p, 'a>, section: Slice<'s>, encoding: Encoding) -> Self {
        Self {
            file,
            unit: None,
            section,
            encoding,
        }
    }

    pub fn first_fault(&self, place: Range<usize>) -> Option<OperationFault<'p>> {
        self.check(place, None, 0).err()
    }

    /// The first fault in the operands of a declared form or entry, as the end of a sentence about it.
    pub fn first_fault_of(&self, decoded: &Decoded<'p>) -> Option<String> {
        (decoded.operands.iter()).find_map(|operand| self.fault_of(decoded, operand))
    }

    /// The same for one of its operands.
    pub fn fault_of(&self, decoded: &Decoded<'p>, operand: &Operand) -> Option<String> {
        match (operand.kind, self.unit) {
            (Kind::Expression, _) => {
                let outer = Some((decoded.operation, usize::MAX));
                Some(self.check(operand.place.clone(), outer, 1).err()?.cause)
            }
            (_, Some(context)) => fault_in_unit(context, operand),
            (_, None) => fault_in_file(self.file, operand),
        }
    }

    fn note_deep_nesting(&self) {
        const WHAT: &str = "expressions nest more than 64 deep";
        match self.unit {
            Some(context) => context.past_limit(WHAT),
            None => (self.file.gaps).add(format!("{WHAT}, which is past dwlint's limit")),
        }
    }

    /// A fault in a nested expression is blamed on the nearest declared operation around it, `outer`.
    fn check(
        &self,
        place: Range<usize>,
        outer: Option<OperationAt<'p>>,
        nesting: usize,
    ) -> Result<(), OperationFault<'p>> {
        let operations = self.file.vocabulary.operations(Language::Expression);
        let mut cursor = Instructions::new(self.section, place.clone(), self.encoding);
        let mut read: Vec<Decoded<'p>> = Vec::new();
        let mut undecodable = None;
        while !cursor.rest().is_empty() {
            match cursor.next(operations) {
                Ok(decoded) => read.push(decoded),
                Err(cause) => {
                    undecodable = Some(cause);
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
                    self.note_deep_nesting();
                } else if operand.kind == Kind::Expression {
                    self.check(operand.place.clone(), blamed, nesting + 1)?;
                } else if let Some(blamed) = blamed
                    && let Some(cause) = self.bad_target(decoded, operand, &place, is_target)
                {
                    return Err(fault(blamed, (this.0.to_string(), this.1), cause));
                }
            }
        }
        let Some(DecodingFault {
            operation,
            subject,
            predicate,
        }) = undecodable.and_then(DecodingFault::new)
        else {
            return Ok(());
        };
        let offset = cursor.offset();
        self.declared((operation, offset))
            .or(outer)
            .map_or(Ok(()), |blamed| {
                Err(fault(blamed, (subject, offset), predicate))
            })
    }

    fn declared(&self, this: OperationAt<'p>) -> Option<OperationAt<'p>> {
        let declared = self.file.vocabulary.declared();
        declared
            .proposal_of_opcode(Language::Expression, this.0.opcode)
            .map(|_| this)
    }

    /// If the operand leads nowhere, the end of a sentence that says so
    /// (§2.5.1.5).
    fn bad_target(
        &self,
        decoded: &Decoded<'p>,
        operand: &Operand,
        expression: &Range<usize>,
        is_target: impl Fn(usize) -> bool,
    ) -> Option<String> {
        let value = operand.value;
        match operand.kind {
            Kind::Branch => match usize::try_from(decoded.place.end as i128 + value) {
                Ok(target) if is_target(target) => None,
                Ok(target) if expression.contains(&target) => Some(format!(
                    "branches by {value} into the middle of an operation"
                )),
                _ => Some(format!("branches by {value} out of its expression")),
            },
            _ => self.fault_of(decoded, operand),
        }
    }
}

/// A fault of the operation with this name and offset, which is the blamed one or is nested in it.
fn fault<'p>(
    (operation, offset): OperationAt<'p>,
    (faulty_name, faulty_offset): (String, usize),
    cause: String,
) -> OperationFault<'p> {
    let (subject, cause) = if faulty_offset == offset {
        (faulty_name, cause)
    } else {
        (
            operation.to_string(),
            format!("holds an expression in which {faulty_name} {cause}"),
        )
    };
    OperationFault {
        operation,
        subject,
        offset,
        cause,
    }
}
