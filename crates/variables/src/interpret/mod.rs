//! Runs a location description on symbols in place of the machine's state (DWARF 5 §2.5, §2.6.1).

mod operands;
mod stack;

use gimli::{DwOp, Encoding, Operation};
use opdwarf_dwarf::Slice;
use operands::Operands;
use stack::Stack;

use crate::context::Context;
use crate::location::{Location, Piece, Term, zero_extended};
use crate::raw::Expression;

/// How many operations may run, over all branches. A loop ends here.
const MAX_STEPS: usize = 10_000;
/// How deep branches and entry values may nest.
const MAX_DEPTH: usize = 32;

pub fn interpret(expression: Expression<'_, '_>, context: &Context) -> Result<Location, String> {
    let mut machine = Machine {
        encoding: expression.unit.encoding(),
        operands: Some(Operands(expression)),
        steps: 0,
    };
    let (code, mut at, mut pieces) = (expression.bytes, 0, Vec::new());
    while at < code.len() {
        let part = machine.run(code, at, Stack::new(machine.encoding), context, 0)?;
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
    Ok(match pieces.iter().all(is_empty) {
        true => Location::OptimizedOut,
        false => Location::Pieces(pieces),
    })
}

/// That of `DW_CFA_def_cfa_expression`, which belongs to no unit (§6.4.2).
pub fn cfa_expression(code: Slice<'_>, encoding: Encoding) -> Option<Term> {
    let mut machine = Machine {
        encoding,
        operands: None,
        steps: 0,
    };
    let part = machine.run(code, 0, Stack::new(encoding), &Context::default(), 0);
    match part.ok()?.location {
        Location::Memory(term) => Some(term),
        _ => None,
    }
}

/// A simple location description, and the piece operation after it if there is one.
struct Part {
    location: Location,
    size: Option<(u64, u64)>,
    end: usize,
}

struct Machine<'u, 'a> {
    encoding: Encoding,
    operands: Option<Operands<'u, 'a>>,
    steps: usize,
}

impl<'a> Machine<'_, 'a> {
    fn run(
        &mut self,
        code: Slice<'a>,
        mut at: usize,
        mut stack: Stack,
        context: &Context,
        depth: usize,
    ) -> Result<Part, String> {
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
            let (opcode, operand) = (DwOp(code[at]), code.range_from(at + 1..));
            let mut rest = code.range_from(at..);
            let operation =
                Operation::parse(&mut rest, self.encoding).map_err(|error| match error {
                    gimli::Error::UnexpectedEof(_) => {
                        format!("{opcode} runs past the end of the expression")
                    }
                    gimli::Error::InvalidExpression(_) => {
                        format!("operation {:#x} is not known", opcode.0)
                    }
                    _ => format!("{opcode} cannot be read: {error}"),
                })?;
            at = code.len() - rest.len();
            let target = |distance: i16| {
                let target = at.checked_add_signed(distance.into());
                (target.filter(|&it| it <= code.len()))
                    .ok_or(format!("{opcode} leaves the expression"))
            };
            let failed = |why: &str| format!("{opcode} {why}");
            let operands = || self.operands.ok_or_else(|| failed("needs a unit"));
            match operation {
                Operation::Piece {
                    size_in_bits,
                    bit_offset,
                } => {
                    size = Some((size_in_bits, bit_offset.unwrap_or(0)));
                }
                Operation::Uninitialized => is_uninitialized = true,
                Operation::Nop => {}
                Operation::Skip { target: distance } => at = target(distance)?,
                _ if ended.is_some() => return Err(failed("follows a complete location")),
                Operation::Register { register } => ended = Some(Location::Register(register.0)),
                Operation::StackValue => {
                    ended = Some(Location::Value(stack.pop().map_err(failed)?))
                }
                Operation::ImplicitValue { data } => ended = Some(Location::Bytes(data.to_vec())),
                Operation::ImplicitPointer { value, byte_offset } => {
                    ended = Some(Location::ImplicitPointer {
                        target: operands()?.name_at(value),
                        offset: byte_offset,
                    });
                }
                Operation::Bra { target: distance } => match stack.pop().map_err(failed)? {
                    Term::Constant(0) => {}
                    Term::Constant(_) => at = target(distance)?,
                    condition => {
                        let taken =
                            self.run(code, target(distance)?, stack.clone(), context, depth + 1)?;
                        let other = self.run(code, at, stack, context, depth + 1)?;
                        return select(condition, taken, other);
                    }
                },
                Operation::EntryValue { expression } => {
                    // The frame was another then.
                    let (fresh, then) = (Stack::new(self.encoding), Context::default());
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
                Operation::Address { .. } | Operation::AddressIndex { .. } => {
                    let is_offset = rest.first().is_some_and(|&next| {
                        matches!(
                            DwOp(next),
                            gimli::DW_OP_form_tls_address | gimli::DW_OP_GNU_push_tls_address
                        )
                    });
                    let address = operands()?
                        .address(&operation, operand, is_offset)
                        .map_err(failed)?;
                    is_dropped |= address.is_none();
                    stack
                        .push(address.unwrap_or(Term::Address(0)))
                        .map_err(failed)?;
                }
                _ => stack
                    .apply(&operation, context, self.operands)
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
        Ok(Part {
            location,
            size,
            end: at,
        })
    }
}

/// Joins the two ways on from a branch.
fn select(condition: Term, taken: Part, other: Part) -> Result<Part, String> {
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
    Ok(Part { location, ..taken })
}
