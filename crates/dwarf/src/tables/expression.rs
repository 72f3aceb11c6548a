//! The operations of a DWARF expression or location description (§2.5, §2.6, §7.7.1).
//!
//! [`OperationIter`] knows the standard's and GNU's operations, and allocates nothing. It can step over
//! those that a proposal declares, whose operands only [`Instructions`](super::operands::Instructions) gives.

use std::ops::Range;

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_codes::{Extensions, Kind, Operations, StackEffect, expression_operands};

use super::operands::{read_opcode, read_operand};
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// The kinds of each opcode's operands, or `None` where they are unknown.
static OPERAND_KINDS: [Option<&[Kind]>; 256] = {
    let mut kinds = [None; 256];
    let mut opcode = 0;
    while opcode < kinds.len() {
        kinds[opcode] = expression_operands(DwOp(opcode as u8));
        opcode += 1;
    }
    kinds
};

/// The opcode of an [`Operation`] that a proposal declares. No operation has this code, so that a code
/// which a proposal takes over loses its built-in meaning.
pub const DECLARED: DwOp = DwOp(0);

/// One operation with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// The opcode as it is stored, or [`DECLARED`]. See also [`Self::standard_opcode`].
    pub opcode: DwOp,
    /// The bytes of the opcode and its operands.
    pub place: Range<usize>,
    /// The operands in order, and 0 for one that is absent. A signed operand is in two's complement,
    /// and a block or a nested expression gives its size.
    pub operands: [u64; 2],
    /// The effect on the stack that a proposal states for its operation.
    declared_effect: Option<StackEffect>,
}

impl Operation {
    /// The opcode, with each GNU extension that DWARF 5 adopted replaced by the standard's code.
    #[inline]
    pub fn standard_opcode(&self) -> DwOp {
        match self.opcode {
            DW_OP_GNU_push_tls_address => DW_OP_form_tls_address,
            DW_OP_GNU_implicit_pointer => DW_OP_implicit_pointer,
            DW_OP_GNU_entry_value => DW_OP_entry_value,
            DW_OP_GNU_const_type => DW_OP_const_type,
            DW_OP_GNU_regval_type => DW_OP_regval_type,
            DW_OP_GNU_deref_type => DW_OP_deref_type,
            DW_OP_GNU_convert => DW_OP_convert,
            DW_OP_GNU_reinterpret => DW_OP_reinterpret,
            DW_OP_GNU_addr_index => DW_OP_addrx,
            DW_OP_GNU_const_index => DW_OP_constx,
            opcode => opcode,
        }
    }

    /// The kind and the value of each operand.
    #[inline]
    pub fn typed_operands(&self) -> impl Iterator<Item = (Kind, u64)> + use<> {
        let kinds: &[Kind] = match self.opcode {
            DW_OP_WASM_location => &[Kind::Unsigned(1), Kind::Uleb128],
            opcode => OPERAND_KINDS[usize::from(opcode.0)].unwrap_or_default(),
        };
        kinds.iter().copied().zip(self.operands)
    }

    /// The number that a literal or constant operation of the generic type pushes (§2.5.1.1).
    pub fn constant(&self) -> Option<i128> {
        match self.opcode {
            DwOp(code @ 0x30..=0x4f) => Some((code - DW_OP_lit0.0).into()),
            DW_OP_const1u | DW_OP_const2u | DW_OP_const4u | DW_OP_const8u | DW_OP_constu => {
                Some(self.operands[0].into())
            }
            DW_OP_const1s | DW_OP_const2s | DW_OP_const4s | DW_OP_const8s | DW_OP_consts => {
                Some((self.operands[0] as i64).into())
            }
            _ => None,
        }
    }

    /// The register of `DW_OP_reg<n>` or `DW_OP_regx` (§2.6.1.1.3).
    #[inline]
    pub fn register(&self) -> Option<u64> {
        match self.opcode {
            DwOp(code @ 0x50..=0x6f) => Some((code - DW_OP_reg0.0).into()),
            DW_OP_regx => Some(self.operands[0]),
            _ => None,
        }
    }

