//! A decoded expression as the rules see it, and the faults that they find in it (DWARF 5 §2.5, §2.6).

use std::fmt::Display;
use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::tables::expression::{DECLARED, Operation, OperationError, OperationIter};
use opdwarf_dwarf::tables::operands::{self, Instructions};
use opdwarf_vocabulary::{Extensions, Kind, MachineDescription};

use crate::proposals::operands::DecodingFault;
use crate::rule::Severity;
use crate::tree::Node;

/// The prefix of LLVM's operations for heterogeneous targets.
const DW_OP_LLVM_user: DwOp = DwOp(0xe9);
/// The prefix of vendors' operations in the draft of DWARF 6.
const DW_OP_user_extended: DwOp = DwOp(0xdf);
const DW_OP_lo_user: DwOp = DwOp(0xe0);

/// The operations of an expression, as far as they decode.
pub struct Decoded<'e> {
    /// The bytes of the whole expression in its section.
    pub place: Range<usize>,
    pub operations: &'e [Operation],
    /// Why decoding stopped before the end.
    pub error: Option<OperationError>,
    /// Whether a register, an implicit location or a composite is an entry of the stack that later operations
    /// may use, as in LLVM's extension for GPUs and in DWARF 6.
    pub has_locations_on_stack: bool,
    section: opdwarf_dwarf::Slice<'e>,
    encoding: gimli::Encoding,
    extensions: &'e Extensions,
}

impl<'e> Decoded<'e> {
    /// Decodes the expression at `place` into `buffer`, which is reused to save allocations.
    #[inline]
    pub fn new(
        section: opdwarf_dwarf::Slice<'e>,
        place: Range<usize>,
        encoding: gimli::Encoding,
        extensions: &'e Extensions,
        buffer: &'e mut Vec<Operation>,
    ) -> Self {
        buffer.clear();
        let mut error = None;
        for operation in OperationIter::new(section, place.clone(), encoding).with(extensions) {
            match operation {
                Ok(operation) => buffer.push(operation),
                Err(cause) => error = Some(cause),
            }
        }
        Self {
            place,
            operations: buffer,
            error,
            has_locations_on_stack: extensions.has_locations_on_stack
                || encoding.version >= 6
                || error == Some(OperationError::UnknownOpcode(DW_OP_LLVM_user)),
            section,
            encoding,
            extensions,
        }
    }

    /// Whether it has an operation that a proposal declares.
    pub fn has_declared_operation(&self) -> bool {
        self.operations
            .iter()
            .any(|operation| operation.opcode == DECLARED)
    }

