//! Runs a location description on symbols in place of the machine's state (DWARF 5 §2.5, §2.6.1).

#![allow(non_upper_case_globals)]

mod operands;
mod stack;

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::expression::OperationIter;
use operands::Operands;
use stack::{Stack, register};

use crate::context::EvaluationContext;
use crate::expression::Expression;
use crate::location::{Location, Piece, Term, zero_extended};

/// How many operations may run, over all branches. A loop ends here.
const MAX_STEPS: usize = 10_000;
/// How deep branches and entry values may nest.
const MAX_DEPTH: usize = 32;

impl Expression<'_, '_> {
    /// The location that the expression describes, in terms of registers and memory at the
    /// context's address. One that cannot be interpreted gives [`Location::Unknown`].
    pub fn interpret(&self, context: &EvaluationContext) -> Location {
        interpret(*self, context).unwrap_or_else(Location::Unknown)
    }
}

fn interpret(
    expression: Expression<'_, '_>,
    context: &EvaluationContext,
) -> Result<Location, String> {
    let mut interpreter = Interpreter {
        encoding: expression.unit.encoding(),
        operands: Some(Operands(expression)),
        steps: 0,
    };
    let (code, mut at, mut pieces) = (expression.bytes, 0, Vec::new());
    while at < code.len() {
        let part = interpreter.run(code, at, Stack::new(interpreter.encoding), context, 0)?;
        at = part.end;
        match part.size {
            Some((bits, bit_offset)) => pieces.push(Piece {
                bits,
                bit_offset,
                location: part.location,
            }),
            None if pieces.is_empty() => return Ok(part.location),
            None if part.location == Location::OptimizedOut => {}
            None => return Err("operations follow the expression's last piece".into()),
        }
    }
    let is_empty = |piece: &Piece| piece.location == Location::OptimizedOut;
    if pieces.iter().all(is_empty) {
        return Ok(Location::OptimizedOut);
    }
    Ok(Location::Pieces(pieces))
}

/// The value of the expression of a `DW_CFA_def_cfa_expression`, which belongs to no unit (§6.4.2).
pub fn cfa_expression(code: Slice<'_>, encoding: Encoding) -> Option<Term> {
    let mut interpreter = Interpreter {
        encoding,
        operands: None,
        steps: 0,
    };
    let part = interpreter.run(
        code,
        0,
        Stack::new(encoding),
        &EvaluationContext::default(),
        0,
    );
    match part.ok()?.location {
        Location::Memory(term) => Some(term),
        _ => None,
    }
}

/// A simple location description, and the piece operation after it if there is one.
struct SimpleLocation {
    location: Location,
    size: Option<(u64, u64)>,
    end: usize,
}

struct Interpreter<'u, 'a> {
    encoding: Encoding,
    operands: Option<Operands<'u, 'a>>,
    steps: usize,
}

