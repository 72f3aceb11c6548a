//! One DWARF expression or location description, decoded (DWARF 5 §2.5, §2.6, §7.7.1).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::{Kind, Language, Opcode, Operation};

use crate::context::Context;
use crate::rule::Severity;
use crate::tree::Node;

#[derive(Clone)]
pub struct Op<'v> {
    pub code: DwOp,
    pub operation: &'v Operation,
    /// Where in the section.
    pub place: Range<usize>,
    /// The first two. A signed one is in two's complement, and a block or an expression gives its size.
    pub operands: [u64; 2],
}

impl Op<'_> {
    pub fn operands(&self) -> impl Iterator<Item = (Kind, u64)> {
        self.operation.operands.iter().copied().zip(self.operands)
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault {
            offset: self.place.start,
            cause: format!("{} {cause}", self.operation),
            shared: None,
            severity: None,
        }
    }

    pub fn is_piece(&self) -> bool {
        matches!(self.code, DW_OP_piece | DW_OP_bit_piece)
    }

    /// It says where or what the object is, and leaves nothing to compute with (§2.6.1.1).
    pub fn ends_location(&self) -> bool {
        matches!(
            self.code,
            DwOp(0x50..=0x6f)
                | DW_OP_regx
                | DW_OP_stack_value
                | DW_OP_implicit_value
                | DW_OP_implicit_pointer
                | DW_OP_GNU_implicit_pointer
        )
    }

    /// Where a branch goes, if that is within any section.
    pub fn target(&self) -> Option<usize> {
        matches!(self.code, DW_OP_bra | DW_OP_skip)
            .then(|| self.place.end.checked_add_signed(self.operands[0] as isize))?
    }
}

pub struct Fault {
    /// Of the operation, in the expression's section.
    pub offset: usize,
    /// The end of a sentence.
    pub cause: String,
    /// The DIE that is really at fault, if other expressions may meet it too.
    pub shared: Option<gimli::UnitOffset>,
    /// Where it is not the rule's own.
    pub severity: Option<Severity>,
}

/// Why decoding stopped early.
#[derive(Clone, Copy)]
pub enum Stop<'v> {
    /// A vendor's or a proposal's operation, whose operands or meaning we do not know.
    Foreign,
    Reserved(u8),
    CutShort(&'v Operation),
}

pub struct Expression<'e, 'a> {
    pub die: Node<'e, 'a>,
    pub attribute: DwAt,
    pub place: Range<usize>,
    pub ops: &'e [Op<'e>],
    pub stop: Option<Stop<'e>>,
    /// It is the operand of `DW_OP_entry_value`.
    pub is_nested: bool,
}

impl Expression<'_, '_> {
    /// Where decoding stopped.
    pub fn end(&self) -> usize {
        self.ops.last().map_or(self.place.start, |op| op.place.end)
    }

    /// The index of the operation at an offset, or one past the last for `end`.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        let found = self.ops.binary_search_by_key(&offset, |op| op.place.start);
        found
            .ok()
            .or((offset == self.end()).then_some(self.ops.len()))
    }
}

/// The operations by their codes.
pub struct Decoder<'v>([Result<&'v Operation, Stop<'v>>; 256]);

impl<'v> Decoder<'v> {
    pub fn new(context: &Context<'v, '_>) -> Self {
        let vocabulary = context.file.vocabulary;
        let unknown = |code: usize| {
            Err(if code >= 0xe0 {
                Stop::Foreign
            } else {
                Stop::Reserved(code as u8)
            })
        };
        let mut by_code = std::array::from_fn(unknown);
        for operation in vocabulary.operations(Language::Expression).all() {
            if let Opcode::Byte(code) = operation.opcode {
                // A proposal's have their own rule.
                let is_proposed = vocabulary
                    .declared()
                    .operations
                    .contains_key(&operation.opcode);
                by_code[usize::from(code)] = if is_proposed {
                    Err(Stop::Foreign)
                } else {
                    Ok(&**operation)
                };
            }
        }
        Self(by_code)
    }

    pub fn decode(
        &self,
        section: Slice<'_>,
        place: Range<usize>,
        encoding: gimli::Encoding,
        ops: &mut Vec<Op<'v>>,
    ) -> Option<Stop<'v>> {
        ops.clear();
        let mut cursor = Instructions::new(section, place, encoding);
        while let Some(&code) = cursor.rest().first() {
            let operation = match self.0[usize::from(code)] {
                Ok(operation) => operation,
                Err(stop) => return Some(stop),
            };
            let (start, mut operands) = (cursor.offset(), [0; 2]);
            cursor.skip(1);
            for (&kind, value) in operation.operands.iter().zip(&mut operands) {
                *value = match cursor.operand(kind) {
                    Some(operand)
                        if matches!(kind, Kind::Block | Kind::Block1 | Kind::Expression) =>
                    {
                        operand.place.len() as u64
                    }
                    Some(operand) => operand.value as u64,
                    None => return Some(Stop::CutShort(operation)),
                };
            }
            ops.push(Op {
                code: DwOp(code),
                operation,
                place: start..cursor.offset(),
                operands,
            });
        }
        None
    }
}