    /// A declared operation with its operands. None for any other.
    fn declared(&self, operation: &Operation) -> Option<operands::Decoded<'e>> {
        let mut cursor = Instructions::new(self.section, operation.place.clone(), self.encoding);
        (operation.opcode == DECLARED).then(|| cursor.next(&self.extensions.operations).ok())?
    }

    /// Why decoding stopped, as a clause, if it stopped at a proposal's operation.
    pub fn why_declared_operation_fails(&self) -> Option<String> {
        let mut cursor = Instructions::new(self.section, self.end()..self.place.end, self.encoding);
        let fault = DecodingFault::new(cursor.next(&self.extensions.operations).err()?)?;
        Some(format!("{} {}", fault.subject, fault.predicate))
    }

    /// How many entries an operation takes and leaves, where a location counts as an entry.
    pub fn effect_with_locations(operation: &Operation) -> Option<(u64, u64)> {
        match operation.stack_effect()? {
            (0, 0) if operation.ends_location() => Some((0, 1)),
            effect => Some(effect),
        }
    }

    /// A fault whose cause is the name of one of its operations, declared or not, followed by `predicate`.
    #[cold]
    pub fn fault(&self, operation: &Operation, predicate: impl Display) -> Fault {
        match self.declared(operation) {
            Some(declared) => Fault::at(
                operation.place.start,
                format!("{} {predicate}", declared.operation),
            ),
            None => Fault::of(operation, predicate),
        }
    }

    /// The offset at which decoding stopped.
    pub fn end(&self) -> usize {
        (self.operations.last()).map_or(self.place.start, |last| last.place.end)
    }

    /// The fault that stopped decoding. An operation of a vendor is no fault, and one of a proposal has a
    /// rule of its own.
    pub fn decoding_fault(&self) -> Option<Fault> {
        let cause = match self.error? {
            OperationError::Declared(_) => return None,
            OperationError::UnknownOpcode(opcode) if opcode >= DW_OP_lo_user => return None,
            OperationError::UnknownOpcode(DW_OP_user_extended) if self.encoding.version >= 6 => {
                return None;
            }
            OperationError::UnknownOpcode(DwOp(code)) => {
                format!("the opcode {code:#x} is not defined, and is not in the vendors' range")
            }
            OperationError::Truncated(opcode) | OperationError::Operand(opcode, _) => {
                format!("{opcode} has no room for its operands, or one is too large")
            }
        };
        Some(Fault::at(self.end(), cause))
    }

    /// The first operations in the model's syntax, for a finding's label.
    pub fn text(&self, machine: Option<&MachineDescription>) -> String {
        const MAX_SHOWN: usize = 12;
        let operand_text = |(kind, value): (Kind, u64)| match kind {
            Kind::Signed(_) | Kind::Sleb128 | Kind::Branch => format!(" {}", value as i64),
            Kind::Block | Kind::Block1 | Kind::Expression | Kind::String => " (...)".to_owned(),
            Kind::Unsigned(_) | Kind::Uleb128 | Kind::AddressIndex => format!(" {value}"),
            _ => format!(" {value:#x}"),
        };
        let operation_text = |operation: &Operation| {
            if let Some(declared) = self.declared(operation) {
                let operands = declared
                    .operands
                    .iter()
                    .map(|operand| (operand.kind, operand.value as u64));
                return declared.operation.name.to_string()
                    + &String::from_iter(operands.map(operand_text));
            }
            let mut name = operation.opcode.to_string().replace("DW_OP_", "");
            let mut operands = operation.typed_operands().map(operand_text);
            let register = machine.zip(operation.named_register());
            if let Some(register) =
                register.and_then(|(machine, number)| machine.registers.name(number))
            {
                // The register is the first operand, or else the number that ends the name.
                let shorthand = name.trim_end_matches(|c: char| c.is_ascii_digit());
                if shorthand.len() == name.len() {
                    operands.next();
                }
                name = format!("{shorthand} {register}");
            }
            name + &String::from_iter(operands)
        };
        let shown = self.operations.iter().take(MAX_SHOWN);
        let mut words: Vec<String> = shown.map(operation_text).collect();
        if self.operations.len() > MAX_SHOWN {
            words.push("...".to_owned());
        }
        words.join(", ")
    }
}

/// An expression of a DIE's attribute, or of an entry of the attribute's location list.
pub struct Expression<'e, 'a> {
    pub die: Node<'e, 'a>,
    pub attribute: DwAt,
    /// Whether it is the operand of `DW_OP_entry_value`.
    pub is_nested: bool,
    pub decoded: Decoded<'e>,
}

impl<'e> std::ops::Deref for Expression<'e, '_> {
    type Target = Decoded<'e>;

    fn deref(&self) -> &Decoded<'e> {
        &self.decoded
    }
}

/// What a rule finds wrong with an expression.
pub struct Fault {
    /// The offset of the faulty operation in the expression's section.
    pub offset: usize,
    /// The end of the finding's sentence.
    pub cause: String,
    /// The DIE that is really at fault, so that all expressions which suffer from it give one finding.
    pub root_cause: Option<gimli::UnitOffset>,
    /// A severity that replaces the rule's own.
    pub severity: Option<Severity>,
}

impl Fault {
    pub fn at(offset: usize, cause: String) -> Self {
        Self {
            offset,
            cause,
            root_cause: None,
            severity: None,
        }
    }

    /// A fault whose cause is the operation's name followed by `predicate`.
    #[cold]
    pub fn of(operation: &Operation, predicate: impl Display) -> Self {
        Self::at(
            operation.place.start,
            format!("{} {predicate}", operation.opcode),
        )
    }
}