    /// The register and the offset of `DW_OP_breg<n>` or `DW_OP_bregx` (§2.5.1.2).
    #[inline]
    pub fn register_offset(&self) -> Option<(u64, i64)> {
        let [first, second] = self.operands;
        match self.opcode {
            DwOp(code @ 0x70..=0x8f) => Some(((code - DW_OP_breg0.0).into(), first as i64)),
            DW_OP_bregx => Some((first, second as i64)),
            _ => None,
        }
    }

    /// The register that any operation names, whether as a location or for its contents.
    #[inline]
    pub fn named_register(&self) -> Option<u64> {
        match self.opcode {
            DW_OP_regval_type | DW_OP_GNU_regval_type => Some(self.operands[0]),
            _ => (self.register()).or_else(|| Some(self.register_offset()?.0)),
        }
    }

    /// The offset in the unit of a typed operation's base type. 0 stands for the generic type.
    #[inline]
    pub fn base_type(&self) -> Option<u64> {
        match self.standard_opcode() {
            DW_OP_const_type | DW_OP_convert | DW_OP_reinterpret => Some(self.operands[0]),
            DW_OP_regval_type | DW_OP_deref_type | DW_OP_xderef_type => Some(self.operands[1]),
            _ => None,
        }
    }

    /// The contents of the block of `DW_OP_implicit_value`, `DW_OP_const_type` or
    /// `DW_OP_entry_value`. The range is empty for any other operation.
    #[inline]
    pub fn block(&self) -> Range<usize> {
        let size = match self.standard_opcode() {
            DW_OP_implicit_value | DW_OP_entry_value => self.operands[0],
            DW_OP_const_type => self.operands[1],
            _ => 0,
        };
        self.place.end - size as usize..self.place.end
    }

    /// Whether this is `DW_OP_entry_value`, whose [block](Self::block) is an expression (§2.5.1.7).
    #[inline]
    pub fn is_entry_value(&self) -> bool {
        matches!(self.opcode, DW_OP_entry_value | DW_OP_GNU_entry_value)
    }

    /// Whether this is `DW_OP_bra` or `DW_OP_skip`.
    #[inline]
    pub fn is_branch(&self) -> bool {
        matches!(self.opcode, DW_OP_bra | DW_OP_skip)
    }

    /// The offset that a branch goes to (§2.5.1.5), unless it lies before the section's start.
    #[inline]
    pub fn branch_target(&self) -> Option<usize> {
        if !self.is_branch() {
            return None;
        }
        self.place.end.checked_add_signed(self.operands[0] as isize)
    }

    /// Whether this is `DW_OP_piece` or `DW_OP_bit_piece` (§2.6.1.2).
    #[inline]
    pub fn is_piece(&self) -> bool {
        matches!(self.opcode, DW_OP_piece | DW_OP_bit_piece)
    }

    /// The size of a piece in bits.
    #[inline]
    pub fn piece_bits(&self) -> Option<u128> {
        match self.opcode {
            DW_OP_piece => Some(8 * u128::from(self.operands[0])),
            DW_OP_bit_piece => Some(self.operands[0].into()),
            _ => None,
        }
    }

    /// Whether this completes a register or implicit location description, after which only a piece
    /// may come (§2.6.1.1).
    #[inline]
    pub fn ends_location(&self) -> bool {
        matches!(
            self.opcode,
            DwOp(0x50..=0x6f)
                | DW_OP_regx
                | DW_OP_stack_value
                | DW_OP_implicit_value
                | DW_OP_implicit_pointer
                | DW_OP_GNU_implicit_pointer
        )
    }

