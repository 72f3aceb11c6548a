//! Compares the fields that a proposal adds to a header with the values that it fixes.

use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_vocabulary::HeaderField;

/// The first field with another value than its proposal fixes, and a clause that says so.
pub fn first_wrong<'v>(
    fields: &[HeaderField],
    values: &'v [Operand],
    proposal: &str,
) -> Option<(&'v Operand, String)> {
    fields.iter().zip(values).find_map(|(field, stored)| {
        let fixed = field.value.filter(|&fixed| stored.value != fixed.into())?;
        let clause = format!(
            "{} is {}, and the proposal `{proposal}` allows only {fixed}",
            field.name, stored.value
        );
        Some((stored, clause))
    })
}
