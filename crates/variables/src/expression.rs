//! One DWARF expression, with the unit that its operands refer to (DWARF 5 §2.5).

use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_dwarf::tables::expression::{Operation, OperationError, OperationIter};

/// The bytes of an expression or of a single location description.
#[derive(Clone, Copy)]
pub struct Expression<'u, 'a> {
    /// The units in which its references to DIEs are followed.
    pub units: &'u Units<'a>,
    /// The unit that gives its encoding, its base types and its table of addresses.
    pub unit: &'u Unit<'a>,
    /// Its operations, as they are stored.
    pub bytes: Slice<'a>,
}

impl Expression<'_, '_> {
    /// All operations, with places that count from the expression's start.
    pub fn operations(&self) -> Result<Vec<Operation>, OperationError> {
        OperationIter::of(self.bytes, self.unit.encoding()).collect()
    }

    /// Whether its value depends on the registers of a running function.
    pub(crate) fn needs_frame(&self) -> bool {
        let operations = self.operations().unwrap_or_default();
        operations.iter().any(|operation| {
            operation.named_register().is_some()
                || operation.is_entry_value()
                || matches!(
                    operation.opcode,
                    gimli::DW_OP_fbreg | gimli::DW_OP_call_frame_cfa
                )
        })
    }
}