    /// How many values this takes from the stack, and how many it leaves in their place.
    /// `None` for a call, whose effect depends on the expression that it calls, and where a proposal
    /// does not say.
    #[inline]
    pub fn stack_effect(&self) -> Option<(u64, u64)> {
        Some(match self.standard_opcode() {
            DW_OP_call2 | DW_OP_call4 | DW_OP_call_ref => return None,
            DECLARED => (
                self.declared_effect?.pops.into(),
                self.declared_effect?.pushes.into(),
            ),
            DW_OP_dup => (1, 2),
            DW_OP_drop | DW_OP_bra => (1, 0),
            DW_OP_over => (2, 3),
            DW_OP_pick => (self.operands[0] + 1, self.operands[0] + 2),
            DW_OP_swap => (2, 2),
            DW_OP_rot => (3, 3),
            DW_OP_deref | DW_OP_deref_size | DW_OP_deref_type | DW_OP_form_tls_address => (1, 1),
            DW_OP_abs | DW_OP_neg | DW_OP_not | DW_OP_plus_uconst => (1, 1),
            DW_OP_convert | DW_OP_reinterpret | DW_OP_stack_value => (1, 1),
            DW_OP_xderef | DW_OP_xderef_size | DW_OP_xderef_type => (2, 1),
            DW_OP_plus | DW_OP_minus | DW_OP_mul | DW_OP_div | DW_OP_mod => (2, 1),
            DW_OP_and | DW_OP_or | DW_OP_xor | DW_OP_shl | DW_OP_shr | DW_OP_shra => (2, 1),
            DW_OP_eq | DW_OP_ne | DW_OP_lt | DW_OP_le | DW_OP_gt | DW_OP_ge => (2, 1),
            DW_OP_skip | DW_OP_nop | DW_OP_GNU_uninit => (0, 0),
            // Consumers differ on whether a piece takes its value off the stack.
            _ if self.is_piece() || self.ends_location() => (0, 0),
            _ => (0, 1),
        })
    }
}

/// Why an operation does not decode. Nothing after it can be read, since its size is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OperationError {
    /// The opcode is reserved, or is a vendor's whose operands are not known.
    #[error("operation {:#x} is not known", .0.0)]
    UnknownOpcode(DwOp),
    /// An operand runs past the end of the expression.
    #[error("{0} runs past the end of the expression")]
    Truncated(DwOp),
    /// An operand cannot be read for another reason.
    #[error("{0} cannot be read: {1}")]
    Operand(DwOp, DecodeError),
    /// A proposal declares the opcode, and the sub-opcode is unknown or an operand cannot be read.
    #[error("the proposal's operation {:#x} does not decode", .0.0)]
    Declared(DwOp),
}

/// The operations of one expression, in the order in which they are stored. It ends after an error.
#[derive(Clone)]
pub struct OperationIter<'a> {
    cursor: Cursor<'a>,
    encoding: Encoding,
    /// None unless proposals declare operations.
    declared: Option<&'a Operations>,
}

impl<'a> OperationIter<'a> {
    /// The operations of the expression at `place` in a section. Their places count from the
    /// section's start.
    #[inline]
    pub fn new(section: Slice<'a>, place: Range<usize>, encoding: Encoding) -> Self {
        let cursor = Cursor::new(section, place);
        Self {
            cursor,
            encoding,
            declared: None,
        }
    }

    /// Steps over the operations that proposals declare, and does not stop at them.
    #[inline]
    pub fn with(self, extensions: &'a Extensions) -> Self {
        Self {
            declared: Some(&extensions.operations).filter(|declared| !declared.is_empty()),
            ..self
        }
    }

    /// Reads the operation at the cursor, if a proposal declares its opcode.
    #[cold]
    fn next_declared(
        &mut self,
        declared: &Operations,
    ) -> Option<Result<Operation, OperationError>> {
        let (start, &code) = (self.cursor.offset(), self.cursor.rest().first()?);
        if !declared.has_first_byte(code) {
            return None;
        }
        let mut read = || {
            let operation = read_opcode(&mut self.cursor, declared).ok()?;
            for &kind in &operation.operands {
                read_operand(&mut self.cursor, kind, self.encoding).ok()?;
            }
            Some(operation.stack_effect)
        };
        let Some(declared_effect) = read() else {
            self.cursor.move_to(self.cursor.end());
            return Some(Err(OperationError::Declared(DwOp(code))));
        };
        Some(Ok(Operation {
            opcode: DECLARED,
            place: start..self.cursor.offset(),
            operands: [0, 0],
            declared_effect,
        }))
    }