impl<'a> Interpreter<'_, 'a> {
    fn run(
        &mut self,
        code: Slice<'a>,
        mut at: usize,
        mut stack: Stack,
        context: &EvaluationContext,
        depth: usize,
    ) -> Result<SimpleLocation, String> {
        if depth > MAX_DEPTH {
            return Err(format!(
                "the expression branches or nests more than {MAX_DEPTH} deep"
            ));
        }
        let (mut ended, mut size) = (None, None);
        let (mut is_uninitialized, mut is_dropped) = (false, false);
        while at < code.len() && size.is_none() {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return Err(format!(
                    "the expression runs for more than {MAX_STEPS} operations"
                ));
            }
            let mut rest = OperationIter::new(code, at..code.len(), self.encoding);
            let Some(operation) = rest.next() else { break };
            let operation = operation.map_err(|error| error.to_string())?;
            let (opcode, [first, second]) = (operation.opcode, operation.operands);
            at = operation.place.end;
            let target = || match operation.branch_target() {
                Some(target) if target <= code.len() => Ok(target),
                _ => Err(format!("{opcode} leaves the expression")),
            };
            let failed = |why: &str| format!("{opcode} {why}");
            let operands = || self.operands.ok_or_else(|| failed("needs a unit"));
            match operation.standard_opcode() {
                DW_OP_piece => size = Some((first.saturating_mul(8), 0)),
                DW_OP_bit_piece => size = Some((first, second)),
                DW_OP_GNU_uninit => is_uninitialized = true,
                DW_OP_nop => {}
                DW_OP_skip => at = target()?,
                _ if ended.is_some() => return Err(failed("follows a complete location")),
                DwOp(0x50..=0x6f) | DW_OP_regx => {
                    ended = Some(Location::Register(register(&operation).map_err(failed)?));
                }
                DW_OP_stack_value => ended = Some(Location::Value(stack.pop().map_err(failed)?)),
                DW_OP_implicit_value => {
                    ended = Some(Location::Bytes(code[operation.block()].to_vec()))
                }
                DW_OP_implicit_pointer => {
                    ended = Some(Location::ImplicitPointer {
                        target: operands()?.name_at(first),
                        offset: second as i64,
                    });
                }
                DW_OP_bra => match stack.pop().map_err(failed)? {
                    Term::Constant(0) => {}
                    Term::Constant(_) => at = target()?,
                    condition => {
                        let taken = self.run(code, target()?, stack.clone(), context, depth + 1)?;
                        let other = self.run(code, at, stack, context, depth + 1)?;
                        return select(condition, taken, other);
                    }
                },
                DW_OP_entry_value => {
                    // This frame's base and CFA were different at the function's entry.
                    let expression = code.range(operation.block());
                    let (fresh, then) = (Stack::new(self.encoding), EvaluationContext::default());
                    let term = match self.run(expression, 0, fresh, &then, depth + 1)?.location {
                        Location::Register(register) => Term::Register {
                            register,
                            offset: 0,
                        },
                        Location::Memory(term) | Location::Value(term) => term,
                        _ => return Err(failed("holds neither a register nor a value")),
                    };
                    stack
                        .push(Term::EntryValue(Box::new(term)))
                        .map_err(failed)?;
                }
                DW_OP_addr | DW_OP_addrx => {
                    let is_offset = (rest.next().and_then(Result::ok))
                        .is_some_and(|next| next.standard_opcode() == DW_OP_form_tls_address);
                    let address = operands()?
                        .address(&operation, code, is_offset)
                        .map_err(failed)?;
                    is_dropped |= address.is_none();
                    stack
                        .push(address.unwrap_or(Term::Address(0)))
                        .map_err(failed)?;
                }
                _ => stack
                    .apply(&operation, code, context, self.operands)
                    .map_err(failed)?,
            }
        }
        let location = match ended.or_else(|| stack.pop().ok().map(Location::Memory)) {
            None => Location::OptimizedOut,
            Some(_) if is_dropped => Location::OptimizedOut,
            Some(Location::Memory(Term::Constant(address))) if depth == 0 => Location::Memory(
                Term::Address(zero_extended(address, self.encoding.address_size) as u64),
            ),
            Some(location) if is_uninitialized => Location::Uninitialized(Box::new(location)),
            Some(location) => location,
        };
        Ok(SimpleLocation {
            location,
            size,
            end: at,
        })
    }
}

/// Joins the results of a `DW_OP_bra`'s two paths into one conditional term.
fn select(
    condition: Term,
    taken: SimpleLocation,
    other: SimpleLocation,
) -> Result<SimpleLocation, String> {
    let join = |taken: Term, other: Term| {
        let term = Term::Select(Box::new([condition, taken, other]));
        match stack::check_limits(std::slice::from_ref(&term)) {
            Ok(()) => Ok(term),
            Err(why) => Err(format!("DW_OP_bra {why}")),
        }
    };
    let is_alike = (taken.end, taken.size) == (other.end, other.size);
    let location = match (taken.location, other.location) {
        (a, b) if is_alike && a == b => a,
        (Location::Value(a), Location::Value(b)) if is_alike => Location::Value(join(a, b)?),
        (Location::Memory(a), Location::Memory(b)) if is_alike => Location::Memory(join(a, b)?),
        _ => return Err("the expression's branches give locations of different kinds".into()),
    };
    Ok(SimpleLocation { location, ..taken })
}
