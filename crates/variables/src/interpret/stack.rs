//! The operations that only compute (DWARF 5 §2.5.1).

use gimli::{Encoding, Operation, UnitOffset};
use opdwarf_dwarf::Slice;

use super::operands::Operands;
use crate::context::Context;
use crate::location::{Term, sign_extended, zero_extended};

/// What follows an operation's name in a message.
type Fault = &'static str;

/// `DW_OP_dup` and an operator double a term, so a short expression could fill the memory.
const MAX_TERMS: usize = 4000;
/// Terms are printed and dropped by recursion.
const MAX_HEIGHT: usize = 200;

pub fn check_limits(terms: &[Term]) -> Result<(), Fault> {
    if terms.iter().map(Term::size).sum::<usize>() > MAX_TERMS {
        Err("makes a formula of more than 4000 terms")
    } else if terms.last().is_some_and(|it| it.height() > MAX_HEIGHT) {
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

    pub fn apply<'a>(
        &mut self,
        operation: &Operation<Slice<'a>>,
        context: &Context,
        operands: Option<Operands<'_, 'a>>,
    ) -> Result<(), Fault> {
        use Operation::*;
        let (size, operands) = (self.address_size, operands.ok_or("needs a unit"));
        let typed = |term: Term, base_type: UnitOffset| match base_type.0 {
            0 => Ok(term),
            _ => operands.map(|it| Term::Reinterpret(it.type_name(base_type), Box::new(term))),
        };
        let or_unknown = |name: Option<String>| name.unwrap_or_else(|| "??".to_owned());
        let term = match *operation {
            Drop => return self.pop().map(drop),
            Swap => return self.top(2).map(|top| top.swap(0, 1)),
            Rot => return self.top(3).map(|top| top.rotate_right(1)),
            Pick { index } => self.top(usize::from(index) + 1)?[0].clone(),
            UnsignedConstant { value } => Term::Constant(value.into()),
            SignedConstant { value } => Term::Constant(value.into()),
            ConstantIndex { index } => operands?.constant(index)?,
            TypedLiteral { base_type, value } => operands?.literal(base_type, value),
            RegisterOffset {
                register,
                offset,
                base_type,
            } => {
                let base = Term::Register {
                    register: register.0,
                    offset: 0,
                };
                typed(base.plus(offset, size), base_type)?
            }
            FrameOffset { offset } => {
                let base = context.frame_base.clone();
                base.unwrap_or(Term::FrameBase { offset: 0 })
                    .plus(offset, size)
            }
            CallFrameCFA => context.cfa.clone().unwrap_or(Term::Cfa { offset: 0 }),
            Deref {
                base_type,
                size: read,
                space: false,
            } => {
                let (address, size) = (Box::new(self.pop()?), (read != size).then_some(read));
                typed(Term::Deref { address, size }, base_type)?
            }
            TLS => Term::ThreadLocal(Box::new(self.pop()?)),
            ParameterRef { offset } => Term::Argument(or_unknown(operands?.name_in_unit(offset))),
            VariableValue { offset } => Term::Variable(or_unknown(operands?.name_at(offset))),
            Convert { base_type } => {
                Term::Convert(operands?.type_name(base_type), Box::new(self.pop()?))
            }
            Reinterpret { base_type } => {
                Term::Reinterpret(operands?.type_name(base_type), Box::new(self.pop()?))
            }
            PlusConstant { value } => self.pop()?.plus(value as i64, size),
            Abs => self.unary("abs", i128::abs)?,
            Neg => self.unary("-", |value| -value)?,
            Not => self.unary("~", |value| !value)?,
            _ => self.binary(operator(operation).ok_or("is not interpreted")?)?,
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

fn operator(operation: &Operation<Slice<'_>>) -> Option<&'static str> {
    use Operation::*;
    Some(match operation {
        Plus => "+",
        Minus => "-",
        Mul => "*",
        Div => "/",
        Mod => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Shr => ">>",
        Shra => "s>>",
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        _ => return None,
    })
}

/// In the generic type, which has an address's size. Division and comparisons are signed (§2.5.1.4).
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
