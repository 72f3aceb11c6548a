//! Which operands of the standard's opcodes are register numbers (DWARF 5 §2.5.1, §2.6.1.1.3, §6.4.2).

/// Whether operand `index` of the operation or call frame instruction with this name is a register.
/// The name has no prefix, as in `bregx` and `def_cfa`.
pub fn is_register_operand(prefix: &str, name: &str, index: usize) -> bool {
    match (prefix, name) {
        ("DW_OP_", "regx" | "bregx" | "regval_type" | "GNU_regval_type") => index == 0,
        ("DW_CFA_", "register") => index <= 1,
        ("DW_CFA_", _) => index == 0 && STARTS_WITH_REGISTER.contains(&name),
        _ => false,
    }
}

#[rustfmt::skip]
const STARTS_WITH_REGISTER: [&str; 14] = [
    "def_cfa", "def_cfa_sf", "def_cfa_register", "undefined", "same_value", "offset", "offset_extended",
    "offset_extended_sf", "val_offset", "val_offset_sf", "expression", "val_expression", "restore", "restore_extended",
];