    /// The operations of an expression that is given alone. Their places count from its start.
    #[inline]
    pub fn of(expression: Slice<'a>, encoding: Encoding) -> Self {
        Self::new(expression, 0..expression.len(), encoding)
    }

    #[inline(always)]
    fn read_operands(&mut self, opcode: DwOp) -> Result<[u64; 2], OperationError> {
        let mut read = |kind| {
            read_operand(&mut self.cursor, kind, self.encoding).map_err(|cause| match cause {
                DecodeError::Truncated => OperationError::Truncated(opcode),
                _ => OperationError::Operand(opcode, cause),
            })
        };
        match OPERAND_KINDS[usize::from(opcode.0)] {
            Some([]) => Ok([0, 0]),
            Some(&[only]) => Ok([read(only)?, 0]),
            Some(&[first, second]) => Ok([read(first)?, read(second)?]),
            None if opcode == DW_OP_WASM_location => {
                // Only a global that is relocated has an index of fixed size ("DWARF for WebAssembly").
                const RELOCATED_GLOBAL: u64 = 3;
                let space = read(Kind::Unsigned(1))?;
                let index = if space == RELOCATED_GLOBAL {
                    Kind::Unsigned(4)
                } else {
                    Kind::Uleb128
                };
                Ok([space, read(index)?])
            }
            _ => Err(OperationError::UnknownOpcode(opcode)),
        }
    }
}

impl Iterator for OperationIter<'_> {
    type Item = Result<Operation, OperationError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if let Some(declared) = self.declared
            && let read @ Some(_) = self.next_declared(declared)
        {
            return read;
        }
        let start = self.cursor.offset();
        let opcode = DwOp(self.cursor.read_u8().ok()?);
        let operands = self.read_operands(opcode);
        if operands.is_err() {
            self.cursor = self.cursor.moved_to(self.cursor.end());
        }
        Some(operands.map(|operands| Operation {
            opcode,
            place: start..self.cursor.offset(),
            operands,
            declared_effect: None,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &[u8]) -> Vec<Result<Operation, OperationError>> {
        let encoding = Encoding {
            address_size: 3,
            format: gimli::Format::Dwarf32,
            version: 5,
        };
        OperationIter::of(Slice::new(bytes, gimli::RunTimeEndian::Little), encoding).collect()
    }

    #[test]
    fn operands_may_be_padded_and_addresses_may_have_3_bytes() {
        let padded = [&[DW_OP_breg7.0, 0xfc][..], &[0xff; 12], &[0x7f]].concat();
        let operations = decode(&[&padded[..], &[DW_OP_addr.0, 1, 2, 3]].concat());
        let [Ok(based), Ok(address)] = &operations[..] else {
            panic!("{operations:?}");
        };
        assert_eq!(based.register_offset(), Some((7, -4)));
        assert_eq!((address.operands[0], &address.place), (0x030201, &(15..19)));
    }

    #[test]
    fn a_wasm_location_says_how_its_index_is_stored() {
        let decoded = decode(&[0xed, 0, 0x81, 1, 0xed, 3, 7, 0, 0, 0, 0x9f]);
        let operands = decoded
            .into_iter()
            .map(|operation| operation.unwrap().operands);
        assert_eq!(Vec::from_iter(operands), [[0, 129], [3, 7], [0, 0]]);
    }

    #[test]
    fn nothing_is_read_after_an_error() {
        let unknown = Err(OperationError::UnknownOpcode(DwOp(0xe9)));
        assert_eq!(decode(&[0xe9, DW_OP_nop.0]), [unknown]);
        let truncated = Err(OperationError::Truncated(DW_OP_entry_value));
        assert_eq!(decode(&[DW_OP_entry_value.0, 2, DW_OP_nop.0]), [truncated]);
    }

    #[test]
    fn the_known_opcodes_are_those_with_names() {
        for opcode in (0..=u8::MAX).map(DwOp) {
            let has_varying_operands =
                matches!(opcode, DW_OP_GNU_encoded_addr | DW_OP_WASM_location);
            let is_known = opcode.static_string().is_some() && !has_varying_operands;
            assert_eq!(expression_operands(opcode).is_some(), is_known, "{opcode}");
        }
    }
}
