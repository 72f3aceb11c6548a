//! The operations that only compute (DWARF 5 §2.5.1).

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::expression::Operation;

use super::operands::Operands;
use crate::context::EvaluationContext;
use crate::location::{Term, sign_extended, zero_extended};

/// Why an operation fails, as the words that follow its name in a message.
type Fault = &'static str;

/// `DW_OP_dup` and an operator double a term, so a short expression could fill the memory.
const MAX_TERMS: usize = 4000;
/// Terms are printed and dropped by recursion.
const MAX_HEIGHT: usize = 200;

pub fn check_limits(terms: &[Term]) -> Result<(), Fault> {
    if terms.iter().map(Term::size).sum::<usize>() > MAX_TERMS {
        Err("makes a formula of more than 4000 terms")
    } else if terms.last().is_some_and(|term| term.height() > MAX_HEIGHT) {
        Err("makes a formula that nests more than 200 deep")
    } else {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Stack {
    terms: Vec<Term>,
    address_size: u8,
}

impl Stack {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            terms: Vec::new(),
            address_size: encoding.address_size,
        }
    }

    pub fn push(&mut self, term: Term) -> Result<(), Fault> {
        self.terms.push(term);
        check_limits(&self.terms)
    }

    pub fn pop(&mut self) -> Result<Term, Fault> {
        self.top(1)?;
        Ok(self.terms.remove(self.terms.len() - 1))
    }

    fn top(&mut self, count: usize) -> Result<&mut [Term], Fault> {
        let start = self.terms.len().checked_sub(count);
        Ok(&mut self.terms[start.ok_or("finds too few values on the stack")?..])
    }

    /// Runs one operation of the expression `code`.
    pub fn apply<'a>(
        &mut self,
        operation: &Operation,
        code: Slice<'a>,
        context: &EvaluationContext,
        operands: Option<Operands<'_, 'a>>,
    ) -> Result<(), Fault> {
        if let Some(constant) = operation.constant() {
            return self.push(Term::Constant(constant));
        }
        let (size, operands) = (self.address_size, operands.ok_or("needs a unit"));
        let typed = |term: Term| match operation.base_type() {
            None | Some(0) => Ok::<_, Fault>(term),
            Some(base_type) => Ok(Term::Reinterpret(
                operands?.type_name(base_type),
                Box::new(term),
            )),
        };
        let or_unknown = |name: Option<String>| name.unwrap_or_else(|| "??".to_owned());
        let first = operation.operands[0];
        let term = match operation.standard_opcode() {
            DW_OP_drop => return self.pop().map(drop),
            DW_OP_swap => return self.top(2).map(|top| top.swap(0, 1)),
            DW_OP_rot => return self.top(3).map(|top| top.rotate_right(1)),
            DW_OP_dup => self.top(1)?[0].clone(),
            DW_OP_over => self.top(2)?[0].clone(),
            DW_OP_pick => self.top(first as usize + 1)?[0].clone(),
            DW_OP_constx => operands?.constant(first)?,
            DW_OP_const_type => operands?.literal(first, code.range(operation.block())),
            DwOp(0x70..=0x8f) | DW_OP_bregx | DW_OP_regval_type => {
                let register = register(operation)?;
                let offset = operation.register_offset().map_or(0, |(_, offset)| offset);
                typed(
                    Term::Register {
                        register,
                        offset: 0,
                    }
                    .plus(offset, size),
                )?
            }
            DW_OP_fbreg => {
                let base = context.frame_base.clone();
                base.unwrap_or(Term::FrameBase { offset: 0 })
                    .plus(first as i64, size)
            }
            DW_OP_call_frame_cfa => context.cfa.clone().unwrap_or(Term::Cfa { offset: 0 }),
            opcode @ (DW_OP_deref | DW_OP_deref_size | DW_OP_deref_type) => {
                let read = if opcode == DW_OP_deref {
                    size
                } else {
                    first as u8
                };
                let (address, size) = (Box::new(self.pop()?), (read != size).then_some(read));
                typed(Term::Deref { address, size })?
            }
            DW_OP_form_tls_address => Term::ThreadLocal(Box::new(self.pop()?)),
            DW_OP_GNU_parameter_ref => Term::Argument(or_unknown(operands?.name_in_unit(first))),
            DW_OP_GNU_variable_value => Term::Variable(or_unknown(operands?.name_at(first))),
            DW_OP_convert => Term::Convert(operands?.type_name(first), Box::new(self.pop()?)),
            DW_OP_reinterpret => {
                Term::Reinterpret(operands?.type_name(first), Box::new(self.pop()?))
            }
            DW_OP_plus_uconst => self.pop()?.plus(first as i64, size),
            DW_OP_abs => self.unary("abs", i128::abs)?,
            DW_OP_neg => self.unary("-", |value| -value)?,
            DW_OP_not => self.unary("~", |value| !value)?,
            opcode => self.binary(operator(opcode).ok_or("is not interpreted")?)?,
        };
        self.push(term)
    }

    fn unary(&mut self, name: &'static str, fold: fn(i128) -> i128) -> Result<Term, Fault> {
        let size = self.address_size;
        let generic = |value| sign_extended(value, size);
        Ok(match self.pop()? {
            Term::Constant(value) => Term::Constant(generic(fold(generic(value)))),
            term => Term::Unary(name, Box::new(term)),
        })
    }

    fn binary(&mut self, name: &'static str) -> Result<Term, Fault> {
        let (right, left, size) = (self.pop()?, self.pop()?, self.address_size);
        Ok(match (name, left, right) {
            ("+", term, Term::Constant(value)) | ("+", Term::Constant(value), term) => {
                term.plus(value as i64, size)
            }
            ("-", term, Term::Constant(value)) => term.plus((value as i64).wrapping_neg(), size),
            (_, Term::Constant(a), Term::Constant(b)) => {
                Term::Constant(fold(name, a, b, size).ok_or("divides by zero")?)
            }
            (_, left, right) => Term::Binary(name, Box::new([left, right])),
        })
    }
}

/// The register that an operation names.
pub fn register(operation: &Operation) -> Result<u16, Fault> {
    let register = operation
        .named_register()
        .and_then(|number| number.try_into().ok());
    register.ok_or("names a register past 65535")
}

/// The symbol of a binary operation.
fn operator(opcode: DwOp) -> Option<&'static str> {
    Some(match opcode {
        DW_OP_plus => "+",
        DW_OP_minus => "-",
        DW_OP_mul => "*",
        DW_OP_div => "/",
        DW_OP_mod => "%",
        DW_OP_and => "&",
        DW_OP_or => "|",
        DW_OP_xor => "^",
        DW_OP_shl => "<<",
        DW_OP_shr => ">>",
        DW_OP_shra => "s>>",
        DW_OP_eq => "==",
        DW_OP_ne => "!=",
        DW_OP_lt => "<",
        DW_OP_le => "<=",
        DW_OP_gt => ">",
        DW_OP_ge => ">=",
        _ => return None,
    })
}

/// Applies an operator to two constants of the generic type, which has an address's size. Division and
/// comparisons are signed (§2.5.1.4).
fn fold(operator: &str, a: i128, b: i128, size: u8) -> Option<i128> {
    let (a, b) = (sign_extended(a, size), sign_extended(b, size));
    let unsigned = |value| zero_extended(value, size) as i128;
    let shift = unsigned(b).min(127) as u32;
    let value = match operator {
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => unsigned(a).checked_rem(unsigned(b))?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << shift,
        ">>" => unsigned(a) >> shift,
        "s>>" => a >> shift,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        _ => (a >= b).into(),
    };
    Some(sign_extended(value, size))
}
